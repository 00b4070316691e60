import type { IterationRecord, Stop } from '../../events.js';
import { judge } from '../../judge/judge.js';
import { isBarring } from '../../judge/verification.js';
import type { Change } from '../../git/change.js';
import { callRole, consult, type Answer } from '../../roles/call.js';
import { coder, coderPromptFor } from '../../roles/coder.js';
import { isDue, rolesOn } from '../../roles/roles.js';
import { phaseTier } from '../../roles/tiers.js';
import { historyOf } from '../../record/progress.js';
import { clip, clipMiddle, oneLine } from '../../text/words.js';
import type { Lane } from '../../trees/lane.js';
import { isAccepted, refusalsIn } from '../../trees/verdict.js';
import { stopForDenial } from '../../checks/denied.js';
import type { Assignment } from '../../work/assignment.js';
import { collectChange, isAsInherited, note, type Iteration } from '../../work/iteration.js';
import { generate } from './generate.js';
import { signOffOn } from './final-review.js';
import { keepClaim, keptClaim } from './kept-claim.js';
import { land, landFailing } from './land.js';
import { recorded, summaryOf, wantsAgent, type Ending } from './record.js';
import type { Turn } from './stop-rules.js';

/**
 * One pass over one assignment: the agent writes, Ralph judges, and accepted work lands.
 * The `baseline` may still be running. Where it stops the run, that is `unfit`, and the work is kept unjudged.
 * `prepare` does what needs no agent, and tells whether that can stand for a claim.
 */
export async function iterate(
  lane: Lane,
  assignment: Assignment,
  { baseline, prepare = generate }: { baseline?: Promise<Stop | undefined>; prepare?: typeof generate },
): Promise<Turn & { record: IterationRecord; unfit?: Stop }> {
  const refused = historyOf(lane.copy.store.state.progress, assignment.ref.key)?.refused ?? 0;
  const turn: Turn = { changed: false };
  lane.session.tally.iterations++;
  let unfit: Stop | undefined;
  const submit: typeof decide = async (iteration, change, terms) => {
    unfit = await baseline?.catch((error: unknown) => {
      if (terms.claimed) keepClaim(iteration);
      throw error;
    });
    if (!unfit) return decide(iteration, change, terms);
    if (terms.claimed) keepClaim(iteration);
    return { result: 'interrupted', carried: terms.carried };
  };

  const record = await recorded(lane, assignment, phaseTier(assignment, refused), async (iteration) => {
    const { check } = iteration;
    if (check)
      iteration.check = async () => {
        const stop = await baseline;
        return stop ? { passed: false, text: `The run will stop after this call. ${stop.message}` } : check();
      };
    const { measured } = lane.base;
    if (measured && measured.command === assignment.measure) iteration.record.measure = { before: measured.value };
    if ((await prepare(iteration)) && !iteration.userNotes.areWaiting()) {
      turn.changed = true;
      return submit(iteration, await collectChange(iteration), { claimed: true, carried: '' });
    }
    const kept = keptClaim(iteration);
    if (kept) {
      turn.changed = true;
      iteration.record.summary = kept.summary;
      iteration.testing.named = kept.tests;
      lane.session.say('info', 'The coder has claimed this work already, so it goes straight to be judged.');
      const carried = carriedOf({ ...kept, message: kept.summary ?? '' }, iteration);
      return submit(iteration, await collectChange(iteration), { claimed: true, carried });
    }

    await gatherAdvice(iteration);
    const answer = await code(iteration);
    const change = await collectChange(iteration);
    iteration.record.change = await summaryOf(iteration, change);
    turn.changed = !isAsInherited(iteration, change);
    if (answer.result === 'error') return { result: 'error' };

    Object.assign(turn, { reply: answer.message, deniedTools: answer.deniedTools });
    const carried = carriedOf(answer, iteration);
    if (answer.blocked !== undefined) return { result: 'blocked', carried };
    if (!answer.claimed && lane.copy.repo && change.files.length === 0) return { result: 'unchanged', carried };
    return submit(iteration, change, { claimed: answer.claimed, carried });
  });
  return { ...turn, record, unfit };
}

/** Refused work stays in the tree, and the reasons go into the next prompt. */
async function decide(
  iteration: Iteration,
  change: Change,
  { claimed, carried }: { claimed: boolean; carried: string },
): Promise<Ending> {
  const { job, record } = iteration;
  const verdict = await judge(iteration, change, { claimed }).catch((error: unknown) => {
    if (claimed && wantsAgent(error)) keepClaim(iteration);
    throw error;
  });
  record.change = await summaryOf(iteration, verdict.change);
  record.refusals = refusalsIn(verdict);
  if (isAccepted(verdict) && !claimed) return land(iteration, verdict, { result: 'progress', carried });
  if (isAccepted(verdict)) {
    if (!iteration.userNotes.areWaiting())
      return land(iteration, verdict, {
        result: 'completed',
        carried,
        approval: await signOffOn(iteration, verdict.change),
      });
    note(iteration, 'A note has come that no role has seen, so the coder gets it before the phase lands.');
    return { result: 'interrupted', carried };
  }
  if (record.refusals.length === 0) {
    if (claimed) keepClaim(iteration);
    return { result: 'error', carried };
  }
  if (stopForDenial(record.checks.filter(isBarring))) return { result: 'blocked', carried };
  const landsAnyway = job.settings.autoCommitOnFailure && change.files.length > 0;
  return (landsAnyway && (await landFailing(iteration, verdict, carried))) || { result: 'refused', carried };
}

async function gatherAdvice(iteration: Iteration): Promise<void> {
  for (const role of rolesOn('before-coder', iteration)) {
    if (!isDue(role, iteration)) continue;
    const { message } = await consult(iteration, role, await iteration.lane.copy.change());
    iteration.advice.push({ from: role.name, text: clip(message.trim(), 4000) });
  }
}

async function code(iteration: Iteration): Promise<Answer> {
  const { session, record } = iteration;
  const answer = await callRole(iteration, coder, await coderPromptFor(iteration));
  if (answer.result === 'error') return answer;

  record.question = answer.blocked;
  if (answer.blocked !== undefined) note(iteration, `The agent is blocked: ${answer.blocked}`);
  record.subject = answer.subject && oneLine(session.redactor.text(answer.subject));
  record.summary = answer.summary && clipMiddle(session.redactor.text(answer.summary), 20_000);
  return answer;
}

/** What the next prompt holds of a reply. */
function carriedOf(
  { summary = '', message }: Pick<Answer, 'summary' | 'message'>,
  { session, job: { settings } }: Iteration,
): string {
  const text = session.redactor.text({ off: '', summary, verbatim: message }[settings.carryContext]);
  return clip(text.trim(), settings.carryContextMaxRunes || Infinity);
}
