import { projectOf } from '../checks/nx/graph.js';
import { mayTest } from '../checks/purpose.js';
import { NX_ITSELF, type VerifyRequest } from '../checks/verifier.js';
import type { CheckResult } from '../events.js';
import { CLOSING_KEY } from '../record/progress.js';
import { oneLine } from '../text/words.js';
import { changeOfPlan } from '../trees/history.js';
import type { Iteration } from '../work/iteration.js';
import { materialOf } from '../workspace/kinds/settings.js';

/** One verification, whose results are to be weighed. */
export interface Trial {
  iteration: Iteration;
  tree: string;
  request: VerifyRequest;
  /** The change's own files. */
  edited: readonly string[];
  /** What stands of each check that has been weighed. */
  weighed: Map<string, CheckResult>;
  /** Another lane ran checks at the same time, and may have held a port. */
  wasCrowded?: boolean;
}

/** A bug that fails half the time passes this many runs once in a thousand. */
const MANY_RUNS = 10;
/** Such a bug may also have failed each run so far. Most failures like that are real and then fixed, so this is brief. */
const AFTER_FIX = { runs: 5, ms: 60_000 };

/** Linters and compilers give the same answer for the same files, unless they lose a race or run out of something. */
const ACCIDENT =
  /\b(TS6305|EBUSY|EMFILE|ENOTEMPTY|ENOMEM|EADDRINUSE|ECONN\w+|ETIMEDOUT|EAI_AGAIN|SIGKILL)\b|out of memory/;

export function mayBeFlaky({ name, project, output = '', denied }: CheckResult): boolean {
  if (denied) return false;
  const what = project === undefined ? name : name.slice(project.length + 1);
  return name !== NX_ITSELF && (mayTest({ name: what }) || ACCIDENT.test(output));
}

export function isWorthRerun(iteration: Iteration, check: CheckResult): boolean {
  return iteration.job.settings.retryChecks > 0 && mayBeFlaky(check) && !wasFailing(iteration, check);
}

/** What stands of a failure. It is excused only on evidence that the plan's work has not brought it in. */
export async function weighFailure(trial: Trial, failure: CheckResult): Promise<CheckResult> {
  const { iteration } = trial;
  for (let left = isWorthRerun(iteration, failure) ? iteration.job.settings.retryChecks : 0; left > 0; left--) {
    const again = await rerun(trial, failure);
    if (again?.status === 'passed') return weighFlake(trial, failure, again);
  }
  return suspect(trial, failure);
}

/** Lets a failure stand, and remembers it for when the check passes. */
export function suspect({ iteration, request }: Trial, failure: CheckResult): CheckResult {
  if (request.scope === 'baseline' || wasFailing(iteration, failure)) return failure;
  iteration.session.suspects.set(keyOf(iteration.assignment.key, failure), suspicionOf(iteration, failure) ?? 'failed');
  return failure;
}

/** A failure that is allowed may land while the cache holds a pass, so the closing must not believe that. */
export function suspectAtClosing({ session }: Iteration, check: CheckResult): void {
  const key = keyOf(CLOSING_KEY, check);
  session.suspects.set(key, session.suspects.get(key) ?? 'failed');
}

/** What stands of a doubted pass. A broken library fails all its dependents, so those `among` it share the time. */
export async function weighPass(trial: Trial, check: CheckResult, among: number): Promise<CheckResult> {
  const { iteration } = trial;
  const { session, job } = iteration;
  const mayBeLuck = job.settings.retryChecks > 0 && mayBeFlaky(check);
  const { runs, ms } = suspicionOf(iteration, check) === 'unsteady' ? { runs: MANY_RUNS, ms: Infinity } : AFTER_FIX;
  const ends = session.clock.now() + ms / among;
  let pass = check;
  for (let left = mayBeLuck ? runs : 0; pass.status === 'cached' || (left > 0 && session.clock.now() < ends); left--) {
    const again = await (left > 0 ? rerun(trial, check, runs - left + 1, runs) : rerun(trial, check));
    if (!again) break;
    if (again.status !== 'passed')
      return pass.status === 'passed' ? weighFlake(trial, again, pass) : weighFailure(trial, again);
    pass = again;
  }
  session.suspects.set(keyOf(iteration.assignment.key, check), undefined);
  return pass;
}

/** A check has both failed and passed on one tree. */
async function weighFlake(trial: Trial, failure: CheckResult, pass: CheckResult): Promise<CheckResult> {
  const { session, lane, assignment } = trial.iteration;
  const { copy } = lane;
  // An earlier phase may have landed the bug by luck, so the base to ask is the one on which the plan began.
  const work = copy.repo && (await changeOfPlan(lane, await copy.between(copy.base, trial.tree)));
  const isBaseline = trial.request.scope === 'baseline';
  let isExcused = work?.files.length === 0;
  if (!isExcused && !isBaseline) {
    session.say('info', `${oneLine(failure.name)} has both failed and passed. Running it ${MANY_RUNS} more times.`);
    let failures = 0;
    for (let run = 1; run <= MANY_RUNS; run++)
      if ((await rerun(trial, failure, run, MANY_RUNS))?.status !== 'passed') failures++;
    isExcused =
      (failures === 0 && (trial.wasCrowded || !editsTestsOf(trial, failure))) ||
      (work !== undefined && (await flakesOn({ ...trial, tree: work.base }, failure, Math.max(1, failures))));
  }
  // A baseline blocks nothing. It shares its key with the closing, which takes the suspicion up.
  session.suspects.set(keyOf(assignment.key, failure), isExcused ? undefined : 'unsteady');
  return { ...(isExcused || isBaseline ? pass : failure), flaky: true };
}

/** Whether it fails that often in twice the runs, and passes too. A rare flake must not cover for a frequent one. */
async function flakesOn(trial: Trial, check: CheckResult, often: number): Promise<boolean> {
  let [failures, passes] = [0, 0];
  while (failures + passes < 2 * MANY_RUNS && passes <= 2 * MANY_RUNS - often) {
    const result = await rerun(trial, check, failures + passes + 1);
    if (!result || result.timedOut) return false;
    if (result.status === 'passed') passes++;
    else failures++;
    if (failures >= often && passes > 0) return true;
  }
  return false;
}

/** On a check tree that holds nothing of an earlier run, while no other lane runs anything. */
function rerun(trial: Trial, check: CheckResult, at?: number, of?: number): Promise<CheckResult | undefined> {
  const { iteration, tree, request } = trial;
  request.onStep?.({ what: 'rerun', at, of, name: check.name });
  return iteration.lane.aloneInCheckTree(tree, (verifier) => verifier.rerun(check, request));
}

/** What this run knows of the check or else, of an earlier run, what the phase's last refusal says. */
export function suspicionOf(iteration: Iteration, check: CheckResult): 'failed' | 'unsteady' | undefined {
  const { session, assignment } = iteration;
  const key = keyOf(assignment.key, check);
  if (session.suspects.has(key)) return session.suspects.get(key);
  const { refusal } = assignment.history() ?? {};
  const says = (what: string): boolean =>
    ` ${refusal}`.includes(` ${session.redactor.text(oneLine(check.name))} ${what}`);
  if (refusal === undefined) return undefined;
  if (says('is flaky')) return 'unsteady';
  return says('failed') && !wasFailing(iteration, check) ? 'failed' : undefined;
}

function keyOf(phase: string, { name }: CheckResult): string {
  return JSON.stringify([phase, name]);
}

/** It was red before the work began, and still is. */
function wasFailing({ lane }: Iteration, check: CheckResult): boolean {
  return lane.base.red.length > 0 && (lane.baseline ?? []).some(({ name }) => name === check.name);
}

/** A new test may well fail less often than once in many runs. A shell check may run the tests of any project. */
function editsTestsOf({ edited, request }: Trial, { project }: CheckResult): boolean {
  const { graph } = request.survey;
  const tests = edited.filter((path) => ['test', 'support', 'runner'].includes(materialOf(path) ?? ''));
  return tests.some((path) => !graph || !project || projectOf(graph, path)?.name === project);
}
