import type { CheckResult, IterationRecord, Role, RunEnd, Stop } from '../../events.js';
import type { Change } from '../../git/change.js';
import { judge } from '../../judge/judge.js';
import { tryFirstTests } from '../../judge/proof/gate.js';
import { UNCHECKED_REMEDY, uncheckedIn } from '../../judge/unchecked.js';
import { isFinished } from '../../plan/plan.js';
import type { Broken } from '../../proof.js';
import { writeFeedback } from '../../record/local/feedback.js';
import { CLOSING_KEY, knownFailuresText } from '../../record/progress.js';
import { architect } from '../../roles/architect.js';
import { consult, objectionsOf } from '../../roles/call.js';
import { deslop } from '../../roles/deslop.js';
import { signOffTier } from '../../roles/tiers.js';
import { countError } from '../../session/tally.js';
import { listSome } from '../../text/words.js';
import { changeOfPlan, touchedByPlan } from '../../trees/history.js';
import type { Lane } from '../../trees/lane.js';
import { isAccepted, refusalsIn, type Verdict } from '../../trees/verdict.js';
import { FINDINGS_KEY, planAssignment, type Assignment } from '../../work/assignment.js';
import { DEFAULT_TIER, lookAt, note } from '../../work/iteration.js';
import { pausePlan } from './pause.js';
import { beforeCall, reasonToGiveUp, workOnPlan } from './phase.js';
import { contentOf, land, recorded, summaryOf } from './record.js';
import { callLimit, repairLimit } from './stop-rules.js';

/** The final verification of one base. */
interface Verification {
  verdict: Verdict;
  checks: CheckResult[];
  base: string;
  /** The tests from the plan's start that fail, and that no phase reported. */
  broken?: Broken[];
}

type Done = Stop & { verified: boolean; notChecked?: string };
type FinalStep = { name: Role; run(): Promise<IterationRecord> };

/** The tier of an approval that no architect gave, which records only the deslop pass. */
const UNREVIEWED = 'none';
const MOST_REJECTIONS = 3;
/** Additions to the plan stand and outdate an approval, so a role that always makes one would be called for ever. */
const MOST_PASSES = 3;
const REPAIR = 'Every phase is ticked, but the work as a whole was not accepted. Fix what is described below.';

/**
 * What follows the last phase: the final verification, the architect, deslop and the closing commit.
 * Each step is chosen from the stored state, so a resumed run neither skips nor repeats one.
 * Returns undefined where the plan has gained an open phase meanwhile, or the branch a commit that fails.
 */
export async function closePlan(lane: Lane): Promise<RunEnd | undefined> {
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

    passed.broken ??= await tryFirstTests(lookAt(lane));
    const step = await nextFinalStep(lane, passed);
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
export async function confirmClosed(lane: Lane): Promise<RunEnd | undefined> {
  const { verdict, checks } = await verifyPlan(lane);
  if (isAccepted(verdict)) {
    const { notChecked, ...end } = await endOf(lane, checks, 'The plan was closed already', 'No check ran');
    return end;
  }
  if (lane.job.settings.repair) return undefined;
  const failures = listSome(refusalsIn(verdict).map(({ message }) => message.replace(/\.$/, '')));
  const remedy = 'Fix that, or run again with --repair to have the agent do it.';
  return { outcome: 'failed', message: `The plan is closed, but it no longer verifies: ${failures}.`, remedy };
}

async function verifyPlan(lane: Lane): Promise<Verification> {
  const look = lookAt(lane);
  const { base } = lane.copy;
  const verdict = await judge(look, { base, tree: base, files: [] }, { claimed: false, committed: true });
  return { verdict, checks: look.record.checks, base };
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

async function close(lane: Lane, { verdict, checks }: Verification): Promise<RunEnd | undefined> {
  const { session, job, copy } = lane;
  const { notChecked, ...end } = await endOf(lane, checks, job.mode.finished, 'It is unverified: no check ran');
  const { iteration } = copy.store.state.progress;
  const closed = await lane.lander.landClosing({
    verdict,
    occasion: { kind: 'close', iteration, what: 'closed the plan', phase: planAssignment(lane, '').ref },
    entry: () => ({
      kind: 'close',
      verified: end.verified,
      notChecked: notChecked && session.redactor.text(notChecked),
      at: session.timestamp(),
      knownFailures: excusedAmong(checks).map(session.redactor.text),
      flaky: [...session.flaky].map(session.redactor.text),
    }),
    judgeAgain: async () => (await verifyPlan(lane)).verdict,
  });
  return closed && isFinished(copy.store.state.plan) ? end : undefined;
}

/** How a run ends whose plan is done. Passing checks do not verify a plan that reaches tests which none of them runs. */
async function endOf(lane: Lane, checks: CheckResult[], opening: string, ifNoneRan: string): Promise<Done> {
  if (checks.length === 0) return { outcome: 'done', message: `${opening}. ${ifNoneRan}.`, verified: false };
  const { survey } = lane.base;
  const { untested = [], excluded = [], endToEnd = [], unnamed = [] } = survey.choice ?? {};
  const leavesOut = [...untested, ...excluded, ...endToEnd, ...unnamed].length > 0;
  const { tests, leftOut } = leavesOut ? uncheckedIn(lane.cwd, survey, (await touchedByPlan(lane)).files) : {};
  const notChecked = [tests && `${tests} So the work is not verified.`, leftOut].filter(Boolean).join(' ') || undefined;
  const known = excusedAmong(checks);
  const passing = known.length === 0 ? ', and the checks pass' : `. ${knownFailuresText(known)}`;
  const message = `${opening}${passing}. ${notChecked ?? ''}`.trim();
  return { outcome: 'done', message, verified: !tests, notChecked, ...(tests && { remedy: UNCHECKED_REMEDY }) };
}

function excusedAmong(checks: readonly CheckResult[]): string[] {
  return checks.filter(({ excused }) => excused).map(({ name }) => name);
}

function reasonToPause(lane: Lane): string | undefined {
  const { count = 0 } = lane.copy.store.state.progress.rejections ?? {};
  if (count >= MOST_REJECTIONS) return `the final review: the architect withheld its approval ${count} times`;
  return reasonToGiveUp(lane, planAssignment(lane, 'Final review'));
}

/** The architect's review or the deslop pass, where the plan's work as it stands still lacks one. */
async function nextFinalStep(lane: Lane, { checks, broken = [] }: Verification): Promise<FinalStep | undefined> {
  const { job, copy } = lane;
  if (!job.roles.has('architect') && !job.roles.has('deslop')) return undefined;
  const change = await changeOfPlan(lane, await copy.change());
  const { plan, progress } = copy.store.state;
  const { tier = UNREVIEWED, deslopped } =
    progress.approval?.content === contentOf(plan, change) ? progress.approval : {};
  if (job.roles.has('architect') && tier === UNREVIEWED)
    return { name: 'architect', run: () => askArchitect(lane, change, checks, broken) };
  const isDue = job.roles.has('deslop') && !deslopped && change.files.some(({ after }) => after);
  return isDue ? { name: 'deslop', run: () => clearNoise(lane, change, tier) } : undefined;
}

function askArchitect(lane: Lane, change: Change, checks: CheckResult[], broken: Broken[]): Promise<IterationRecord> {
  const { session, job, copy } = lane;
  const { plan } = copy.store.state;
  const tier = signOffTier(lane, change);

  return recorded(lane, planAssignment(lane, 'Final review'), tier, async (iteration) => {
    const { record } = iteration;
    record.checks = checks;
    record.reasons = { architect: 'the plan as it stands has no approval' };
    const reason = "Tests from the plan's start fail on the final source, and no phase reported them.";
    if (broken.length > 0) iteration.testing.proof = { grade: 'changed-expectations', reason, broken };
    const answer = await consult(iteration, architect, change);
    if (answer.result === 'error') return { result: 'error' };
    record.refusals = objectionsOf(architect, answer);
    writeFeedback(job.folder, FINDINGS_KEY, session.redactor.data(record.refusals));
    if (answer.result !== 'approved') return { result: 'refused' };
    return { result: 'approved', approval: { content: contentOf(plan, change), tier: tier.tier, deslopped: false } };
  });
}

/** One pass over the files that the plan changed. Whatever goes wrong with it, the approved work stands. */
function clearNoise(lane: Lane, change: Change, approvedAt: string): Promise<IterationRecord> {
  const { copy } = lane;
  const { plan } = copy.store.state;
  const approval = { content: contentOf(plan, change), tier: approvedAt, deslopped: true };

  return recorded(lane, planAssignment(lane, 'Deslop'), DEFAULT_TIER, async (iteration) => {
    const { record } = iteration;
    record.reasons = { deslop: 'the plan has changed files' };
    // A pass that is cut short is not an attempt for a repair to pick up.
    await copy.begin(record.iteration, undefined);
    const { result, change: pass } = await consult(iteration, deslop, change);
    record.change = await summaryOf(iteration, pass);
    if (result === 'replied' && pass.files.length === 0) return { result: 'unchanged', approval };

    const verdict = result === 'replied' && (await judge(iteration, pass, { claimed: true }));
    if (verdict) record.refusals = refusalsIn(verdict);
    if (verdict && isAccepted(verdict)) {
      const content = contentOf(copy.store.state.plan, await changeOfPlan(lane, verdict.change));
      const ending = await land(iteration, verdict, { result: 'completed', approval: { ...approval, content } });
      if (ending.landed) return ending;
    }
    const ref = await copy.setAside('dropped deslop pass');
    note(iteration, `Dropped the deslop pass; the approved work stands.${ref ? ` The pass is kept as ${ref}.` : ''}`);
    return result === 'error' ? { result } : { result: 'dropped', approval };
  });
}
