import type { CheckResult } from '../../events.js';
import { shellWord } from '../../text/words.js';
import type { Failures } from '../failures.js';
import type { CheckLimits } from '../shell.js';
import { NX_ITSELF, type ProjectGraph } from '../verifier.js';
import { nxCommand } from './program.js';
import { callsFor } from './targets.js';
import { BAIL, runTasks, type NxRun } from './tasks.js';

export type Selection = Omit<NxRun, 'targets'>;

export const UNCACHED = '--skip-nx-cache';
export const ALONE = '--exclude-task-dependencies';
const EXCLUDE = '--exclude=';
export const EVERY_PROJECT: Selection = { args: ['run-many'] };
/** Windows allows a command line of 32,767 characters. */
export const MAX_ARGUMENT = 24_000;

export function projects(names: readonly string[]): Selection {
  const list = `--projects=${names.join(',')}`;
  return list.length > MAX_ARGUMENT ? EVERY_PROJECT : { args: ['run-many', list] };
}

interface Setup {
  graph: ProjectGraph;
  /** The same, without the tasks that must not be run. */
  checked: ProjectGraph;
  limits: CheckLimits;
  failures: Failures;
  /** No cached result counts. */
  fresh?: boolean;
}

/** What the Nx processes of one verification have shown so far. */
export class TaskResults {
  readonly byName = new Map<string, CheckResult>();
  readonly #setup: Setup;

  constructor(setup: Setup) {
    this.#setup = setup;
  }

  get nxWorks(): boolean {
    return !this.byName.has(NX_ITSELF) && !this.#setup.limits.signal.aborted;
  }

  async run(selection: Selection, wanted: readonly string[], flags: readonly string[] = []): Promise<void> {
    const { graph, checked, failures } = this.#setup;
    const given = flags.find((flag) => flag.startsWith(EXCLUDE));
    for (const [at, { targets, exclude }] of callsFor(wanted, graph, checked).entries()) {
      if (at > 0 && (failures.stoppedEarly || !this.nxWorks)) return;
      const names = [...(given ? [given.slice(EXCLUDE.length)] : []), ...exclude];
      const others = flags.filter((flag) => flag !== given);
      await this.#call(selection, targets, names.length > 0 ? [EXCLUDE + names.join(','), ...others] : others);
    }
  }

  /** What a failure held back is run after all, where that failure blocks nothing. */
  async #call(selection: Selection, targets: readonly string[], flags: readonly string[]): Promise<void> {
    const { graph, limits, failures, fresh } = this.#setup;
    const args = [...new Set([...selection.args, ...(fresh ? [UNCACHED] : []), ...flags])];
    const [uncached, bails] = [args.includes(UNCACHED), args.includes(BAIL)];
    const all = await runTasks({ ...selection, args, targets }, graph, limits);
    // After a bail, Nx lists what it never reached among the tasks that a failure has blocked.
    const news = all.filter((result) => this.#isNews(result) && !(bails && result.status === 'skipped'));
    for (const result of failures.among(news.map((each) => withCommand(each, limits.root, uncached))))
      this.byName.set(result.name, result);

    const wasCut = bails && all.some(isFailed);
    if (wasCut && failures.isCertain) failures.stoppedEarly = true;
    if (wasCut && !failures.stoppedEarly && this.nxWorks)
      await this.#call(
        selection,
        targets,
        flags.filter((flag) => flag !== BAIL),
      );
  }

  /** A failure stands, whatever a later run of the task shows. */
  #isNews({ name, status }: CheckResult): boolean {
    const known = this.byName.get(name);
    if (!known || isSkipped(known)) return true;
    return !isFailed(known) && status !== 'cached' && status !== 'skipped';
  }
}

/** Runs one task without the cache, and all that it depends on. Where one of those fails, so does the task. */
export async function rerunTask(
  { name, project = '' }: CheckResult,
  graph: ProjectGraph,
  limits: CheckLimits,
): Promise<CheckResult | undefined> {
  const args = [...projects([project]).args, UNCACHED];
  const results = await runTasks({ args, targets: [name.slice(project.length + 1)] }, graph, limits);
  const result = results.find((each) => each.name === name && !isSkipped(each)) ?? results.find(isFailed);
  return result && withCommand({ ...result, name, project }, limits.root, true);
}

function withCommand(result: CheckResult, root: string, uncached: boolean): CheckResult {
  if (result.project === undefined || !isFailed(result)) return result;
  const run = `${nxCommand(root)} run ${shellWord(result.name)}`;
  return { ...result, command: uncached ? `${run} ${UNCACHED}` : run };
}

function isFailed({ status }: CheckResult): boolean {
  return status === 'failed';
}

function isSkipped({ status }: CheckResult): boolean {
  return status === 'skipped';
}
