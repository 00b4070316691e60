import type { CheckResult, IterationRecord } from '../../events.js';
import { judge } from '../../judge/judge.js';
import type { Change } from '../../git/change.js';
import type { Plan } from '../../plan/plan.js';
import type { Broken } from '../../proof.js';
import { architect } from '../../roles/architect.js';
import { consult, objectionsOf } from '../../roles/call.js';
import { deslop } from '../../roles/deslop.js';
import { signOffTier } from '../../roles/tiers.js';
import { writeFeedback } from '../../record/local/feedback.js';
import { digest } from '../../record/local/folders.js';
import { changeOfPlan } from '../../trees/history.js';
import type { Lane } from '../../trees/lane.js';
import { isAccepted, refusalsIn } from '../../trees/verdict.js';
import { FINDINGS_KEY, planAssignment } from '../../work/whole-plan.js';
import { DEFAULT_TIER, note, type Iteration } from '../../work/iteration.js';
import { land } from './land.js';
import { recorded, summaryOf, type Ending } from './record.js';

/** The tier of an approval that no architect gave, which records only the deslop pass. */
const UNREVIEWED = 'none';

/** The architect's review or the deslop pass, where the plan's work as it stands still lacks one. */
export async function nextFinalStep(
  lane: Lane,
  checks: CheckResult[],
  broken: Broken[],
): Promise<{ name: string; run(): Promise<IterationRecord> } | undefined> {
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

/** The approval of the whole plan, where the reviewer of its one phase has given that too. */
export async function signOffOn({ lane, signOff, record }: Iteration, change: Change): Promise<Ending['approval']> {
  if (!signOff) return undefined;
  record.reasons = { ...record.reasons, architect: 'the reviewer signs off a plan of one phase' };
  const content = contentOf(lane.copy.store.state.plan, await changeOfPlan(lane, change));
  return { content, tier: signOff, deslopped: false };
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

/** What an approval covers: the plan's words, and the content of the files that it changed. No rebase alters that. */
function contentOf({ goal, phases, checklist }: Plan, change: Change): string {
  const words = phases.map(({ title, description, criteria }) => [title, description, criteria]);
  return digest(JSON.stringify([goal, words, checklist, change.files.map(({ path, after }) => [path, after])]));
}
