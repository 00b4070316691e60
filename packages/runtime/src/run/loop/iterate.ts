import { stopForDenial } from '../../checks/shell.js';
import type { Change } from '../../git/change.js';
import { judge } from '../../judge/judge.js';
import { isBarring } from '../../judge/verification.js';
import { digest } from '../../record/local/folders.js';
import { callRole, consult, type Answer } from '../../roles/call.js';
import { coder, coderPrompt } from '../../roles/coder.js';
import { oracle } from '../../roles/oracle.js';
import { isDue } from '../../roles/role.js';
import { phaseTier } from '../../roles/tiers.js';
import { clip, clipMiddle, oneLine } from '../../text/words.js';
import { hasWorkOn } from '../../trees/history.js';
import type { Lane } from '../../trees/lane.js';
import { isAccepted, refusalsIn } from '../../trees/verdict.js';
import type { Assignment } from '../../work/assignment.js';
import { collectChange, isAsInherited, note, type Iteration } from '../../work/iteration.js';
import { generate } from './generate.js';
import { despiteChecks, land, recorded, signOffOn, summaryOf, wantsAgent, type Ending } from './record.js';
import type { Turn } from './stop-rules.js';

/**
 * One pass over one assignment: the agent writes, Ralph judges, and accepted work lands.
 * `prepare` does what needs no agent, and tells whether that can stand for a claim.
 */
export async function iterate(
  lane: Lane,
  assignment: Assignment,
  { dependents, prepare = generate }: Pick<Iteration, 'dependents'> & { prepare?: typeof generate },
): Promise<Turn> {
  const refused = assignment.history()?.refused ?? 0;
  const turn: Omit<Turn, 'record'> = { changed: true };
  lane.session.tally.iterations++;

  const record = await recorded(lane, assignment, phaseTier(assignment, refused), async (iteration) => {
    iteration.dependents = dependents;
    const { measured } = lane.base;
    if (measured && measured.command === assignment.measure) iteration.record.measure = { before: measured.value };
    if ((await prepare(iteration)) && !iteration.userNotes.areWaiting())
      return decide(iteration, await collectChange(iteration), true, '');
    const kept = keptClaim(iteration);
    if (kept) {
      iteration.record.summary = kept.summary;
      iteration.testing.named = kept.tests;
      lane.session.say('info', 'The coder has claimed this work already, so it goes straight to be judged.');
      return decide(iteration, await collectChange(iteration), true, carriedOf(iteration, kept.summary));
    }

    if (isDue(oracle, iteration))
      iteration.advice = clip((await consult(iteration, oracle, await lane.copy.change())).message.trim(), 4000);
    const answer = await code(iteration);
    const change = await collectChange(iteration);
    iteration.record.change = await summaryOf(iteration, change);
    turn.changed = !isAsInherited(iteration, change);
    if (answer.result === 'error') return { result: 'error' };

    Object.assign(turn, { reply: answer.message, deniedTools: answer.deniedTools });
    const carried = carriedOf(iteration, answer.summary, answer.message);
    if (answer.blocked !== undefined) return { result: 'blocked', carried };
    if (!answer.claimed && lane.copy.repo && change.files.length === 0) return { result: 'unchanged', carried };
    return decide(iteration, change, answer.claimed, carried);
  });
  return { ...turn, record };
}

/** Refused work stays in the tree, and the reasons go into the next prompt. */
async function decide(iteration: Iteration, change: Change, claimed: boolean, carried: string): Promise<Ending> {
  const { job, lane, assignment, record } = iteration;
  // A claim outlasts a baseline that stops the run.
  if (claimed) keepClaim(iteration);
  if (await iteration.dependents) return { result: 'interrupted', carried };
  iteration.unjudged = undefined;
  const verdict = await judge(iteration, change, { claimed }).catch((error: unknown) => {
    if (claimed && wantsAgent(error)) keepClaim(iteration);
    throw error;
  });
  record.change = await summaryOf(iteration, verdict.change);
  record.refusals = refusalsIn(verdict);
  if (isAccepted(verdict) && !claimed) return land(iteration, verdict, { result: 'progress', carried });
  if (isAccepted(verdict)) {
    if (!iteration.userNotes.areWaiting()) {
      if (assignment.needsChange && !record.change && !(await hasWorkOn(lane, assignment.key, verdict.change)))
        note(iteration, 'The phase is accepted with no change to any file.');
      const approval = await signOffOn(iteration, verdict.change);
      return land(iteration, verdict, { result: 'completed', carried, approval });
    }
    note(iteration, 'A note has come that no role has seen, so the coder gets it before the phase lands.');
    return { result: 'interrupted', carried };
  }
  if (record.refusals.length === 0) {
    if (claimed) keepClaim(iteration);
    return { result: 'error', carried };
  }
  if (stopForDenial(record.checks.filter(isBarring))) return { result: 'blocked', carried };
  const ending = { result: 'refused', carried } as const;
  const tolerated = job.settings.autoCommitOnFailure && change.files.length > 0 && despiteChecks(verdict);
  return tolerated && isAccepted(tolerated) ? land(iteration, tolerated, ending) : ending;
}

async function code(iteration: Iteration): Promise<Answer> {
  const { session, record } = iteration;
  const answer = await callRole(iteration, coder, await coderPrompt(iteration));
  if (answer.result === 'error') return answer;

  record.question = answer.blocked;
  if (answer.blocked !== undefined) record.notes.push(`The agent is blocked: ${answer.blocked}`);
  record.subject = answer.subject && oneLine(session.redactor.text(answer.subject));
  record.summary = answer.summary && clipMiddle(session.redactor.text(answer.summary), 20_000);
  return answer;
}

/** What the next prompt holds of a reply. */
function carriedOf({ session, job: { settings } }: Iteration, summary = '', message = summary): string {
  const text = session.redactor.text({ off: '', summary, verbatim: message }[settings.carryContext]);
  return clip(text.trim(), settings.carryContextMaxRunes || Infinity);
}

/** Keeps a claim that could not be judged for want of an agent or a budget, so that the coder is not paid to repeat it. */
function keepClaim(iteration: Iteration): void {
  const { record, testing } = iteration;
  iteration.unjudged = { digest: claimDigest(iteration), summary: record.summary, tests: testing.named };
}

/** Such a claim, while the work and the task are as they were and the user has said nothing since. */
function keptClaim(iteration: Iteration): { summary?: string; tests?: string } | undefined {
  const { assignment, userNotes } = iteration;
  const claim = assignment.history()?.claim;
  return !userNotes.areWaiting() && claim?.digest === claimDigest(iteration) ? claim : undefined;
}

function claimDigest({ lane, assignment: { ref, description, criteria, steps } }: Iteration): string {
  const files = lane.copy.attempt.map(({ path, after }) => [path, after]);
  return digest(JSON.stringify([ref.title, description, criteria, steps, files]));
}
