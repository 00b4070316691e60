import type { Stop } from '../../events.js';
import { isBarring } from '../../judge/verification.js';
import { countError } from '../../session/tally.js';
import { hasFallen } from '../../record/measures.js';
import { historyOf } from '../../record/progress.js';
import { oneLine } from '../../text/words.js';
import type { Lane } from '../../trees/lane.js';
import { stopForDenial } from '../../checks/denied.js';
import type { Assignment } from '../../work/assignment.js';
import { overBudget } from '../../work/budget.js';
import { quotedCommand } from '../../workspace/aim.js';
import type { Job } from '../../workspace/job.js';
import { checkDependents, takeUp, type Beside } from './baseline.js';
import { saveCheckpoint } from './checkpoint.js';
import { generate } from './generate.js';
import { iterate } from './iterate.js';
import { NO_NEIGHBOURS, type Neighbours } from './neighbours.js';
import { pauseOf, pausePlan } from './pause.js';
import { backOffMs, growthLimit, NO_STREAKS, phaseLimit, runLimit, streaksAfter } from './stop-rules.js';

/** `yielded`: another lane has stopped the run. */
export type PhaseEnd =
  { end: 'finished' | 'yielded' } | { end: 'given up'; reason: string } | { end: 'stopped'; stop: Stop };

/** Iterates on one assignment until it is finished, or a limit is reached. The plan may be edited meanwhile. */
export async function workOn(
  lane: Lane,
  current: () => Assignment,
  neighbours = NO_NEIGHBOURS,
  prepare = generate,
): Promise<PhaseEnd> {
  let beside: Beside | undefined;
  const baseline = (): Beside['stop'] => (beside ??= checkDependents(lane, current(), neighbours)).stop;
  const turn = (assignment: Assignment): ReturnType<typeof iterate> => iterate(lane, assignment, baseline(), prepare);
  return iterateOn(lane, current, neighbours, turn).finally(() => beside?.end());
}

async function iterateOn(
  lane: Lane,
  current: () => Assignment,
  neighbours: Neighbours,
  takeTurn: (assignment: Assignment) => ReturnType<typeof iterate>,
): Promise<PhaseEnd> {
  const { session, job, copy } = lane;
  const { tally } = session;
  let streaks = NO_STREAKS;
  const limit = (): Stop | undefined => runLimit(tally, job.settings, streaks);

  for (let first = true; !neighbours.isOver(); first = false) {
    const stop = await beforeCall(lane, limit());
    if (stop) return { end: 'stopped', stop };
    const assignment = current();
    const grown = growthLimit(copy.own.phasesAdded, copy.store.state.plan.phases.length);
    if (grown) return { end: 'stopped', stop: pausePlan(lane, `${assignment.name}: ${grown}`) };
    // One project's trouble is no reason to leave the others undone.
    const stopOrSetAside = (stop: Stop): PhaseEnd =>
      job.settings.keepGoing && assignment.project !== undefined
        ? { end: 'given up', reason: `${assignment.name}: ${oneLine(stop.message, 600).replace(/\.$/, '')}` }
        : { end: 'stopped', stop };
    const unfit = first && !assignment.forWholePlan && (await takeUp(lane, assignment, neighbours));
    if (unfit) return stopOrSetAside(unfit);
    if (neighbours.isOver()) break;
    if (first) await copy.pickUp(assignment.ref.key);
    // Another lane may have taken the last iteration meanwhile.
    const spent = limit();
    if (spent) return { end: 'stopped', stop: spent };
    copy.store.mark(assignment.ref.key, 'doing');

    const history = historyOf(copy.store.state.progress, assignment.ref.key);
    const turn = await takeTurn(assignment);
    if (turn.unfit) return stopOrSetAside(turn.unfit);
    const { result, question } = turn.record;
    countError(tally, turn.record);
    if (result === 'completed' && !assignment.forWholePlan) tally.phasesFinished++;
    streaks = hasFallen(history, turn.record) ? NO_STREAKS : streaksAfter(streaks, turn, job.settings);
    saveCheckpoint(lane);

    if (result === 'completed' || result === 'dropped') return { end: 'finished' };
    if (result === 'blocked')
      return stopOrSetAside(stopForDenial(turn.record.checks.filter(isBarring)) ?? blockedBy(job, question));
    if (turn.record.refusals.some(({ rule }) => rule === 'push'))
      return { end: 'given up', reason: `${assignment.name}: the remote refuses its commit` };
    const reason = result === 'error' ? undefined : reasonToGiveUp(lane, assignment);
    if (reason) return { end: 'given up', reason };
    const stall = streaks.deniedTools?.length ? undefined : limit();
    if (stall?.outcome === 'stalled') return stopOrSetAside(stall);
  }
  return { end: 'yielded' };
}

export function reasonToGiveUp({ job, copy }: Lane, { ref, name }: Assignment): string | undefined {
  const { progress, failure } = copy.store.state;
  const limit = phaseLimit(historyOf(progress, ref.key), failure?.consecutiveFailures ?? 0, job.settings);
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
  return {
    outcome: 'blocked',
    message: `The agent is blocked: ${question}`,
    remedy: `Give it what it needs, in the plan or with ${quotedCommand(job, 'note')}, then run again.`,
  };
}
