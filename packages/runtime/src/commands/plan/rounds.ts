import { join } from 'node:path';
import type { Stop } from '../../events.js';
import type { Answer } from '../../loop/call.js';
import type { Iteration, Lane, Loop } from '../../loop/context.js';
import { callConfined, objectionsOf } from '../../loop/crew.js';
import { Halt, stopFor } from '../../session/halt.js';
import { beforeIteration } from '../../loop/phase.js';
import { newRecord, refOf } from '../../loop/record.js';
import { callLimit } from '../../loop/stop-rules.js';
import { promptPlan } from '../../plan/draft.js';
import { plannerPrompt, planReviewPrompt, type Assignment } from '../../roles/prompts/planner.js';
import { replaceFile } from '../../text/files.js';
import { readDrafts, type Draft } from './drafts.js';
import type { Homes } from './homes.js';

/** What the planner's calls have bought, however they ended. */
export interface Drafting {
  /** The last set in which every plan could be read, and why the architect did not approve it. */
  readable?: { drafts: Draft[]; objection?: string };
  /** The last message, where no set could be read, and why not. */
  unreadable?: { text: string; faults: string };
  /** A copy of the last message, which outlives a kill. */
  copy?: string;
  /** What ended the rounds early. */
  stop?: Stop;
}

/** The planner drafts and the architect reviews, until it approves or the rounds are spent. */
export async function draftInRounds(
  loop: Loop,
  lane: Lane,
  { assignment, homes, rounds }: { assignment: Assignment; homes: Homes; rounds: number },
): Promise<Drafting> {
  const drafting: Drafting = {};
  let earlier: { draft: string; objection: string } | undefined;
  try {
    for (let round = 1; round <= rounds; round++) {
      const it = roundOf(loop, lane, round);
      loop.emit({ type: 'notice', level: 'info', message: `Round ${round} of at most ${rounds}.` });
      const { message, blocked } = await ask(it, 'planner', plannerPrompt(assignment, earlier));
      const text = loop.redactor.text(message);
      const { drafts, faults } = readDrafts(text, homes);
      if (text.trim() !== '')
        replaceFile((drafting.copy = join(loop.folder.transcripts, `${round}-draft-${loop.runId}.md`)), text);
      if (faults.length === 0) drafting.readable = { drafts };
      if (blocked !== undefined) throw new Halt(blockedBy(blocked));

      if (faults.length > 0) {
        if (text.trim() !== '') drafting.unreadable = { text, faults: faults.join(' ') };
        loop.emit({ type: 'notice', level: 'warn', message: `The draft cannot be used. ${faults.join(' ')}` });
        earlier = { draft: text, objection: faults.join('\n\n') };
        continue;
      }

      const [objection] = objectionsOf('architect', await ask(it, 'architect', planReviewPrompt(assignment, drafts)));
      if (!objection) break;
      earlier = { draft: text, objection: loop.redactor.text(objection.detail ?? objection.message) };
      drafting.readable = { drafts, objection: earlier.objection };
    }
  } catch (error) {
    drafting.stop = stopFor(loop.signal.aborted ? loop.signal.reason : error);
    if (!drafting.stop) throw error;
  }
  return drafting;
}

/** One call, repeated while the agent fails and the limits allow. Whatever it writes is undone. */
async function ask(it: Iteration, role: 'planner' | 'architect', prompt: string): Promise<Answer> {
  const { loop, lane } = it;
  for (;;) {
    const stop = await beforeIteration(loop, lane, callLimit);
    const remedy = `What it printed is in ${loop.folder.transcripts}.`;
    if (stop) throw new Halt(stop.outcome === 'agent-error' ? { ...stop, remedy } : stop);
    const answer = await callConfined(it, role, prompt, await lane.site.work());
    loop.tally.errorsInARow = answer.result === 'error' ? loop.tally.errorsInARow + 1 : 0;
    if (answer.result !== 'error') return answer;
  }
}

function roundOf(loop: Loop, lane: Lane, round: number): Iteration {
  const plan = promptPlan('Draft the plan');
  const [phase] = plan.phases;
  if (!phase) throw new Error('A plan has a phase');
  const tier = { tier: 'thorough', tierReason: 'every phase rests on the plan' } as const;
  return { loop, lane, phase, record: newRecord(loop, round, refOf(phase, plan), tier) };
}

function blockedBy(reason: string): Stop {
  return {
    outcome: 'blocked',
    message: `The planner is blocked: ${reason}`,
    remedy: 'Answer that in the goal, and plan again.',
  };
}
