import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, parse } from 'node:path';
import { RalphError } from '../../errors.js';
import type { Launcher } from '../../process/launcher.js';
import type { Exit } from '../../process/start.js';
import { stream, type Streaming } from '../../process/stream.js';
import { which } from '../../process/which.js';
import { foldersUp } from '../../text/files.js';
import { has, objectAt, packageManagerOf, readManifest } from '../manifest.js';
import { system } from '../../system/current.js';

/** Where a workspace without a package.json keeps Nx. */
const WRAPPED = '.nx/installation';

export interface NxInstallation {
  bin: string;
  major: number;
  minor: number;
}

type NxCall = Omit<Streaming, 'file' | 'args' | 'purpose'> & { purpose?: 'nx' | 'check' };

/** The workspace's own Nx. Ralph brings none, since another version would compute other hashes. */
export function findNx(root: string): NxInstallation | undefined {
  const folder = [join(root, WRAPPED), ...foldersUp(root)]
    .map((each) => join(each, 'node_modules', 'nx'))
    .find((each) => has(each, 'package.json'));
  if (folder === undefined) return undefined;
  const manifest = readManifest(folder, 'package.json');
  const [major = 0, minor = 0] = String(manifest.version).split('.').map(Number);
  return { bin: join(folder, String(objectAt(manifest, 'bin').nx)), major, minor };
}

/** Runs Nx at the workspace root, which is `cwd`. */
export function streamNx(launcher: Launcher, args: readonly string[], call: NxCall): Promise<Exit> {
  const nx = findNx(call.cwd);
  if (!nx && foldersUp(call.cwd).some((folder) => has(folder, '.pnp.cjs', '.pnp.js'))) {
    throw new RalphError(
      "This workspace uses Yarn Plug'n'Play, and Ralph needs a node_modules folder.",
      'Run "yarn config set nodeLinker node-modules", and then "yarn install".',
    );
  }
  if (!nx) {
    throw new RalphError(
      `${call.cwd} has an nx.json, but Nx is not installed there.`,
      `Run "${packageManagerOf(call.cwd)} install" in that folder.`,
    );
  }
  return streamScript(launcher, [nx.bin, ...args], call);
}

/** Runs one of the workspace's Node scripts, given with its arguments. */
export function streamScript(launcher: Launcher, args: readonly string[], call: NxCall): Promise<Exit> {
  const node = process.versions.deno ? which('node', call.env) : process.execPath;
  if (node) return stream(launcher, { purpose: 'nx', ...call, file: node, args: [...args] });
  // Nx's daemon does not start under Deno.
  const env = { ...call.env, NX_DAEMON: 'false' };
  return stream(launcher, { purpose: 'nx', ...call, env, file: process.execPath, args: ['run', '-A', ...args] });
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
