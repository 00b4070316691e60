import type { CheckResult, Refusal } from '../events.js';
import { oneLine } from '../text/words.js';
import { NX_ITSELF, type VerifyRequest } from '../verify/verifier.js';
import { allowancesOf, type Iteration } from '../work/iteration.js';
import { rerunsFor } from './flaky.js';
import { isLeftToLater } from './later.js';

/** Runs checks, and marks the failures that bar nothing. `excused` names more of those, and `edited` the change's own files. */
export async function runChecks(
  iteration: Iteration,
  {
    excused = [],
    edited = [],
    ...request
  }: Omit<VerifyRequest, 'signal'> & { excused?: readonly string[]; edited?: readonly string[] },
): Promise<CheckResult[]> {
  const { session, job, lane, record } = iteration;
  const { scope } = request;
  if (!job.settings.verify) return [];

  const mayFail = (name: string): boolean =>
    excused.includes(session.redactor.text(name)) || excused.includes(name) || isExcused(name, iteration, request);
  const began = session.clock.now();
  session.emit({ type: 'verify_start', iteration: record.iteration, scope });
  const results = await lane.verifier.verify({
    ...request,
    signal: session.signal,
    mayFail,
    reruns: rerunsFor(iteration, request.survey, edited),
  });
  await lane.copy.afterChecks();
  const checks = results.map((check) => (isRed(check) && mayFail(check.name) ? { ...check, excused: true } : check));
  for (const { name, flaky } of checks) if (flaky) session.flaky.add(name);
  const ms = session.clock.now() - began;
  record.checksMs += ms;
  session.emit({ type: 'verify_end', iteration: record.iteration, scope, passed: !checks.some(isBarring), checks, ms });
  return checks;
}

/** The same where no change is being judged, so that whatever the checks write is nobody's work. */
export async function runChecksOnBase(
  iteration: Iteration,
  request: Omit<Parameters<typeof runChecks>[1], 'survey'>,
): Promise<CheckResult[]> {
  const { session, lane } = iteration;
  const checks = await runChecks(iteration, { ...request, survey: lane.base.survey });
  const undone = checks.length > 0 && (await lane.copy.clearCheckOutput());
  if (undone) session.warn(`${undone} Have git ignore what they generate.`);
  return checks;
}

/** The one answer to "may this check fail?". An allowance covers the loop's own project, but never a phase's `verify`. */
function isExcused(
  name: string,
  iteration: Iteration,
  { survey, commands = [] }: Pick<VerifyRequest, 'survey' | 'commands'>,
): boolean {
  if (iteration.job.settings.knownFailing.includes(name)) return name !== NX_ITSELF;
  const wasRed = iteration.lane.baseline?.find((check) => check.name === name);
  if (wasRed && isLeftToLater(iteration, wasRed)) return true;
  return allowancesOf(iteration).failingChecks && survey.ownChecks.includes(name) && !commands.includes(name);
}

export function isRed({ status }: Pick<CheckResult, 'status'>): boolean {
  return status === 'failed' || status === 'skipped';
}

export function isBarring(check: CheckResult): boolean {
  return isRed(check) && !check.excused;
}

const FLAKY =
  'is flaky: it failed, and then passed on the same files. The change edits its tests, so make them reliable';

/** One refusal for each red check, those with output first. */
export function failuresOf(checks: readonly CheckResult[]): Refusal[] {
  const named = (status: CheckResult['status'], what: string): Refusal[] =>
    checks
      .filter((check) => check.status === status)
      .map(({ name, output, command, flaky }) => ({
        rule: 'checks',
        message: `${oneLine(name)} ${flaky ? FLAKY : what}.`,
        detail: output,
        ...(command !== undefined && { command }),
      }));
  return [...named('failed', 'failed'), ...named('skipped', 'could not run, because a task before it failed')];
}
