import { totalTokens, type Stop, type Usage } from '../events.js';
import type { Settings } from '../options/options.generated.js';

/** What a run has spent so far, in all of its lanes. A checkpoint saves it. */
export interface Tally {
  /** Those that count against `maxIterations`: the architect's and deslop's don't. */
  iterations: number;
  /** The number of the latest iteration, across runs. */
  lastNumber: number;
  phasesFinished: number;
  errorsInARow: number;
  rateLimitWaitMs: number;
  usage?: Usage;
  usageByAgent?: Record<string, Usage>;
}

export const RUN_AGAIN = 'Run again to go on.';

/** Errors are not taken over from `saved`: whoever resumes a run wants it to try again. */
export function newTally(saved: Partial<Tally> = {}): Tally {
  const { iterations = 0, lastNumber = 0, phasesFinished = 0, rateLimitWaitMs = 0, usage, usageByAgent } = saved;
  return { iterations, lastNumber, phasesFinished, errorsInARow: 0, rateLimitWaitMs, usage, usageByAgent };
}

export function countError(tally: Tally, { result }: { result: string }): void {
  tally.errorsInARow = result === 'error' ? tally.errorsInARow + 1 : 0;
}

export function budgetLimit({ usage }: Tally, { maxCost, maxTokens }: Settings): Stop | undefined {
  const excess = excessOf(usage, maxCost, maxTokens, 'budget');
  return excess ? { outcome: 'budget', message: `${excess}.`, remedy: RUN_AGAIN } : undefined;
}

/** How far the spending has come, where it has reached either limit. */
export function excessOf(usage: Usage | undefined, dollars: number, tokens: number, name: string): string | false {
  const [cost, used] = [usage?.costUsd ?? 0, totalTokens(usage)];
  if (reached(cost, dollars)) return `Spent $${cost.toFixed(2)} of a ${name} of $${dollars}`;
  return reached(used, tokens) && `Used ${used} tokens of a ${name} of ${tokens}`;
}

/** A limit of 0 is off. */
export function reached(value: number, limit: number): boolean {
  return limit > 0 && value >= limit;
}
