import type { CheckResult } from '../../events.js';
import { dependentsOf, projectOf } from './graph.js';
import { findNx } from './program.js';
import { approachTo } from './outwards.js';
import { ALONE, EVERY_PROJECT, MAX_ARGUMENT, projects, TaskResults, UNCACHED, type Selection } from './results.js';
import type { Failures } from '../failures.js';
import type { CheckLimits } from '../shell.js';
import { targetsOf, tasksOf } from './targets.js';
import { BAIL } from './tasks.js';
import type { ProjectGraph, VerifyRequest } from '../verifier.js';

export interface NxChecks {
  /** Without the tasks that must not be run. */
  graph: ProjectGraph;
  whole: ProjectGraph;
  targets: readonly string[];
  /** The loop's own projects. Absent for a plan of the whole workspace. */
  own?: readonly string[];
  failures: Failures;
}

type Task = { project: string; target: string };

/** They set the dependencies and scripts of all projects, yet to Nx they affect none. */
const ROOT_MANIFESTS = ['package.json', 'pnpm-workspace.yaml'];

/** Verifies through Nx: one process for what the change affects, and a second only for what that left open. */
export async function runNxChecks(
  checks: NxChecks,
  request: VerifyRequest,
  limits: CheckLimits,
): Promise<CheckResult[]> {
  const { graph, targets, own, failures } = checks;
  if (tasksOf(graph.values(), targets).length === 0) return [];

  const tasks = new TaskResults({ graph: checks.whole, checked: graph, limits, failures, fresh: request.fresh });
  const results = tasks.byName;
  const first = firstSelection(checks, request, limits.root);
  if (first) await runOutwards(tasks, first, checks, request);
  if (failures.stoppedEarly) return [...results.values()];

  if (own && tasks.nxWorks) {
    const ownTasks = own
      .flatMap((name) => graph.get(name) ?? [])
      .flatMap((project) => targetsOf(project, targets).map((target) => ({ project: project.name, target })));
    const statusOf = ({ project, target }: Task): string | undefined => results.get(`${project}:${target}`)?.status;
    const runOwn = (some: Task[], flags?: string[]): Promise<void> => {
      const distinct = (key: keyof Task): string[] => [...new Set(some.map((task) => task[key]))];
      return tasks.run(projects(distinct('project')), distinct('target'), flags);
    };
    const missing = ownTasks.filter((task) => statusOf(task) === undefined);
    const distrust = request.scope === 'change' && request.files.some((file) => isOutside(file, checks));
    const wanted = request.scope === 'final' || request.includeOwn || results.size === 0;
    if (distrust) {
      const open = ownTasks.filter((task) => (statusOf(task) ?? 'cached') === 'cached');
      // Where the first run reached all of them, it has already built what they depend on.
      const flags = missing.length === 0 ? [ALONE] : [];
      if (open.length > 0) await runOwn(open, [UNCACHED, ...flags]);
    } else if (wanted && missing.length > 0 && request.scope !== 'baseline') {
      await runOwn(missing);
    }
  } else if (!own && results.size === 0 && first !== EVERY_PROJECT && tasks.nxWorks) {
    await tasks.run(EVERY_PROJECT, targets);
  }
  return [...results.values()];
}

/** Starts at the change, and leaves out its dependents once a refusal is certain. The changed projects are always heard out. */
async function runOutwards(
  tasks: TaskResults,
  selection: Selection,
  { graph, targets, failures }: NxChecks,
  { files, stopsEarly, mayFail = () => false }: VerifyRequest,
): Promise<void> {
  const { order, changed } = approachTo(stopsEarly ? files : [], graph, targets);
  if (order === 'together') return tasks.run(selection, targets);
  // Nx would stop for a failure that is excused, too.
  const bail = tasksOf(graph.values(), targets).some(mayFail) ? [] : [BAIL];
  if (order === 'staged') {
    await tasks.run(selection, targets, [`--exclude=*,${changed.map((name) => `!${name}`).join(',')}`]);
    failures.stoppedEarly = failures.isCertain;
    if (!failures.isCertain) await tasks.run(selection, targets, [`--exclude=${changed.join(',')}`, ...bail]);
    return;
  }

  await tasks.run(selection, targets, bail);
  const centre = changed.flatMap((name) => graph.get(name) ?? []);
  const unheard = targets.filter((target) => tasksOf(centre, [target]).some((name) => !tasks.byName.has(name)));
  if (failures.stoppedEarly && unheard.length > 0 && tasks.nxWorks) await tasks.run(projects(changed), unheard);
}

function firstSelection({ graph, own }: NxChecks, request: VerifyRequest, root: string): Selection | undefined {
  const { scope, part, files } = request;
  if (request.everyProject) return EVERY_PROJECT;
  if (!own && scope !== 'change') return EVERY_PROJECT;
  if (own && scope === 'baseline')
    return projects([...(part === 'dependents' ? [] : own), ...(part === 'own' ? [] : dependentsOf(graph, own))]);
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

/** Any task may read such a file without declaring it. A project at the root holds it in name only. */
function isOutside(file: string, { graph, own }: NxChecks): boolean {
  const owner = projectOf(graph, file);
  return !owner || (owner.root === '.' && !own?.includes(owner.name));
}
