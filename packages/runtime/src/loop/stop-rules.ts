import { totalTokens, type Outcome, type Stop } from '../events.js';
import type { Settings } from '../options/options.generated.js';
import type { PhaseHistory } from '../state/progress.generated.js';
import { count, listSome } from '../text/words.js';
import type { Counters } from '../session/tally.js';

export type Limits = Pick<
  Settings,
  | 'maxIterations'
  | 'maxCost'
  | 'maxTokens'
  | 'stopOnNoChanges'
  | 'stopOnError'
  | 'stallAfter'
  | 'maxFailures'
  | 'maxPhaseIterations'
  | 'keepGoing'
>;

const RUN_AGAIN = 'Run again to go on.';

/** Why no further iteration may start. It is asked only while work remains, so finishing on the last one is success. */
export function runLimit(counters: Counters, limits: Limits): Stop | undefined {
  const { errorsInARow, unchangedInARow, sameReplyInARow, iterations, deniedTools } = counters;
  if (reached(errorsInARow, limits.stopOnError)) {
    const message = `The agent failed ${count(errorsInARow, 'time')} in a row.`;
    return { outcome: 'agent-error', message, remedy: '"ralph log" shows what it printed. Run again when it works.' };
  }
  const remedy = '"ralph log" shows what the agent did. Make the phase smaller or clearer, then run again.';
  if (reached(unchangedInARow, limits.stopOnNoChanges)) {
    const message = `${count(unchangedInARow, 'iteration')} in a row changed nothing.`;
    if (!deniedTools?.length) return { outcome: 'stalled', message, remedy };
    return {
      outcome: 'stalled',
      message: `${message} The agent was denied ${listSome(deniedTools)}.`,
      remedy: "Allow that in the agent's permission settings, or with --agent-arg, then run again.",
    };
  }
  if (reached(sameReplyInARow, limits.stallAfter)) {
    return { outcome: 'stalled', message: `The agent gave the same reply ${sameReplyInARow} times in a row.`, remedy };
  }
  if (reached(iterations, limits.maxIterations)) {
    return {
      outcome: 'max-iterations',
      message: `Reached the limit of ${count(iterations, 'iteration')}.`,
      remedy: RUN_AGAIN,
    };
  }
  return budgetLimit(counters, limits);
}

/** The same before a call that is no iteration, such as the architect's. `maxIterations` bounds only its retries. */
export function callLimit(counters: Counters, limits: Limits): Stop | undefined {
  return runLimit({ ...counters, iterations: counters.errorsInARow, unchangedInARow: 0, sameReplyInARow: 0 }, limits);
}

export function budgetLimit({ usage }: Counters, { maxCost, maxTokens }: Limits): Stop | undefined {
  const cost = usage?.costUsd ?? 0;
  if (reached(cost, maxCost)) {
    return { outcome: 'budget', message: `Spent $${cost.toFixed(2)} of a budget of $${maxCost}.`, remedy: RUN_AGAIN };
  }
  if (!reached(totalTokens(usage), maxTokens)) return undefined;
  return {
    outcome: 'budget',
    message: `Used ${totalTokens(usage)} tokens of a budget of ${maxTokens}.`,
    remedy: RUN_AGAIN,
  };
}

/** Resuming a run that a limit stopped is running again: unless that limit was raised, it counts afresh. */
export function renewed(
  counters: Counters,
  stoppedAs: Outcome | undefined,
  limits: Limits & Pick<Settings, 'maxPhases'>,
): Partial<Counters> {
  if (stoppedAs !== 'max-iterations' && stoppedAs !== 'budget' && stoppedAs !== 'max-phases') return {};
  return {
    ...(reached(counters.iterations, limits.maxIterations) && { iterations: 0 }),
    ...(reached(counters.phasesFinished, limits.maxPhases) && { phasesFinished: 0 }),
    ...(budgetLimit(counters, limits) && { usage: undefined }),
  };
}

/** Why the loop gives a phase up. These counts are stored, so they hold across runs. */
export function phaseLimit(
  history: Pick<PhaseHistory, 'refused' | 'tries'> | undefined,
  consecutiveFailures: number,
  limits: Limits,
): string | undefined {
  // A phase that was set aside must not use up the chances of the next one.
  const failures = limits.keepGoing ? (history?.refused ?? 0) : consecutiveFailures;
  if (reached(failures, limits.maxFailures))
    return `${count(failures, 'attempt')} in a row ${failures === 1 ? 'was' : 'were'} refused`;
  const tries = history?.tries ?? 0;
  return reached(tries, limits.maxPhaseIterations)
    ? `it is not finished after ${count(tries, 'iteration')}`
    : undefined;
}

/** An agent that adds phases as fast as it finishes them would never be done. A plan may double, or gain ten. */
export function growthLimit(added: number, total: number): string | undefined {
  return added > Math.max(10, total - added) ? `${count(added, 'phase')} were added to it during the run` : undefined;
}

/** 2, 4, 8 … seconds, and at most five minutes. */
export function backOffMs(errorsInARow: number): number {
  return Math.min(1000 * 2 ** errorsInARow, 300_000);
}

const RATE_LIMIT = { marginMs: 30_000, unknownMs: 300_000, mostMs: 6 * 3_600_000 };

/** How long to wait for a rate limit, or undefined where that would pass the run's six hours of waiting. */
export function rateLimitWaitMs(resetsAt: Date | undefined, now: number, waitedMs: number): number | undefined {
  const reset = resetsAt?.getTime() ?? NaN;
  const ms = Number.isNaN(reset) ? RATE_LIMIT.unknownMs : Math.max(0, reset - now) + RATE_LIMIT.marginMs;
  return waitedMs + ms > RATE_LIMIT.mostMs ? undefined : ms;
}

/** A limit of 0 is off. */
export function reached(value: number, limit: number): boolean {
  return limit > 0 && value >= limit;
}
