import type { CheckResult, Usage } from '../events.js';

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
