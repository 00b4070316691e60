import { has } from '../checks/manifest.js';
import { NX_ITSELF, type VerifyRequest } from '../checks/verifier.js';
import type { CheckResult, Refusal } from '../events.js';
import { oneLine } from '../text/words.js';
import type { Iteration } from '../work/iteration.js';
import { isWorthRerun, suspect, suspectAtClosing, suspicionOf, weighFailure, weighPass, type Trial } from './flaky.js';

interface CheckRequest extends Omit<VerifyRequest, 'signal'> {
  signal?: AbortSignal;
  /** More failures that block nothing. */
  excused?: readonly string[];
  /** The change's own files. */
  edited?: readonly string[];
  /** The places where each file may lie that the checks must build. */
  outputs?: string[][];
}

/** `left` is the tree as the checks have left it. */
export type Checked = { checks: CheckResult[]; left?: string; unbuilt?: string[] };

/** Runs checks on a tree, and marks the failures that block nothing. */
export async function runChecks(iteration: Iteration, tree: string, given: CheckRequest): Promise<Checked> {
  const { session, job, lane, record } = iteration;
  const { excused = [], outputs = [], edited = [], signal = session.signal, ...request } = given;
  const about = { iteration: record.iteration, scope: request.scope, part: request.part };
  if (!job.settings.verify) return { checks: [] };

  const mayFail = (name: string): boolean =>
    excused.includes(session.redactor.text(name)) || excused.includes(name) || isExcused(name, iteration, request);
  const began = session.clock.now();
  session.emit({ type: 'verify_start', ...about });
  const trial = { iteration, tree, edited, weighed: new Map<string, CheckResult>() };
  const verify = (onStep: VerifyRequest['onStep']): Promise<Checked> =>
    verifyAndWeigh({ ...trial, request: { ...request, signal, mayFail, onStep } }, outputs);
  const ran = lane.hasChecks ? await session.withSteps(record.iteration, verify) : { checks: [], left: tree };
  const checks = ran.checks.map((check) => (isRed(check) && mayFail(check.name) ? { ...check, excused: true } : check));
  for (const check of checks) {
    if (check.flaky) session.flaky.add(check.name);
    if (check.excused && check.project !== undefined && about.scope === 'change') suspectAtClosing(iteration, check);
  }
  const ms = session.clock.now() - began;
  record.checksMs += ms;
  session.emit({ type: 'verify_end', ...about, passed: !checks.some(isBarring), checks, ms });
  return { ...ran, checks };
}

/** Verifies, and weighs each result. What Nx left out for a failure that is then excused is verified after all. */
async function verifyAndWeigh(trial: Trial, outputs: string[][]): Promise<Checked> {
  const { iteration, tree, request, weighed } = trial;
  const { turns } = iteration.session;
  const mayFail = (name: string): boolean => request.mayFail?.(name) || weighed.get(name)?.status === 'passed';
  const onFailure = (check: CheckResult): unknown => isWorthRerun(iteration, check) || request.onFailure?.(check);
  const { meetings } = turns;
  const { result, tree: left } = await iteration.lane.rewriting(tree, async (verifier) => ({
    found: await verifier.verify({ ...request, mayFail, onFailure }),
    unbuilt: outputs.flatMap((places) => (has(verifier.root, ...places) ? [] : (places[0] ?? []))),
  }));
  const { found, unbuilt } = result;
  trial.wasCrowded = turns.meetings > meetings;
  const open = found.filter(({ name }) => !weighed.has(name) && !request.mayFail?.(name));
  const failures = open.filter(({ status }) => status === 'failed');
  const results = (): CheckResult[] => found.map((check) => weighed.get(check.name) ?? check);

  // Once a refusal is certain, a rerun could only delay it. The check stays under suspicion.
  const isLate = failures.some(({ name, timedOut }) => timedOut || name === NX_ITSELF);
  let isMoot = isLate || (request.stopsEarly && !failures.every((check) => isWorthRerun(iteration, check)));
  for (const check of failures) {
    weighed.set(check.name, isMoot ? suspect(trial, check) : await weighFailure(trial, check));
    isMoot ||= request.stopsEarly && !mayFail(check.name);
  }
  if (!isMoot && request.survey.graph && failures.some(({ name }) => mayFail(name)))
    return verifyAndWeigh(trial, outputs);
  let isRefused = results().some((check) => isRed(check) && !mayFail(check.name));
  // A pass may be luck, or come from the cache, where the check has failed on this phase's work.
  const doubted = open.filter(
    (check) => request.scope !== 'baseline' && !isRed(check) && suspicionOf(iteration, check),
  );
  for (const check of doubted) {
    const verdict = isRefused ? check : await weighPass(trial, check, doubted.length);
    weighed.set(check.name, verdict);
    isRefused ||= isRed(verdict);
  }
  return { checks: results(), unbuilt, left };
}

/** The same where no change is being judged, so that whatever the checks write is nobody's work. */
export async function runChecksOnBase(
  iteration: Iteration,
  request: Omit<CheckRequest, 'survey'>,
): Promise<CheckResult[]> {
  const { copy, base } = iteration.lane;
  return (await runChecks(iteration, copy.base, { ...request, survey: base.survey })).checks;
}

/** The one answer to "may this check fail?". An allowance covers the loop's own project, but never a phase's `verify`. */
function isExcused(name: string, iteration: Iteration, { survey, commands = [] }: CheckRequest): boolean {
  if (iteration.job.settings.knownFailing.includes(name)) return name !== NX_ITSELF;
  const wasRed = iteration.lane.baseline?.find((check) => check.name === name);
  if (wasRed && iteration.assignment.leavesToLater(wasRed)) return true;
  return iteration.assignment.allow.failingChecks && survey.ownChecks.includes(name) && !commands.includes(name);
}

export function isRed({ status }: Pick<CheckResult, 'status'>): boolean {
  return status === 'failed' || status === 'skipped';
}

export function isBarring(check: CheckResult): boolean {
  return isRed(check) && !check.excused;
}

const FLAKY =
  'is flaky: it both fails and passes on the same files, and did not before this work. Find the cause, and make it reliable';

/** One refusal for each red check, those with output first. */
export function failuresOf(checks: readonly CheckResult[]): Refusal[] {
  const named = (status: CheckResult['status'], what: string): Refusal[] =>
    checks
      .filter((check) => check.status === status)
      .map(({ name, output, command, flaky, denied }) => ({
        rule: 'checks',
        message: denied
          ? `${oneLine(name)} failed because the sandbox did not let it ${denied.what}. ${denied.remedy}`
          : `${oneLine(name)} ${flaky ? FLAKY : what}.`,
        detail: output,
        ...(command !== undefined && { command }),
      }));
  return [...named('failed', 'failed'), ...named('skipped', 'could not run, because a task before it failed')];
}
