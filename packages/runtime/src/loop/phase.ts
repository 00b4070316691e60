import type { IterationRecord, Stop } from '../events.js';
import { unparkAttempt } from '../git/attempts.js';
import { phaseName } from '../land/messages.js';
import type { Phase } from '../plan/plan.js';
import { historyOf } from '../state/progress.js';
import type { Lane, Loop } from './context.js';
import { iterate } from './iteration.js';
import { refOf } from './record.js';
import { pausePlan } from './stop.js';
import { backOffMs, growthLimit, phaseLimit, runLimit } from './stop-rules.js';
import { keepOwnFiles } from './take.js';
import { wait } from './wait.js';

/** `yielded`: another lane has stopped the run. */
export type PhaseEnd =
  { end: 'finished' | 'yielded' } | { end: 'given up'; reason: string } | { end: 'stopped'; stop: Stop };

/** Iterates on one phase until it is finished, or a limit is reached. */
export async function workOn(loop: Loop, lane: Lane, phase: Phase, isOver = (): boolean => false): Promise<PhaseEnd> {
  for (let first = true; !isOver(); first = false) {
    const stop = await beforeIteration(loop, lane);
    if (stop) return { end: 'stopped', stop };
    const grown = growthLimit(lane.site.phasesAdded, lane.site.store.state.plan.phases.length);
    if (grown) return { end: 'stopped', stop: pausePlan(loop, lane, `${nameOf(lane, phase)}: ${grown}`) };
    if (first) await pickUpAttempt(loop, lane, phase);
    // Another lane may have taken the last iteration meanwhile.
    const spent = runLimit(loop.tally, loop.settings);
    if (spent) return { end: 'stopped', stop: spent };
    lane.site.store.mark(phase.key, 'doing');

    // Phases that were added above this one have moved it.
    const current = lane.site.store.state.plan.phases.find(({ key }) => key === phase.key) ?? phase;
    const record = await iterate(loop, lane, current);
    if (record.result === 'completed' || record.result === 'dropped') return { end: 'finished' };
    if (record.result === 'blocked') return { end: 'stopped', stop: blocked(record) };
    const reason = record.result === 'error' ? undefined : reasonToGiveUp(loop, lane, current);
    if (reason) return { end: 'given up', reason };
  }
  return { end: 'yielded' };
}

export function reasonToGiveUp(loop: Loop, lane: Lane, phase: Phase): string | undefined {
  const { progress, failure } = lane.site.store.state;
  const limit = phaseLimit(historyOf(progress, phase.key), failure?.consecutiveFailures ?? 0, loop.settings);
  return limit && `${nameOf(lane, phase)}: ${limit}`;
}

function nameOf({ site }: Lane, phase: Phase): string {
  return phaseName(refOf(phase, site.store.state.plan));
}

/** Any reason not to start another iteration, after the wait that the last one calls for. */
export async function beforeIteration(loop: Loop, lane: Lane, limit = runLimit): Promise<Stop | undefined> {
  const { tally, settings } = loop;
  const stop = pauseStop(loop, lane) ?? limit(tally, settings);
  if (stop) return stop;
  if (tally.errorsInARow > 0) {
    await wait(loop, backOffMs(tally.errorsInARow), { reason: 'back-off', message: 'The agent failed.' });
  }
  if (tally.iterations > 0) await wait(loop, settings.iterationDelay);
  for (const message of await keepOwnFiles(lane.site)) loop.emit({ type: 'notice', level: 'warn', message });
  return pauseStop(loop, lane);
}

function pauseStop(loop: Loop, lane?: Lane): Stop | undefined {
  loop.signal.throwIfAborted();
  const { paused } = lane?.site.store.state.progress ?? {};
  const message = loop.pauseReason() ?? (paused && `The plan is paused at ${paused.reason}.`);
  return message === undefined ? undefined : { outcome: 'paused', message, remedy: '"ralph resume" lifts the pause.' };
}

async function pickUpAttempt({ emit }: Loop, lane: Lane, phase: Phase): Promise<void> {
  const { checkout, store } = lane.site;
  const ref = historyOf(store.state.progress, phase.key)?.attempt;
  if (ref === undefined || !checkout?.commits || lane.attempt?.files.length) return;
  if (await unparkAttempt(checkout.repo, ref, store.paths)) {
    emit({ type: 'notice', level: 'info', message: `Picked up the attempt ${ref}.` });
    lane.attempt = await lane.site.work();
  } else {
    // The tree was reset, with any state that no commit holds yet.
    store.restore();
    emit({
      type: 'notice',
      level: 'warn',
      message: `The attempt ${ref} no longer applies, so the phase starts afresh.`,
    });
  }
}

function blocked({ notes }: IterationRecord): Stop {
  const message = notes.find((note) => note.startsWith('The agent is blocked')) ?? 'The agent is blocked.';
  return {
    outcome: 'blocked',
    message,
    remedy: 'Give it what it needs, in the plan or with "ralph note", then run again.',
  };
}
