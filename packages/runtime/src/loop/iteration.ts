import type { IterationRecord } from '../events.js';
import type { Change } from '../git/change.js';
import type { Phase } from '../plan/plan.js';
import { coderPrompt } from '../roles/prompts/coder.js';
import { phaseTier } from '../roles/tiers.js';
import { readNotes } from '../state/local/inbox.js';
import { digest } from '../state/local/folders.js';
import { historyOf } from '../state/progress.js';
import { clip } from '../text/words.js';
import { accept } from './accept.js';
import { coderBriefingOf } from './briefing.js';
import { callRole, note, type Answer } from './call.js';
import type { Iteration, Lane, Loop } from './context.js';
import { addTests, consultOracle } from './crew.js';
import { judge } from './judge.js';
import { recorded, summaryOf, type Ending } from './record.js';
import { takeChange } from './take.js';
import { countIteration } from '../session/tally.js';

/** One pass over one phase: the agent writes, Ralph judges, and accepted work lands. */
export async function iterate(loop: Loop, lane: Lane, phase: Phase): Promise<IterationRecord> {
  const refused = historyOf(lane.site.store.state.progress, phase.key)?.refused ?? 0;
  const before = fingerprint(lane.attempt);
  const repair = phase.position === 0;
  let changed = false;
  loop.tally.iterations++;

  const record = await recorded({ loop, lane, phase, tier: phaseTier(phase, refused) }, async (it): Promise<Ending> => {
    // The writing roles, each with a fresh context.
    const answer = await code(it);
    let change: Change | undefined = await takeChange(it);
    changed = fingerprint(change) !== before;
    it.record.change = summaryOf(change);
    if (answer.result === 'error') return { result: 'error' };
    if (answer.blocked !== undefined) return { result: 'blocked' };

    const { claimed } = answer;
    if (!claimed && change.files.length === 0 && lane.site.checkout) return { result: 'unchanged' };
    if (claimed && !repair && loop.roles.has('tester')) change = await addTests(it, change);
    if (!change) return { result: 'error' };

    // The guard, then the checks and the reviewer. A repair's reader is the architect.
    const standard = { claimed, reviewed: claimed && !repair && loop.roles.has('reviewer'), repair };
    const judgement = await judge(it, change, standard);
    it.record.change = summaryOf(judgement.change);
    it.record.refusals = judgement.refusals;
    if (judgement.undecided) return { result: 'error' };

    // The decision. Refused work stays in the tree, and the reasons go into the next prompt.
    const { refusals } = judgement;
    if (refusals.length === 0) return accept(it, judgement, standard, { result: claimed ? 'completed' : 'progress' });
    const committable = loop.settings.autoCommitOnFailure && refusals.every(({ rule }) => rule === 'checks');
    return committable && change.files.length > 0
      ? accept(it, judgement, standard, { result: 'refused' })
      : { result: 'refused' };
  });

  countIteration(loop.tally, loop.settings, record, changed);
  loop.save();
  return record;
}

async function code(it: Iteration): Promise<Answer> {
  const { loop, record } = it;
  const { settings, tally } = loop;
  const advice = await consultOracle(it);
  const notes = readNotes(loop.folder);
  const answer = await callRole(it, 'coder', coderPrompt({ ...coderBriefingOf(it), advice, notes: notes.texts }));
  if (answer.result === 'error') return answer;

  notes.consume();
  if (answer.blocked !== undefined) note(it, `The agent is blocked: ${answer.blocked}`);
  record.summary = answer.summary && clip(loop.redactor.text(answer.summary), 1000);
  const carried = loop.redactor.text(
    { off: '', summary: answer.summary ?? '', verbatim: answer.message }[settings.carryContext],
  );
  tally.carried = clip(carried.trim(), settings.carryContextMaxRunes || Infinity);
  const reply = digest(answer.message.trim());
  tally.sameReplyInARow = reply === tally.lastReply ? tally.sameReplyInARow + 1 : 1;
  tally.lastReply = reply;
  return answer;
}

function fingerprint(change: Change | undefined): string {
  return (change?.files ?? []).map(({ path, after }) => `${path} ${after}`).join('\n');
}
