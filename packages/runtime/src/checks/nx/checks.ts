import type { CheckResult } from '../../events.js';
import { shellWord } from '../../system/shell-word.js';
import { hasTestName, isLockFile } from '../../workspace/kinds/files.js';
import { listOf, objectAt } from '../manifest.js';
import type { CheckLimits } from '../shell.js';
import { NX_ITSELF, type VerifyRequest } from '../verifier.js';
import { callsFor, dependentsOf, projectOf, targetsOf, tasksOf, type Project, type ProjectGraph } from './graph.js';
import { ALONE, BAIL, runTasks, UNCACHED, type NxRun } from './tasks.js';
import { findNx, nxCommand } from './workspace.js';

type Selection = Omit<NxRun, 'targets'> & { without?: string[] };

/** They set the dependencies and scripts of all projects, yet to Nx they affect none. */
const ROOT_MANIFESTS = ['package.json', 'pnpm-workspace.yaml'];
const EVERY_PROJECT: Selection = { args: ['run-many'] };
/** Windows allows a command line of 32,767 characters. */
const MAX_ARGUMENT = 24_000;

/**
 * How to order a change's tasks, so that a failure is heard early.
 * - `together`: so few depend on the change that the agent may as well hear of every failure.
 * - `bail`: one process that stops at a failure. Nx starts with the projects that most others depend on.
 * - `staged`: the changed projects alone, and then the rest in that way.
 */
type Approach = { order: 'together' | 'bail' | 'staged'; changed: string[] };

const OF_ALL_PROJECTS = /^((package|nx|tsconfig\.base)\.json|pnpm-workspace\.yaml)$/;
const FEW_TASKS = 10;
/** From here on, a second process costs less than hashing and starting tasks that a failure would make pointless. */
const MANY_PROJECTS = 40;
/** A change to more than this has no centre to start from. */
const MOST_CHANGED = 20;

/** One verification, as far as it has come. */
export interface Verification extends VerifyRequest {
  limits: CheckLimits;
  /** A check has failed, and nothing excuses it. */
  hasFailed?: boolean;
  /** Checks were left out because of that. */
  stoppedEarly?: boolean;
}

/** Takes note of the failures among some results, and returns them all. */
export function noted(run: Verification, results: CheckResult[]): CheckResult[] {
  for (const check of results.filter(({ name, status }) => status === 'failed' && !run.mayFail?.(name))) {
    run.hasFailed = true;
    if (!run.signal.aborted) run.onFailure?.(check);
  }
  return results;
}

/** Verifies through Nx: one process for what the change affects, and a second only for what that left open. */
export class NxChecks {
  readonly #results = new Map<string, CheckResult>();

  /** `graph` is the `whole` one without the tasks that must not be run. A plan of the whole workspace has no `own` projects. */
  constructor(
    private readonly run: Verification,
    private readonly graph: ProjectGraph,
    private readonly whole: ProjectGraph,
    private readonly own: readonly string[] | undefined,
  ) {}

  async verify(targets: readonly string[]): Promise<CheckResult[]> {
    if (tasksOf(this.graph.values(), targets).length === 0) return [];
    const first = this.#firstSelection();
    if (first) await this.#runOutwards(first, targets);
    if (this.#goesOn && this.own) await this.#runOwn(this.own, targets);
    else if (this.#goesOn && this.#results.size === 0 && first !== EVERY_PROJECT)
      await this.#runAll(EVERY_PROJECT, targets);
    return [...this.#results.values()];
  }

  get #nxWorks(): boolean {
    return !this.#results.has(NX_ITSELF) && !this.run.limits.signal.aborted;
  }

  get #goesOn(): boolean {
    return this.#nxWorks && !this.run.stoppedEarly;
  }

  #firstSelection(): Selection | undefined {
    const { graph, own } = this;
    const { scope, part, files, everyProject, limits } = this.run;
    if (everyProject || (!own && scope !== 'change')) return EVERY_PROJECT;
    if (own && scope === 'baseline')
      return projects([...(part === 'dependents' ? [] : own), ...(part === 'own' ? [] : dependentsOf(graph, own))]);
    if (files.length === 0) return undefined;
    if (files.some((file) => ROOT_MANIFESTS.includes(file) || /[\r\n]/.test(file))) return EVERY_PROJECT;

    const { major = 0, minor = 0 } = findNx(limits.root) ?? {};
    if (major > 22 || minor >= 6) return { args: ['affected', '--stdin'], input: `${files.join('\n')}\n` };
    // Earlier versions read no names from standard input, and split this list at commas.
    return files.some((file) => file.includes(',')) ? EVERY_PROJECT : listing('affected', `--files=${files.join(',')}`);
  }

  /** Starts at the change, and leaves out its dependents once a refusal is certain. The changed projects always finish. */
  async #runOutwards(selection: Selection, targets: readonly string[]): Promise<void> {
    const { run, graph } = this;
    const { order, changed } = approachTo(run.stopsEarly ? run.files : [], graph, targets);
    if (order === 'together') return this.#runAll(selection, targets);
    // Nx would stop for a failure that is excused, too.
    const bail = tasksOf(graph.values(), targets).some((name) => run.mayFail?.(name)) ? [] : [BAIL];
    if (order === 'staged') {
      await this.#runAll({ ...selection, without: ['*', ...changed.map((name) => `!${name}`)] }, targets);
      run.stoppedEarly = run.hasFailed;
      return run.hasFailed ? undefined : this.#runAll({ ...selection, without: changed }, targets, bail);
    }

    await this.#runAll(selection, targets, bail);
    const centre = changed.flatMap((name) => graph.get(name) ?? []);
    const open = targets.filter((target) => tasksOf(centre, [target]).some((name) => !this.#results.has(name)));
    if (run.stoppedEarly && this.#nxWorks) await this.#runAll(projects(changed), open);
  }

  async #runOwn(own: readonly string[], targets: readonly string[]): Promise<void> {
    const { scope, files, includeOwn } = this.run;
    const tasks = own
      .flatMap((name) => this.graph.get(name) ?? [])
      .flatMap((project) => targetsOf(project, targets).map((target) => ({ project: project.name, target })))
      .map((task) => ({ ...task, status: this.#results.get(`${task.project}:${task.target}`)?.status }));
    const run = (some: typeof tasks, flags?: string[]): Promise<void> => {
      const distinct = (key: 'project' | 'target'): string[] => [...new Set(some.map((task) => task[key]))];
      return this.#runAll(projects(distinct('project')), distinct('target'), flags);
    };
    const missing = tasks.filter(({ status }) => status === undefined);
    // Any task may read a file of no project without declaring it. A project at the root holds it in name only.
    const owners = scope === 'change' ? files.map((file) => projectOf(this.graph, file)) : [];
    if (owners.some((owner) => !owner || (owner.root === '.' && !own.includes(owner.name)))) {
      const open = tasks.filter(({ status = 'cached' }) => status === 'cached');
      // Where the first run reached all of them, it has already built what they depend on.
      await run(open, missing.length === 0 ? [UNCACHED, ALONE] : [UNCACHED]);
    } else if (scope === 'final' || (scope === 'change' && (includeOwn || this.#results.size === 0))) {
      await run(missing);
    }
  }

  async #runAll(selection: Selection, wanted: readonly string[], flags: string[] = []): Promise<void> {
    for (const [at, { targets, exclude }] of callsFor(wanted, this.whole, this.graph).entries()) {
      if (at > 0 && !this.#goesOn) return;
      const names = [...(selection.without ?? []), ...exclude].join(',');
      const own = [...(this.run.fresh ? [UNCACHED] : []), ...(names ? [`--exclude=${names}`] : [])];
      await this.#call({ ...selection, targets, args: [...new Set([...selection.args, ...own, ...flags])] });
    }
  }

  /** What a failure held back is run after all, where that failure blocks nothing. */
  async #call(call: NxRun): Promise<void> {
    const { run } = this;
    const bails = call.args.includes(BAIL);
    const all = await runTasks(call, this.whole, run.limits);
    const news = all.filter(({ name, status }) => {
      const known = this.#results.get(name)?.status ?? 'skipped';
      // After a bail, Nx lists what it never reached among the tasks that a failure has blocked.
      if (status === 'skipped') return known === 'skipped' && !bails;
      // A failure stands, whatever a later run of the task shows.
      return known === 'skipped' || (known !== 'failed' && status !== 'cached');
    });
    const shown = news.map((each) => withCommand(each, run.limits.root, call));
    for (const result of noted(run, shown)) this.#results.set(result.name, result);

    if (!bails || !all.some(({ status }) => status === 'failed')) return;
    run.stoppedEarly ||= run.hasFailed;
    if (this.#goesOn) await this.#call({ ...call, args: call.args.filter((flag) => flag !== BAIL) });
  }
}

/** Runs one task without the cache, and all that it depends on. Where one of those fails, so does the task. */
export async function rerunTask(task: CheckResult, graph: ProjectGraph, limits: CheckLimits): Promise<CheckResult[]> {
  const { name, project = '' } = task;
  const call = { args: [...projects([project]).args, UNCACHED], targets: [name.slice(project.length + 1)] };
  const results = (await runTasks(call, graph, limits)).filter(({ status }) => status !== 'skipped');
  const result = results.find((each) => each.name === name) ?? results.find(({ status }) => status === 'failed');
  return result ? [withCommand({ ...result, name, project }, limits.root, call)] : [];
}

function projects(names: readonly string[]): Selection {
  return listing('run-many', `--projects=${names.join(',')}`);
}

function listing(command: string, list: string): Selection {
  return list.length > MAX_ARGUMENT ? EVERY_PROJECT : { args: [command, list] };
}

function withCommand(result: CheckResult, root: string, { args }: NxRun): CheckResult {
  if (result.project === undefined || result.status !== 'failed') return result;
  const run = `${nxCommand(root)} run ${shellWord(result.name)}`;
  return { ...result, command: args.includes(UNCACHED) ? `${run} ${UNCACHED}` : run };
}

export function approachTo(files: readonly string[], graph: ProjectGraph, targets: readonly string[]): Approach {
  const ownerOf = (path: string): string | [] => projectOf(graph, path)?.name ?? [];
  const changed = [...new Set(files.flatMap(ownerOf))];
  const sources = files.filter((path) => !hasTestName(path));
  const reachesAll = sources.some((path) => OF_ALL_PROJECTS.test(path) || (isLockFile(path) && !path.includes('/')));
  const names = reachesAll ? [...graph.keys()] : dependentsOf(graph, sources.flatMap(ownerOf));
  const outer = names.filter((name) => !changed.includes(name)).flatMap((name) => graph.get(name) ?? []);
  if (tasksOf(outer, targets).length <= FEW_TASKS || changed.length > MOST_CHANGED)
    return { order: 'together', changed };

  const isWorthIt = outer.length > MANY_PROJECTS || outer.some((project) => waitsForOthers(project, targets));
  return { order: isWorthIt && changed.length > 0 ? 'staged' : 'bail', changed };
}

/** Nx starts first with tasks that others wait for, so a chain of builds would come before the library's own test. */
function waitsForOthers(project: Project, targets: readonly string[]): boolean {
  return targets
    .flatMap((target) => listOf(project.targets[target]?.dependsOn))
    .some((need) => (typeof need === 'string' ? need.startsWith('^') : objectAt(need).dependencies === true));
}
