import { join } from 'node:path';
import type { Stop } from '../../events.js';
import { beforeCall } from '../../run/loop/phase.js';
import { callLimit } from '../../run/loop/stop-rules.js';
import { architect } from '../../roles/architect.js';
import { consult, objectionsOf, type Answer } from '../../roles/call.js';
import { planner, plannerPrompt, planReviewPrompt, type PlanningBrief } from '../../roles/planner.js';
import type { RoleDefinition } from '../../roles/role.js';
import { Halt } from '../../errors.js';
import { countError } from '../../session/tally.js';
import { replaceFile } from '../../text/files.js';
import type { Lane } from '../../trees/lane.js';
import { phaseAssignment, unlistedPhase } from '../../work/assignment.js';
import { newIteration, type Iteration } from '../../work/iteration.js';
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
  lane: Lane,
  { brief, homes, rounds }: { brief: PlanningBrief; homes: Homes; rounds: number },
): Promise<Drafting> {
  const { session, job } = lane;
  const drafting: Drafting = {};
  let earlier: { draft: string; objection: string } | undefined;
  try {
    for (let round = 1; round <= rounds; round++) {
      const iteration = roundOf(lane, round);
      session.say('info', `Round ${round} of at most ${rounds}.`);
      const { message, blocked } = await ask(iteration, planner(plannerPrompt(brief, earlier)));
      const text = session.redactor.text(message);
      const { drafts, faults } = readDrafts(text, homes);
      if (text.trim() !== '')
        replaceFile((drafting.copy = join(job.folder.transcripts, `${round}-draft-${session.runId}.md`)), text);
      if (faults.length === 0) drafting.readable = { drafts };
      if (blocked !== undefined) throw new Halt(blockedBy(blocked));

      if (faults.length > 0) {
        if (text.trim() !== '') drafting.unreadable = { text, faults: faults.join(' ') };
        session.say('warn', `The draft cannot be used. ${faults.join(' ')}`);
        earlier = { draft: text, objection: faults.join('\n\n') };
        continue;
      }

      const reader = { ...architect, prompt: async () => planReviewPrompt(brief, drafts) };
      const [objection] = objectionsOf(reader, await ask(iteration, reader));
      if (!objection) break;
      earlier = { draft: text, objection: session.redactor.text(objection.detail ?? objection.message) };
      drafting.readable = { drafts, objection: earlier.objection };
    }
  } catch (error) {
    drafting.stop = session.stopFor(error);
    if (!drafting.stop) throw error;
  }
  return drafting;
}

/** One call, repeated while the agent fails and the limits allow. Whatever it writes is undone. */
async function ask(iteration: Iteration, role: RoleDefinition): Promise<Answer> {
  const { session, job, lane } = iteration;
  for (;;) {
    const stop = await beforeCall(lane, callLimit(session.tally, job.settings));
    const remedy = `What it printed is in ${job.folder.transcripts}.`;
    if (stop) throw new Halt(stop.outcome === 'agent-error' ? { ...stop, remedy } : stop);
    const answer = await consult(iteration, role, await lane.copy.change());
    countError(session.tally, answer);
    if (answer.result !== 'error') return answer;
  }
}

function roundOf(lane: Lane, number: number): Iteration {
  const tier = { tier: 'thorough', tierReason: 'every phase rests on the plan' } as const;
  return newIteration(lane, phaseAssignment(lane, unlistedPhase('Draft the plan')), { number, tier });
}

function blockedBy(reason: string): Stop {
  return {
    outcome: 'blocked',
    message: `The planner is blocked: ${reason}`,
    remedy: 'Answer that in the goal, and plan again.',
  };
}
