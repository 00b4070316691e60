import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RalphError } from '../../errors.js';
import { readIfPresent } from '../../text/files.js';
import { clipMiddle } from '../../text/words.js';
import type { Json } from '../manifest.js';
import { capture, type CheckLimits, type Ran } from '../shell.js';
import { nestedEnv } from './environment.js';
import type { Project, ProjectGraph } from './graph.js';
import { PLAN_KEY } from './ralph.js';
import { nxCommand, nxProgram, withScratch } from './workspace.js';

type Asked = { flags: readonly string[]; what: string };
type How = Pick<CheckLimits, 'env' | 'launcher'> & { signal?: AbortSignal };

const PARTIAL = 'Showing partial graph';
/** Blank lines, and stack frames within Nx and Node. */
const NOISE = /^\s*($|at .*(node_modules|node:|<anonymous>))/;
/** At Ctrl+C an outer Nx ends a task's descendants first, so the run's own signal comes a moment later. */
const SIGNAL_LAG_MS = 1000;

/** Asks the workspace's own Nx for the project graph. */
export function readGraph(root: string, how: How): Promise<ProjectGraph> {
  return withScratch(root, async (scratch) => {
    // A file, since plugins may print to standard output.
    const file = join(scratch, 'graph.json');
    const { passed, output } = await ask(root, ['graph', `--file=${file}`], how, [scratch]);
    // For a broken graph Nx writes what it has, and exits 0.
    const json = passed && !output.includes(PARTIAL) ? readIfPresent(file) : undefined;
    if (json) return toGraph((JSON.parse(json.toString()) as { graph: NxGraph }).graph);
    const isTelling = (line: string): boolean =>
      !NOISE.test(line) && !line.includes(scratch) && !line.includes(PARTIAL);
    const said = clipMiddle(output.split('\n').filter(isTelling).join('\n'), 4000);
    const remedy = `Fix the Nx error above, until "${nxCommand(root)} show projects" works.`;
    throw new RalphError(`Nx cannot build the project graph:\n${said}`, remedy);
  });
}

/** The names that `nx show projects` lists for these flags. `what` says in an error what was asked. */
export async function showProjects(root: string, asked: Asked, how: How): Promise<string[]> {
  const { passed, output } = await ask(root, ['show', 'projects', ...asked.flags, '--json'], how);
  // Plugins may print too.
  const list = /^\[(".*")?\]$/m.exec(output)?.[0];
  if (passed && list) return JSON.parse(list) as string[];
  throw new RalphError(`Nx cannot tell ${asked.what}:\n${clipMiddle(output, 2000)}`, 'Fix what Nx reports.');
}

async function ask(root: string, args: readonly string[], how: How, lent?: string[]): Promise<Ran> {
  const limits = { ...how, root, env: nestedEnv(root, how.env), signal: how.signal ?? new AbortController().signal };
  const ran = await capture({ ...nxProgram(args, limits), purpose: 'nx', lent }, { ...limits, maxBytes: 0 });
  const wasEnded = ran.exit.signal !== undefined || (ran.exit.code ?? 0) > 128;
  if (wasEnded && how.signal) await sleep(SIGNAL_LAG_MS, undefined, { signal: how.signal }).catch(() => undefined);
  how.signal?.throwIfAborted();
  return ran;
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
