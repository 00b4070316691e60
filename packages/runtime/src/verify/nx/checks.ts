import type { CheckResult } from '../../events.js';
import { dependentsOf, projectOf } from './graph.js';
import { findNx } from './program.js';
import { runTasks, type NxRun } from './tasks.js';
import type { CheckLimits } from '../shell.js';
import { targetsOf, tasksOf } from './targets.js';
import { NX_ITSELF, type ProjectGraph, type VerifyRequest } from '../verifier.js';

export interface NxChecks {
  graph: ProjectGraph;
  targets: readonly string[];
  /** The loop's own projects. Absent for a plan of the whole workspace. */
  own?: readonly string[];
  /** Tasks that failed when the cache was bypassed. It may still hold a pass for them. Kept between verifications. */
  doubted: { has(task: string): boolean; add(task: string): void; delete(task: string): void };
}

type Selection = Omit<NxRun, 'targets'>;
type Task = { project: string; target: string };

const EVERY_PROJECT: Selection = { args: ['run-many'] };
/** Windows allows a command line of 32,767 characters. */
const MAX_ARGUMENT = 24_000;
/** They set the dependencies and scripts of all projects, yet to Nx they affect none. */
const ROOT_MANIFESTS = ['package.json', 'pnpm-workspace.yaml'];

/** Verifies through Nx: one process for what the change affects, and a second only for what that left open. */
export async function runNxChecks(
  checks: NxChecks,
  request: VerifyRequest,
  limits: CheckLimits,
): Promise<CheckResult[]> {
  const { graph, targets, own, doubted } = checks;
  if (tasksOf(graph.values(), targets).length === 0) return [];

  const results = new Map<string, CheckResult>();
  const run = async (selection: Selection, only = targets, flags: string[] = []): Promise<void> => {
    const uncached = request.fresh ? ['--skip-nx-cache'] : [];
    const args = [...new Set([...selection.args, ...uncached, ...flags])];
    for (const result of await runTasks({ ...selection, args, targets: only }, graph, limits)) {
      // A failure stands, even where a second run of the task passes.
      if (results.get(result.name)?.status === 'failed') continue;
      if (result.status === 'cached' && results.has(result.name)) continue;
      results.set(result.name, result);
      if (result.status === 'failed') request.onFailure?.(result);
      if (result.status === 'failed' && args.includes('--skip-nx-cache')) doubted.add(result.name);
      if (result.status === 'passed') doubted.delete(result.name);
    }
  };
  const nxWorks = (): boolean => !results.has(NX_ITSELF) && !limits.signal.aborted;

  const first = firstSelection(checks, request, limits.root);
  if (first) await run(first);

  if (own && nxWorks()) {
    const ownTasks = own
      .flatMap((name) => graph.get(name) ?? [])
      .flatMap((project) => targetsOf(project, targets).map((target) => ({ project: project.name, target })));
    const statusOf = ({ project, target }: Task): string | undefined => results.get(`${project}:${target}`)?.status;
    const runOwn = (tasks: Task[], flags?: string[]): Promise<void> => {
      const distinct = (key: keyof Task): string[] => [...new Set(tasks.map((task) => task[key]))];
      return run(projects(distinct('project')), distinct('target'), flags);
    };
    const missing = ownTasks.filter((task) => statusOf(task) === undefined);
    const distrust = request.scope === 'change' && request.files.some((file) => isOutside(file, checks));
    const wanted = request.scope === 'final' || request.includeOwn || results.size === 0;
    if (distrust) {
      const open = ownTasks.filter((task) => (statusOf(task) ?? 'cached') === 'cached');
      // Where the first run reached all of them, it has already built what they depend on.
      const flags = missing.length === 0 ? ['--exclude-task-dependencies'] : [];
      if (open.length > 0) await runOwn(open, ['--skip-nx-cache', ...flags]);
    } else if (wanted && missing.length > 0 && request.scope !== 'baseline') {
      await runOwn(missing);
    }
  } else if (!own && results.size === 0 && first !== EVERY_PROJECT && nxWorks()) {
    await run(EVERY_PROJECT);
  }

  for (const { name, project: owner = '', status } of [...results.values()]) {
    if (status !== 'cached' || !doubted.has(name) || !nxWorks()) continue;
    await run(projects([owner]), [name.slice(owner.length + 1)], ['--skip-nx-cache', '--exclude-task-dependencies']);
  }
  return [...results.values()];
}

function firstSelection({ graph, own }: NxChecks, request: VerifyRequest, root: string): Selection | undefined {
  const { scope, files } = request;
  if (request.everyProject) return EVERY_PROJECT;
  if (!own && scope !== 'change') return EVERY_PROJECT;
  if (own && scope === 'baseline') return projects([...own, ...dependentsOf(graph, own)]);
  if (files.length === 0) return undefined;
  if (files.some((file) => ROOT_MANIFESTS.includes(file) || /[\r\n]/.test(file))) return EVERY_PROJECT;

  const { major = 0, minor = 0 } = findNx(root) ?? {};
  if (major > 22 || minor >= 6) return { args: ['affected', '--stdin'], input: `${files.join('\n')}\n` };
  // Earlier versions read no names from standard input, and split this list at commas.
  const list = `--files=${files.join(',')}`;
  return list.length > MAX_ARGUMENT || files.some((file) => file.includes(','))
    ? EVERY_PROJECT
    : { args: ['affected', list] };
}

function projects(names: readonly string[]): Selection {
  const list = `--projects=${names.join(',')}`;
  return list.length > MAX_ARGUMENT ? EVERY_PROJECT : { args: ['run-many', list] };
}

/** Any task may read such a file without declaring it. A project at the root holds it in name only. */
function isOutside(file: string, { graph, own }: NxChecks): boolean {
  const owner = projectOf(graph, file);
  return !owner || (owner.root === '.' && !own?.includes(owner.name));
}
