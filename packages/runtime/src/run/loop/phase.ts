import { stopForDenial } from '../../checks/shell.js';
import type { Stop } from '../../events.js';
import { isBarring } from '../../judge/verification.js';
import { hasFallen } from '../../record/measures.js';
import { countError } from '../../session/tally.js';
import { oneLine } from '../../text/words.js';
import type { Lane } from '../../trees/lane.js';
import type { Assignment } from '../../work/assignment.js';
import { overBudget } from '../../work/budget.js';
import { quotedCommand } from '../../workspace/program.js';
import type { Job } from '../../workspace/job.js';
import { saveCheckpoint } from '../checkpoint.js';
import { Baseline, type Neighbours } from './baseline.js';
import { generate } from './generate.js';
import { iterate } from './iterate.js';
import { pauseOf, pausePlan } from './pause.js';
import { backOffMs, growthLimit, NO_STREAKS, phaseLimit, runLimit, streaksAfter } from './stop-rules.js';

/** With neither, the work is finished, or another lane has stopped the run. */
export interface PhaseEnd {
  stop?: Stop;
  /** Why the work was given up. */
  givenUp?: string;
}

/** A phase has a baseline. Work on the whole plan may bring its own preparation. */
type Way = { baseline?: Baseline; prepare?: typeof generate };

/** Iterates on a phase, after its own project's baseline and beside that of the dependents. */
export function workOnPhase(lane: Lane, current: () => Assignment, neighbours: Neighbours): Promise<PhaseEnd> {
  const baseline = new Baseline(lane, neighbours);
  return iterateOn(lane, current, { baseline }).finally(() => baseline.end());
}

/** Iterates on the whole plan, which needs no baseline and cannot be set aside. Returns why the run must stop. */
export async function workOnPlan(lane: Lane, current: () => Assignment, prepare = generate): Promise<Stop | undefined> {
  const { stop, givenUp } = await iterateOn(lane, current, { prepare });
  return givenUp === undefined ? stop : pausePlan(lane, givenUp);
}

/** Until the assignment is finished, or a limit is reached. The plan may be edited meanwhile. */
async function iterateOn(lane: Lane, current: () => Assignment, { baseline, prepare }: Way): Promise<PhaseEnd> {
  const { session, job, copy } = lane;
  const { tally } = session;
  let streaks = NO_STREAKS;
  const limit = (): Stop | undefined => runLimit(tally, job.settings, streaks);

  for (let first = true; !baseline?.neighbours.isOver(); first = false) {
    const stop = await beforeCall(lane, limit());
    if (stop) return { stop };
    const assignment = current();
    const { key, name } = assignment;
    const grown = growthLimit(copy.own.phasesAdded, copy.store.state.plan.phases.length);
    if (grown) return { stop: pausePlan(lane, `${name}: ${grown}`) };
    // One project's trouble is no reason to leave the others undone.
    const stopOrSetAside = (stop: Stop): PhaseEnd =>
      job.settings.keepGoing && assignment.project !== undefined
        ? { givenUp: `${name}: ${oneLine(stop.message, 600).replace(/\.$/, '')}` }
        : { stop };
    const unfit = first && (await baseline?.takeUp(assignment));
    if (unfit) return stopOrSetAside(unfit);
    if (baseline?.neighbours.isOver()) break;
    if (first) await copy.pickUp(key);
    // Another lane may have taken the last iteration meanwhile.
    const spent = limit();
    if (spent) return { stop: spent };
    copy.store.mark(key, 'doing');

    const history = assignment.history();
    const dependents = baseline?.ofDependents(assignment);
    const turn = await iterate(lane, assignment, { dependents, prepare });
    const { result, question, checks, refusals } = turn.record;
    const unfitLater = result === 'interrupted' && (await dependents);
    if (unfitLater) return stopOrSetAside(unfitLater);
    if (baseline && result === 'completed') tally.phasesFinished++;
    countError(tally, turn.record);
    streaks = hasFallen(history, turn.record) ? NO_STREAKS : streaksAfter(streaks, turn, job.settings);
    saveCheckpoint(lane);

    if (result === 'completed' || result === 'dropped') break;
    if (result === 'blocked')
      return stopOrSetAside(stopForDenial(checks.filter(isBarring)) ?? blockedBy(job, question));
    if (refusals.some(({ rule }) => rule === 'push')) return { givenUp: `${name}: the remote refuses its commit` };
    const givenUp = result === 'error' ? undefined : reasonToGiveUp(lane, assignment);
    if (givenUp) return { givenUp };
    const stall = streaks.deniedTools?.length ? undefined : limit();
    if (stall?.outcome === 'stalled') return stopOrSetAside(stall);
  }
  return {};
}

export function reasonToGiveUp({ job, copy }: Lane, { history, name }: Assignment): string | undefined {
  const limit = phaseLimit(history(), copy.store.state.failure?.consecutiveFailures ?? 0, job.settings);
  return limit && `${name}: ${limit}`;
}

/** A pause, or else the `limit` that was reached. Without either, it first makes the wait that the last call asks for. */
export async function beforeCall(lane: Lane, limit: Stop | undefined): Promise<Stop | undefined> {
  const { session, job, copy } = lane;
  const { errorsInARow, iterations } = session.tally;
  session.signal.throwIfAborted();
  const stop = pauseOf(lane) ?? limit ?? overBudget(lane);
  if (stop) return stop;
  if (errorsInARow > 0)
    await session.wait(backOffMs(errorsInARow), { reason: 'back-off', message: 'The agent failed.' });
  if (iterations > 0 && !session.signal.aborted) await session.wait(job.settings.iterationDelay);
  session.signal.throwIfAborted();
  (await copy.keepOwnFiles()).forEach(session.warn);
  return pauseOf(lane);
}

function blockedBy(job: Job, question: string | undefined): Stop {
  const remedy = `Give it what it needs, in the plan or with ${quotedCommand(job, 'note')}, then run again.`;
  return { outcome: 'blocked', message: `The agent is blocked: ${question}`, remedy };
}
