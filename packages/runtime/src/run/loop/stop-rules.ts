import type { IterationRecord, Outcome, Stop } from '../../events.js';
import type { Settings } from '../../options/options.generated.js';
import { digest } from '../../record/local/folders.js';
import type { PhaseHistory } from '../../record/progress.generated.js';
import { budgetLimit, reached, RUN_AGAIN, type Tally } from '../../session/tally.js';
import { count, listSome } from '../../text/words.js';

/** What the coder did in one iteration. */
export interface Turn {
  record: IterationRecord;
  /** It left the tree other than it found it. */
  changed: boolean;
  reply?: string;
  deniedTools?: string[];
}

/** The signs that work on one phase is getting nowhere. They start afresh with each phase and each run. */
interface Streaks {
  unchangedInARow: number;
  sameReplyInARow: number;
  /** A digest of the coder's last reply. */
  lastReply?: string;
  /** The tools that the coder was refused in its last call. */
  deniedTools?: string[];
}

export const NO_STREAKS: Streaks = { unchangedInARow: 0, sameReplyInARow: 0 };

/** Counts an iteration that did not finish its phase. */
export function streaksAfter(before: Streaks, turn: Turn, limits: Settings): Streaks {
  const { record, changed, reply, deniedTools } = turn;
  if (record.result === 'error') return before;
  // A coder that stands by its work against the reviewer is for `maxFailures` to end.
  const disputed = limits.maxFailures > 0 && record.refusals.some(({ rule }) => rule === 'reviewer');
  const lastReply = reply === undefined ? undefined : digest(reply.trim());
  return {
    unchangedInARow: changed || disputed ? 0 : before.unchangedInARow + 1,
    sameReplyInARow: lastReply !== undefined && lastReply === before.lastReply ? before.sameReplyInARow + 1 : 1,
    lastReply,
    deniedTools,
  };
}

/** Why no further iteration may start. It is asked only while work remains, so finishing on the last one is success. */
export function runLimit(tally: Tally, limits: Settings, streaks = NO_STREAKS): Stop | undefined {
  const { errorsInARow, iterations } = tally;
  const { unchangedInARow, sameReplyInARow, deniedTools } = streaks;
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
    const message = `Reached the limit of ${count(iterations, 'iteration')}.`;
    return { outcome: 'max-iterations', message, remedy: RUN_AGAIN };
  }
  return budgetLimit(tally, limits);
}

/** The same before a call that is no iteration, such as the architect's. `maxIterations` bounds only its retries. */
export function callLimit(tally: Tally, limits: Settings): Stop | undefined {
  return runLimit({ ...tally, iterations: tally.errorsInARow }, limits);
}

/** A repair that changes nothing is accepted where the checks pass on it. That they then fail again means that they are flaky. */
export function repairLimit(emptyInARow: number, failure: string | undefined, limits: Settings): Stop | undefined {
  if (!reached(emptyInARow, Math.min(limits.stopOnNoChanges, 2))) return undefined;
  const message = `The final verification both passes and fails on the same files, so ${count(emptyInARow, 'repair')} changed nothing.`;
  const remedy = 'Fix the flaky check, or excuse it with --known-failing. Then run again.';
  return { outcome: 'stalled', message: `${message} ${failure ?? ''}`.trim(), remedy };
}

/** Resuming a run that a limit stopped is running again: unless that limit was raised, it counts afresh. */
export function renewed(tally: Tally, stoppedAs: Outcome | undefined, limits: Settings): Tally {
  if (stoppedAs !== 'max-iterations' && stoppedAs !== 'budget' && stoppedAs !== 'max-phases') return tally;
  return {
    ...tally,
    ...(reached(tally.iterations, limits.maxIterations) && { iterations: 0 }),
    ...(reached(tally.phasesFinished, limits.maxPhases) && { phasesFinished: 0 }),
    ...(budgetLimit(tally, limits) && { usage: undefined, usageByAgent: undefined }),
  };
}

/** Why the loop gives a phase up. These counts are stored, so they hold across runs. */
export function phaseLimit(history: PhaseHistory | undefined, inARow: number, limits: Settings): string | undefined {
  // A phase that was set aside must not use up the chances of the next one.
  const failures = limits.keepGoing ? (history?.refused ?? 0) : inARow;
  if (reached(failures, limits.maxFailures))
    return `${count(failures, 'attempt')} in a row ${failures === 1 ? 'was' : 'were'} refused`;
  const tries = history?.tries ?? 0;
  if (!reached(tries, limits.maxPhaseIterations)) return undefined;
  return `it is not finished after ${count(tries, 'iteration')}`;
}

/** An agent that adds phases as fast as it finishes them would never be done. A plan may double, or gain ten. */
export function growthLimit(added: number, total: number): string | undefined {
  return added > Math.max(10, total - added) ? `${count(added, 'phase')} were added to it during the run` : undefined;
}

/** 2, 4, 8 … seconds, and at most five minutes. */
export function backOffMs(errorsInARow: number): number {
  return Math.min(1000 * 2 ** errorsInARow, 300_000);
}
