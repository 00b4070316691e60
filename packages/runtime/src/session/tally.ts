import type { CheckResult, IterationRecord, Usage } from '../events.js';

/** What a run has done so far, in all of its lanes. A checkpoint saves it. */
export interface Counters {
  /** Those that count against `maxIterations`: the architect's and deslop's don't. */
  iterations: number;
  /** The number of the latest iteration, across runs. */
  lastNumber: number;
  phasesFinished: number;
  unchangedInARow: number;
  errorsInARow: number;
  sameReplyInARow: number;
  /** A digest of the coder's last reply. */
  lastReply?: string;
  /** What the next prompt holds of that reply. */
  carried?: string;
  /** The tools that the coder was refused in its last call. */
  deniedTools?: string[];
  rateLimitWaitMs: number;
  usage?: Usage;
}

export interface Tally extends Counters {
  /** The files of all the work that has landed, from the workspace root. */
  readonly touched: Set<string>;
  /** The results of the latest verification. */
  lastChecks?: CheckResult[];
}

export function newTally(saved?: Partial<Counters>): Tally {
  return {
    iterations: 0,
    lastNumber: 0,
    phasesFinished: 0,
    rateLimitWaitMs: 0,
    ...saved,
    // Whoever resumes a run wants it to try again.
    unchangedInARow: 0,
    errorsInARow: 0,
    sameReplyInARow: 0,
    touched: new Set(),
  };
}

/** `changed`: the agent left the tree other than it found it. */
export function countIteration(
  tally: Counters,
  settings: { maxFailures: number },
  { result, phase, refusals }: IterationRecord,
  changed: boolean,
): void {
  tally.errorsInARow = result === 'error' ? tally.errorsInARow + 1 : 0;
  if (result === 'error') return;
  // A coder that stands by its work against the reviewer is for `maxFailures` to end.
  const disputed = settings.maxFailures > 0 && refusals.some(({ rule }) => rule === 'reviewer');
  tally.unchangedInARow = changed || disputed || result === 'completed' ? 0 : tally.unchangedInARow + 1;
  if (result !== 'completed') return;
  tally.sameReplyInARow = 0;
  if (phase.position > 0) tally.phasesFinished++;
}
