import type { CheckResult } from '../../events.js';
import { shellWord } from '../../text/words.js';
import type { Failures } from '../failures.js';
import type { CheckLimits } from '../shell.js';
import { NX_ITSELF, type ProjectGraph } from '../verifier.js';
import { nxCommand } from './program.js';
import { BAIL, runTasks, type NxRun } from './tasks.js';

export type Selection = Omit<NxRun, 'targets'>;

export const UNCACHED = '--skip-nx-cache';
export const ALONE = '--exclude-task-dependencies';
export const EVERY_PROJECT: Selection = { args: ['run-many'] };
/** Windows allows a command line of 32,767 characters. */
export const MAX_ARGUMENT = 24_000;

export function projects(names: readonly string[]): Selection {
  const list = `--projects=${names.join(',')}`;
  return list.length > MAX_ARGUMENT ? EVERY_PROJECT : { args: ['run-many', list] };
}

/** Tasks that failed when the cache was bypassed. It may still hold a pass for them. Kept between verifications. */
export interface Doubted {
  has(task: string): boolean;
  add(task: string): void;
  delete(task: string): void;
}

interface Setup {
  graph: ProjectGraph;
  limits: CheckLimits;
  failures: Failures;
  doubted: Doubted;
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

  /** Runs tasks to a verdict. What a failure held back is run after all, where that failure turns out to bar nothing. */
  async run(selection: Selection, targets: readonly string[], flags: readonly string[] = []): Promise<void> {
    const { graph, limits, failures, doubted, fresh } = this.#setup;
    const args = [...new Set([...selection.args, ...(fresh ? [UNCACHED] : []), ...flags])];
    const [uncached, bails] = [args.includes(UNCACHED), args.includes(BAIL)];
    const all = await runTasks({ ...selection, args, targets }, graph, limits);
    // After a bail, Nx lists what it never reached among the tasks that a failure has blocked.
    const news = all.filter((result) => this.#isNews(result) && !(bails && result.status === 'skipped'));
    const failed = news.filter(isFailed).map((result) => this.#withCommand(result, uncached));
    const settled = await failures.settle(failed, (check, mayCache) => this.#rerun(check, uncached || !mayCache));

    for (const result of [...news, ...settled]) this.byName.set(result.name, result);
    for (const { name, status, flaky } of [...news, ...settled]) {
      if (status === 'failed' && (uncached || flaky)) doubted.add(name);
      if (status === 'passed') doubted.delete(name);
    }

    const wasCut = bails && all.some(isFailed);
    if (wasCut && failures.isCertain) failures.stoppedEarly = true;
    const isUnblocked = settled.some(({ status }) => status === 'passed') && all.some(isSkipped);
    if ((isUnblocked || wasCut) && !failures.stoppedEarly && this.nxWorks)
      await this.run(
        selection,
        targets,
        flags.filter((flag) => flag !== BAIL),
      );
  }

  /** A failure stands, and so does a flake, whatever a later run of the task shows. */
  #isNews({ name, status }: CheckResult): boolean {
    const known = this.byName.get(name);
    if (!known || isSkipped(known)) return true;
    return !isFailed(known) && !known.flaky && status !== 'cached' && status !== 'skipped';
  }

  async #rerun({ name, project = '' }: CheckResult, uncached: boolean): Promise<CheckResult | undefined> {
    const { graph, limits } = this.#setup;
    const args = [...projects([project]).args, ALONE, ...(uncached ? [UNCACHED] : [])];
    const results = await runTasks({ args, targets: [name.slice(project.length + 1)] }, graph, limits);
    return results.find((result) => result.name === name);
  }

  #withCommand(result: CheckResult, uncached: boolean): CheckResult {
    if (result.project === undefined) return result;
    const run = `${nxCommand(this.#setup.limits.root)} run ${shellWord(result.name)}`;
    return { ...result, command: uncached ? `${run} ${UNCACHED}` : run };
  }
}

function isFailed({ status }: CheckResult): boolean {
  return status === 'failed';
}

function isSkipped({ status }: CheckResult): boolean {
  return status === 'skipped';
}
