import { join } from 'node:path';
import { UsageError } from '../../errors.js';
import type { Role, RunResult } from '../../events.js';
import type { Options } from '../../options/options.generated.js';
import { resolveOptions } from '../../options/resolve.js';
import { plannerPrompt, type PlanningBrief } from '../../roles/planner.js';
import { announce, chooseAgents } from '../../run/agents.js';
import { dryRunOf } from '../../run/dry-run.js';
import { flagsToCarry } from '../../run/next.js';
import { openJob, requestOf } from '../../run/read.js';
import { inSession, takeTurn } from '../../run/session.js';
import type { RunRequest } from '../../session/request.js';
import type { Session } from '../../session/session.js';
import { count } from '../../text/words.js';
import { openCopy } from '../../trees/open.js';
import type { Job } from '../../workspace/job.js';
import { commandLine } from '../../workspace/program.js';
import { deliver } from './deliver.js';
import { homesIn, isTaken, type Homes } from './homes.js';
import { draftInRounds } from './rounds.js';

export interface PlanRequest extends Omit<RunRequest, 'prompt' | 'target' | 'resumeFrom' | 'checks'> {
  goal: string;
  /** How many drafts the planner may make, from 1 to 10. Default: 3. */
  rounds?: number | string;
}

const ROUNDS = { usual: 3, most: 10 };
/** Planning is read as a prompt is, and neither checks nor commits. */
const BORROWED: Options = { autoCommit: false, verify: false, roles: ['architect'] };

/** Has an agent draft the plans for a goal, and leaves them uncommitted. Only a bug in Ralph rejects. */
export function plan(request: PlanRequest): Promise<RunResult> {
  return inSession(request, async (session) => {
    const { goal } = request;
    const wanted = requestOf(session, { ...request, prompt: goal, options: { ...request.options, ...BORROWED } });
    const rounds = roundsOf(request);
    if (goal.trim() === '') throw new UsageError('The goal is empty.', 'Say what is to be achieved.');

    const found = await openJob(session, { ...wanted, needsGraph: true });
    // The rounds bound the work, so the time limit that a prompt has by default does not apply.
    session.limitTo(resolveOptions(found.layers, 'plan').settings.timeout);
    const job = { ...found, roles: new Set<Role>(['planner', 'architect']) };
    const homes = homesIn(job, request.options?.plan);
    const brief = briefOf(job, homes, goal);
    if (job.settings.dryRun) {
      const calls = `2 for a round (planner, architect), and at most ${count(rounds, 'round')}.`;
      return dryRunOf(session, `Agent calls: ${calls}\n\nPrompt:\n\n${plannerPrompt(brief)}`);
    }

    await takeTurn(session, job);
    chooseAgents(session, job);
    announce(session, job);
    const lane = await openCopy(session, job);
    const drafting = await draftInRounds(lane, { brief, homes, rounds }).finally(() => lane.close());
    return deliver(job, drafting, homes.only, (aims) => runsOf(session, job, request, aims));
  });
}

/** They carry the options that the user gave, and none that planning borrowed. */
function runsOf(session: Session, { layers, workspace }: Job, request: PlanRequest, aims: string[][]): string {
  const own = layers.map((layer) => (layer.source === 'flag' ? { ...layer, values: { ...request.options } } : layer));
  const flags = flagsToCarry(session, resolveOptions(own, 'plan'));
  return aims
    .map((aim) => commandLine({ from: request.cwd, cwd: workspace.cwd }, 'run', ...aim, ...flags))
    .join(' && ');
}

function roundsOf({ rounds = ROUNDS.usual }: PlanRequest): number {
  const number = Number(rounds);
  if (Number.isInteger(number) && number >= 1 && number <= ROUNDS.most) return number;
  throw new UsageError(`--rounds cannot be "${rounds}".`, `Give a whole number from 1 to ${ROUNDS.most}.`);
}

function briefOf({ graph, home, project: own, stack, constraints }: Job, { only }: Homes, goal: string): PlanningBrief {
  const projects = [...(graph?.values() ?? [])]
    .map((project) => ({ ...project, hasPlan: isTaken(join(home, project.root, 'PRD.md')) }))
    .sort((a, b) => Number(b.name === own?.name) - Number(a.name === own?.name) || a.root.localeCompare(b.root));
  return {
    goal,
    stack,
    projects,
    only: only && (own ? `the project ${own.name}` : 'the whole workspace'),
    constraints: constraints && JSON.stringify(constraints),
  };
}
