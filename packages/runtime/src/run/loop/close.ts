import { knownFailuresText } from '../../closing.js';
import type { CheckResult, Stop } from '../../events.js';
import { judgeBase } from '../../judge/judge.js';
import { tryFirstTests } from '../../judge/proof/closing.js';
import { UNCHECKED_REMEDY, uncheckedIn } from '../../judge/unchecked.js';
import { isFinished } from '../../plan/plan.js';
import type { Broken } from '../../proof.js';
import { countError } from '../../session/tally.js';
import { writeFeedback } from '../../record/local/feedback.js';
import { listSome } from '../../text/words.js';
import { touchedByPlan } from '../../trees/history.js';
import type { Lane } from '../../trees/lane.js';
import { isAccepted, refusalsIn, type Verdict } from '../../trees/verdict.js';
import type { Assignment } from '../../work/assignment.js';
import { newIteration } from '../../work/iteration.js';
import { nextFinalStep } from './final-review.js';
import { pausePlan } from './pause.js';
import { beforeCall, reasonToGiveUp, workOnPlan } from './phase.js';
import { callLimit, repairLimit } from './stop-rules.js';
import { planAssignment } from '../../work/whole-plan.js';
import { CLOSING_KEY } from '../../record/progress.js';

export interface Closed extends Stop {
  /** The plan is done, and checks have passed on it. */
  verified?: boolean;
}

/** The final verification of one base. */
interface Verification {
  verdict: Verdict;
  checks: CheckResult[];
  base: string;
  /** The tests from the plan's start that fail, and that no phase reported. */
  broken?: Broken[];
}

const MOST_REJECTIONS = 3;
/** Additions to the plan stand and outdate an approval, so a role that always makes one would be called for ever. */
const MOST_PASSES = 3;
const REPAIR = 'Every phase is ticked, but the work as a whole was not accepted. Fix what is described below.';

/**
 * What follows the last phase: the final verification, the architect, deslop and the closing commit.
 * Each step is chosen from the stored state, so a resumed run neither skips nor repeats one.
 * Returns undefined where the plan has gained an open phase meanwhile, or the branch a commit that fails.
 */
export async function closePlan(lane: Lane): Promise<Closed | undefined> {
  const { session, job, copy } = lane;
  const repair = (): Assignment => planAssignment(lane, 'Repair the plan', REPAIR);
  const passes = new Map<string, number>();
  let passed: Verification | undefined;
  let repairs = 0;
  let emptyRepairs = 0;

  while (isFinished(copy.store.state.plan)) {
    const mustAnswer = job.roles.has('architect') && copy.store.state.progress.rejections?.unanswered;
    if (!mustAnswer && passed?.base !== copy.base) passed = await verifyOrReopen(lane);

    if (mustAnswer || !passed) {
      // A repair that is accepted and yet doesn't help must not be asked for without end.
      const reason = repairs++ > 0 && reasonToGiveUp(lane, repair());
      if (reason) return pausePlan(lane, reason);
      const stalled = repairLimit(emptyRepairs, copy.store.state.progress.closing?.refusal, job.settings);
      if (stalled) return stalled;
      const before = copy.base;
      const stop = await workOnPlan(lane, repair);
      if (stop) return stop;
      // The architect's objections have a limit of their own.
      emptyRepairs = !mustAnswer && (await copy.since(before)).files.length === 0 ? emptyRepairs + 1 : 0;
      passed = undefined;
      continue;
    }

    // The user may have added a phase while the checks ran.
    (await lane.reclaim()).forEach(session.warn);
    if (!isFinished(copy.store.state.plan)) break;

    passed.broken ??= await tryFirstTests(newIteration(lane, planAssignment(lane, '')));
    const step = await nextFinalStep(lane, passed.checks, passed.broken);
    if (!step) return close(lane, passed);
    const made = passes.get(step.name) ?? 0;
    if (made >= MOST_PASSES)
      return pausePlan(lane, `the final review: the plan or its work changed after each of ${MOST_PASSES} passes`);

    // Neither step counts against `maxIterations`, so that finishing on the last iteration is success.
    const stop = await beforeCall(lane, callLimit(session.tally, job.settings));
    if (stop) return stop;
    const record = await step.run();
    countError(session.tally, record);
    if (record.result !== 'error' && record.result !== 'refused') passes.set(step.name, made + 1);
    const reason = record.result === 'refused' && reasonToPause(lane);
    if (reason) return pausePlan(lane, reason);
  }
  return undefined;
}

/** A closed plan costs no agent call and no commit, unless it no longer verifies and `repair` is set. */
export async function confirmClosed(lane: Lane): Promise<Closed | undefined> {
  const { verdict, checks } = await verifyPlan(lane);
  if (isAccepted(verdict)) {
    const { notChecked, ...standing } = await standingOf(lane, checks);
    const message = `The plan was closed already${checks.length > 0 ? passing(checks) : '. No check ran'}.`;
    return { outcome: 'done', message: `${message} ${notChecked ?? ''}`.trim(), ...standing };
  }
  if (lane.job.settings.repair) return undefined;
  const failures = listSome(refusalsIn(verdict).map(({ message }) => message.replace(/\.$/, '')));
  return {
    outcome: 'failed',
    message: `The plan is closed, but it no longer verifies: ${failures}.`,
    remedy: 'Fix that, or run again with --repair to have the agent do it.',
  };
}

async function verifyPlan(lane: Lane): Promise<Verification> {
  const look = newIteration(lane, planAssignment(lane, ''));
  const verdict = await judgeBase(look);
  return { verdict, checks: look.record.checks, base: lane.copy.base };
}

async function verifyOrReopen(lane: Lane): Promise<Verification | undefined> {
  const { session, job, copy } = lane;
  const verification = await verifyPlan(lane);
  if (isAccepted(verification.verdict)) return verification;
  const refusals = session.redactor.data(refusalsIn(verification.verdict));
  writeFeedback(job.folder, CLOSING_KEY, refusals);
  copy.record({ kind: 'reopen', refusal: refusals.map(({ message }) => message).join(' ') });
  return undefined;
}

async function close(lane: Lane, { verdict, checks }: Verification): Promise<Closed | undefined> {
  const { session, job, copy } = lane;
  const { notChecked, ...standing } = await standingOf(lane, checks);
  const { iteration } = copy.store.state.progress;
  const closed = await lane.lander.landClosing({
    verdict,
    occasion: { kind: 'close', iteration, what: 'closed the plan', phase: planAssignment(lane, '').ref },
    entry: () => ({
      kind: 'close',
      verified: standing.verified,
      notChecked: notChecked && session.redactor.text(notChecked),
      at: session.timestamp(),
      knownFailures: excusedAmong(checks).map(session.redactor.text),
      flaky: [...session.flaky].map(session.redactor.text),
    }),
    judgeAgain: async () => (await verifyPlan(lane)).verdict,
  });
  if (!closed || !isFinished(copy.store.state.plan)) return undefined;
  const message = `${job.mode.finished}${checks.length > 0 ? passing(checks) : '. It is unverified: no check ran'}.`;
  return { outcome: 'done', message: `${message} ${notChecked ?? ''}`.trim(), ...standing };
}

/** Passing checks do not verify a plan that reaches tests which none of them runs. */
async function standingOf(
  lane: Lane,
  checks: readonly CheckResult[],
): Promise<{ verified: boolean; notChecked?: string; remedy?: string }> {
  const { survey } = lane.base;
  const { untested = [], excluded = [], endToEnd = [], unnamed = [] } = survey.choice ?? {};
  if (checks.length === 0 || [...untested, ...excluded, ...endToEnd, ...unnamed].length === 0)
    return { verified: checks.length > 0 };
  const { tests, leftOut } = uncheckedIn(lane.cwd, survey, (await touchedByPlan(lane)).files);
  const notChecked = [tests && `${tests} So the work is not verified.`, leftOut].filter(Boolean).join(' ') || undefined;
  return { verified: !tests, notChecked, ...(tests && { remedy: UNCHECKED_REMEDY }) };
}

function passing(checks: readonly CheckResult[]): string {
  const known = excusedAmong(checks);
  return known.length === 0 ? ', and the checks pass' : `. ${knownFailuresText(known)}`;
}

function excusedAmong(checks: readonly CheckResult[]): string[] {
  return checks.filter(({ excused }) => excused).map(({ name }) => name);
}

function reasonToPause(lane: Lane): string | undefined {
  const { progress } = lane.copy.store.state;
  const { count = 0 } = progress.rejections ?? {};
  if (count >= MOST_REJECTIONS) return `the final review: the architect withheld its approval ${count} times`;
  return reasonToGiveUp(lane, planAssignment(lane, 'Final review'));
}
