import { join } from 'node:path';
import { Halt, RalphError } from '../../errors.js';
import type { Stop } from '../../events.js';
import type { Plan } from '../../plan/plan.js';
import { tryPlan } from '../../plan/read.js';
import { beforeCall } from '../../run/loop/phase.js';
import { callLimit } from '../../run/loop/stop-rules.js';
import { architect } from '../../roles/architect.js';
import { consult, objectionsOf, type Answer } from '../../roles/call.js';
import { planner, plannerPrompt, planReviewPrompt, type PlanningBrief } from '../../roles/planner.js';
import type { RoleDefinition } from '../../roles/role.js';
import { countError } from '../../session/tally.js';
import { replaceFile } from '../../text/files.js';
import { oneLine, plain } from '../../text/words.js';
import type { Lane } from '../../trees/lane.js';
import { phaseAssignment, unlistedPhase } from '../../work/assignment.js';
import { newIteration, type Iteration } from '../../work/iteration.js';
import type { Home, Homes } from './homes.js';

/** What the planner's calls have bought, however they ended. */
export interface Drafting {
  /** The last set in which every plan could be read, and why the architect did not approve it. */
  drafts?: Draft[];
  objection?: string;
  /** The last message, where no set could be read, and why not. */
  unreadable?: { text: string; faults: string };
  /** A copy of the last message, which outlives a kill. */
  copy?: string;
  stop?: Stop;
}

export interface Draft extends Home {
  text: string;
  plan: Plan;
}

/** The tags stand at the start of a line, so that a plan may speak of them. */
const BLOCK = /^[ \t]*<plan(?:\s+project\s*=\s*["']?([^"'>\n]*?)["']?)?\s*>([^]*?)(<\/plan>[ \t]*$|(?![^]))/gim;
const WRAPPED = /^(`{3,})(?:md|markdown)?[ \t]*\n([^]*?)\n\1[ \t]*$/m;

/** The planner drafts and the architect reviews, until it approves or the rounds are spent. */
export async function draftInRounds(lane: Lane, brief: PlanningBrief, homes: Homes, rounds: number): Promise<Drafting> {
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
      if (faults.length === 0) Object.assign(drafting, { drafts, objection: undefined });
      const remedy = 'Answer that in the goal, and plan again.';
      if (blocked !== undefined)
        throw new Halt({ outcome: 'blocked', message: `The planner is blocked: ${blocked}`, remedy });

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
      drafting.objection = earlier.objection;
    }
  } catch (error) {
    const stop = session.stopFor(error);
    if (!stop) throw error;
    // Unlike a run, planning does not go on where it stopped.
    drafting.stop = ['failed', 'agent-error', 'blocked'].includes(stop.outcome) ? stop : { ...stop, remedy: undefined };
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
  return newIteration(lane, phaseAssignment(lane, unlistedPhase('Draft the plan')), number, tier);
}

/** The plans in a planner's message, each read as a run would read it. The faults are for the planner to fix. */
export function readDrafts(message: string, homes: Homes): { drafts: Draft[]; faults: string[] } {
  const text = plain(message);
  const blocks = [...text.matchAll(BLOCK)].map(([, name, body = '', end]) => ({ name, body, closed: end !== '' }));
  const drafts: Draft[] = [];
  const faults: string[] = [];

  for (const { name, body, closed } of blocks.length > 0 ? blocks : [{ name: undefined, body: text, closed: true }]) {
    const home = homes.of(name || undefined);
    const label = oneLine(name ?? '');
    const draft = home && closed ? draftOf(home, body) : `The plan for ${home?.path} is cut off: it has no </plan>.`;
    if (!home) faults.push(homes.only ? `No plan is wanted for "${label}".` : `There is no project "${label}".`);
    else if (closed && drafts.some(({ file }) => file === home.file))
      faults.push(`There is more than one plan for ${home.path}.`);
    else if (typeof draft === 'string') faults.push(draft);
    else drafts.push(draft);
  }
  return { drafts: drafts.sort((a, b) => a.rank - b.rank), faults };
}

/** Returns the fault, where there is one. */
function draftOf(home: Home, body: string): Draft | string {
  // Models like to put a document in a code fence. A plan that only holds one has boxes outside it.
  const inner = /\[ \]/.test(body.replace(WRAPPED, '')) ? body : (WRAPPED.exec(body)?.[2] ?? body);
  const text = `${inner.trim()}\n`;
  const plan = tryPlan(Buffer.from(text), home.path);
  if (plan instanceof RalphError) return `${plan.message.replace(/\.?$/, '.')} ${plan.remedy}`;
  const ticked = plan.phases.find(({ done }) => done);
  if (ticked) return `${home.path}:${ticked.line}: this phase is ticked, and no work has been done.`;
  if (plan.phases.every(({ optional }) => optional)) return `${home.path}: every phase is optional.`;
  return { ...home, text, plan };
}
