import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, dirname, join, parse } from 'node:path';
import { RalphError } from '../../errors.js';
import type { Command, Env } from '../../process/start.js';
import { which } from '../../process/which.js';
import { system } from '../../system/current.js';
import { foldersUp } from '../../text/files.js';
import { shellWord } from '../../text/words.js';
import { has, listOf, objectAt, packageManagerOf, readManifest, type Json } from '../manifest.js';
import { isOwnPackage, packageNameIn } from './ralph.js';

const USUAL_TASKS_AT_ONCE = 3;
/** Where a workspace without a package.json keeps Nx. */
const WRAPPED = '.nx/installation';

type Program = Pick<Command, 'file' | 'args' | 'env'>;

/** The nearest folder with an nx.json, at or above `folder` and no higher than `top`. */
export function findNxRoot(folder: string, top?: string): string | undefined {
  return foldersUp(folder, top).find((each) => has(each, 'nx.json'));
}

/** The options of this plugin's entry in nx.json, under whatever name the package is installed. */
export function pluginOptions(root: string, nxJson = readNxJson(root)): Json {
  return pluginsOf(nxJson).find(({ name }) => isOwnPackage(root, name))?.options ?? {};
}

/** What starts a plan, in an Nx workspace or outside one. */
export function initCommand(root: string | undefined, project = 'NAME'): string {
  if (root === undefined) return 'ralph init';
  return `${nxCommand(root)} g ${packageNameIn(root)}:init --project=${shellWord(project)}`;
}

/** nx.json, over the preset that it extends. */
export function readNxJson(root: string): Json {
  const own = readManifest(root, 'nx.json');
  if (typeof own.extends !== 'string') return own;
  try {
    const preset = createRequire(join(root, 'nx.json')).resolve(own.extends);
    return { ...readManifest(dirname(preset), basename(preset)), ...own };
  } catch {
    // Nx reports a missing preset itself, and better.
    return own;
  }
}

/** How many tasks one run of Nx keeps going. */
export function tasksAtOnce(root: string, env: Env): number {
  return Number(env.NX_PARALLEL) || Number(readNxJson(root).parallel) || USUAL_TASKS_AT_ONCE;
}

export function pluginsOf(nxJson: Json): { name: string; options: Json }[] {
  return listOf(nxJson.plugins).map((entry) => ({
    name: typeof entry === 'string' ? entry : String(objectAt(entry).plugin),
    options: objectAt(entry, 'options'),
  }));
}

/** The workspace's own Nx. Ralph brings none, since another version would compute other hashes. */
export function findNx(root: string): { bin: string; major: number; minor: number } | undefined {
  const folder = [join(root, WRAPPED), ...foldersUp(root)]
    .map((each) => join(each, 'node_modules', 'nx'))
    .find((each) => has(each, 'package.json'));
  if (folder === undefined) return undefined;
  const manifest = readManifest(folder, 'package.json');
  const [major = 0, minor = 0] = String(manifest.version).split('.').map(Number);
  return { bin: join(folder, String(objectAt(manifest, 'bin').nx)), major, minor };
}

/** How to start Nx at the workspace root. */
export function nxProgram(args: readonly string[], { root, env }: { root: string; env: Env }): Program {
  const nx = findNx(root);
  if (nx) return nodeProgram([nx.bin, ...args], env);
  if (foldersUp(root).some((folder) => has(folder, '.pnp.cjs', '.pnp.js'))) {
    throw new RalphError(
      "This workspace uses Yarn Plug'n'Play, and Ralph needs a node_modules folder.",
      'Run "yarn config set nodeLinker node-modules", and then "yarn install".',
    );
  }
  const remedy = `Run "${packageManagerOf(root)} install" in that folder.`;
  throw new RalphError(`${root} has an nx.json, but Nx is not installed there.`, remedy);
}

/** How to start one of the workspace's Node scripts, given with its arguments. */
export function nodeProgram(args: readonly string[], env: Env): Program {
  const node = process.versions.deno ? which('node', env) : process.execPath;
  if (node) return { file: node, args, env };
  // Nx's daemon does not start under Deno.
  return { file: process.execPath, args: ['run', '-A', ...args], env: { ...env, NX_DAEMON: 'false' } };
}

/** How a person starts Nx in this workspace. */
export function nxCommand(root: string): string {
  if (has(root, WRAPPED)) return system.nxWrapper;
  return { npm: 'npx nx', pnpm: 'pnpm exec nx', yarn: 'yarn nx', bun: 'bunx nx' }[packageManagerOf(root)];
}

/** Lends a folder for the files that Nx writes. Nx wants a relative path, so it lies on the workspace's drive. */
export async function withScratch<T>(root: string, use: (folder: string) => Promise<T>): Promise<T> {
  const parent = parse(tmpdir()).root === parse(root).root ? tmpdir() : join(root, 'node_modules', '.cache');
  mkdirSync(parent, { recursive: true });
  const folder = realpathSync(mkdtempSync(join(parent, 'ralph-nx-')));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
