import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RalphError } from '../../errors.js';
import { Excerpt } from '../../process/excerpt.js';
import type { Launcher } from '../../process/launcher.js';
import { readLines } from '../../process/lines.js';
import type { Env } from '../../process/start.js';
import { foldersUp, readIfPresent } from '../../text/files.js';
import { plain, shellWord } from '../../text/words.js';
import { nestedEnv } from './environment.js';
import { has, listOf, objectAt, readManifest, type Json } from '../manifest.js';
import { isOwnPackage, packageNameIn, PLAN_KEY } from './ralph.js';
import { nxCommand, streamNx, withScratch } from './program.js';
import type { Project, ProjectGraph } from '../verifier.js';

const USUAL_TASKS_AT_ONCE = 3;
/** Blank lines, and stack frames within Nx and Node. */
const NOISE = /^\s*($|at .*(node_modules|node:|<anonymous>))/;
/** At Ctrl+C an outer Nx ends a task's descendants first, so the run's own signal comes a moment later. */
const SIGNAL_LAG_MS = 1000;

/** The nearest folder with an nx.json, at or above `folder` and no higher than `top`. */
export function findNxRoot(folder: string, top?: string): string | undefined {
  return foldersUp(folder, top).find((each) => has(each, 'nx.json'));
}

/** Asks the workspace's own Nx for the project graph. */
export function readGraph(
  root: string,
  { env, launcher, signal }: { env: Env; launcher: Launcher; signal?: AbortSignal },
): Promise<ProjectGraph> {
  return withScratch(root, async (scratch) => {
    // A file, since plugins may print to standard output.
    const file = join(scratch, 'graph.json');
    const output = new Excerpt(4000);
    let partial = false;
    const lines = readLines((raw) => {
      const line = plain(raw);
      // For a broken graph Nx writes what it has, and exits 0.
      if (line.includes('Showing partial graph')) partial = true;
      else if (!NOISE.test(line) && !line.includes(scratch)) output.add(`${line}\n`);
    });
    const call = { cwd: root, env: nestedEnv(root, env), signal, onStdout: lines.add, onStderr: lines.add };
    const exit = await streamNx(launcher, ['graph', `--file=${file}`], { ...call, lent: [scratch] });
    lines.end();
    const wasEnded = exit.signal !== undefined || (exit.code ?? 0) > 128;
    if (wasEnded && signal) await sleep(SIGNAL_LAG_MS, undefined, { signal }).catch(() => undefined);
    signal?.throwIfAborted();
    const json = exit.code === 0 && !partial ? readIfPresent(file) : undefined;
    if (json) return toGraph((JSON.parse(json.toString()) as { graph: NxGraph }).graph);
    const ending = exit.signal ? `It was ended by ${exit.signal}.` : `It exited with code ${exit.code}.`;
    throw new RalphError(
      `Nx cannot build the project graph:\n${exit.startError ?? (output.toString().trim() || ending)}`,
      `Fix the Nx error above, until "${nxCommand(root)} show projects" works.`,
    );
  });
}

/** The options of this plugin's entry in nx.json, under whatever name the package is installed. */
export function pluginOptions(root: string, nxJson = readNxJson(root)): Json {
  return pluginsOf(nxJson).find(({ name }) => isOwnPackage(root, name))?.options ?? {};
}

/** The command that gives a project a plan. */
export function initCommand(root: string, project: string): string {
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

/** As Nx writes it, and hands it to an executor. */
export interface NxGraph {
  nodes: Record<string, { data: object }>;
  dependencies: Record<string, { target: string }[]>;
}

export function toGraph({ nodes, dependencies }: NxGraph): ProjectGraph {
  const all = Object.entries(nodes) as [string, { data: Partial<Project> & { metadata?: Json } }][];
  const real = all.filter(([, { data }]) => data.metadata?.[PLAN_KEY] === undefined);
  const projects = real.map(([name, { data }]): [string, Project] => {
    const used = (dependencies[name] ?? []).map(({ target }) => target).filter((target) => target in nodes);
    const { root, tags = [], targets = {}, namedInputs } = data;
    return [name, { name, root: root || '.', tags, dependencies: [...new Set(used)], targets, namedInputs }];
  });
  return new Map(projects);
}
