import { join } from 'node:path';
import { UsageError } from '../../errors.js';
import type { Role, RunResult, Stop } from '../../events.js';
import { readOptions } from '../../options/given.js';
import type { Options } from '../../options/options.generated.js';
import { resolveOptions } from '../../options/resolve.js';
import { plannerPrompt, type Assignment } from '../../roles/prompts/planner.js';
import { NESTED } from '../../session/locks.js';
import type { Given } from '../../workspace/job.js';
import type { RunRequest } from '../../session/request.js';
import { inSession, type Known } from '../../run/run.js';
import type { Session } from '../../session/session.js';
import type { Setup } from '../../workspace/job.js';
import { lookAround, startLoop } from '../../run/start.js';
import { count } from '../../text/words.js';
import { deliver } from './deliver.js';
import { homesIn, isTaken, type Homes } from './homes.js';
import { draftInRounds } from './rounds.js';

export interface PlanRequest extends Omit<RunRequest, 'prompt' | 'target' | 'resumeFrom' | 'checks'> {
  goal: string;
  /** How many drafts the planner may make, from 1 to 10. Default: 3. */
  rounds?: number | string;
}

const ROUNDS = { usual: 3, most: 10 };
/** Planning borrows the tree as a prompt does, and neither checks nor commits. A second role has its writes tracked. */
const BORROWED: Options = { autoCommit: false, verify: false, roles: ['architect'] };

/** Has an agent draft the plans for a goal, and leaves them uncommitted. Only a bug in Ralph rejects. */
export function plan(request: PlanRequest): Promise<RunResult> {
  return inSession(request, async (session, known) => ({
    ...(await conduct(session, request, known)),
    verified: false,
    attempts: [],
  }));
}

async function conduct(session: Session, asked: PlanRequest, known: Known): Promise<Stop & { next?: string }> {
  const { channel, env } = session;
  const { goal, terminal } = asked;
  const options = { ...asked.options, ...BORROWED };
  const request: RunRequest = { ...asked, prompt: goal, options };
  Object.assign(known, readOptions({ options, cwd: asked.cwd, env }));
  const rounds = roundsOf(asked);
  if (goal.trim() === '') throw new UsageError('The goal is empty.', 'Say what is to be achieved.');
  if (env.RALPH_ROLE && !known.settings.dryRun) throw NESTED;

  const given: Given = { mode: 'prompt', options, cwd: known.cwd, env, target: 'ralph', needsGraph: true };
  const setup = await lookAround(session, given, request, known.settings.dryRun);
  const { settings, place } = setup;
  await channel.open({ settings, cwd: place.cwd, env, terminal });
  const homes = homesIn(place, asked.options?.plan);
  const assignment = assignmentOf(setup, homes, goal);
  if (settings.dryRun) {
    const calls = `2 for a round (planner, architect), and at most ${count(rounds, 'round')}.`;
    channel.emit({ type: 'dry_run', text: `Agent calls: ${calls}\n\nPrompt:\n\n${plannerPrompt(assignment)}` });
    return { outcome: 'dry-run', message: 'No agent was called, and nothing was written.' };
  }

  // The rounds bound the work, so the time limit that a prompt has by default does not apply.
  session.limitTo(resolveOptions(place.layers, 'plan').settings.timeout);
  const roles = new Set<Role>(['planner', 'architect']);
  const loop = await startLoop(session, { ...setup, roles }, { given, request, tally: known.tally, save() {} });
  const lane = await loop.openLane();
  channel.say('info', "This tree is Ralph's until the plan is written: an edit is taken for the agent's, and undone.");
  const drafting = await draftInRounds(loop, lane, { assignment, homes, rounds }).finally(() => lane.close());
  return deliver(place, drafting, homes.only);
}

function roundsOf({ rounds = ROUNDS.usual }: PlanRequest): number {
  const number = Number(rounds);
  if (Number.isInteger(number) && number >= 1 && number <= ROUNDS.most) return number;
  throw new UsageError(`--rounds cannot be "${rounds}".`, `Give a whole number from 1 to ${ROUNDS.most}.`);
}

function assignmentOf({ place, stack, constraints }: Setup, { only }: Homes, goal: string): Assignment {
  const { graph, workspace, project: own } = place;
  const projects = [...(graph?.values() ?? [])]
    .map((project) => ({ ...project, hasPlan: isTaken(join(workspace, project.root, 'PRD.md')) }))
    .sort((a, b) => Number(b.name === own?.name) - Number(a.name === own?.name) || a.root.localeCompare(b.root));
  return {
    goal,
    stack,
    projects,
    only: only && (own ? `the project ${own.name}` : 'the whole workspace'),
    constraints: constraints && JSON.stringify(constraints),
  };
}
