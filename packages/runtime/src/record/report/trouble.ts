import type { IterationReport, PlanReport } from './data.js';

const FAILED: readonly IterationReport['result'][] = ['refused', 'error', 'blocked', 'unchanged'];
const ACCEPTED: readonly IterationReport['result'][] = ['completed', 'progress', 'approved'];

/** The latest failure that still stands: its phase is open, and no work on that phase was accepted since. */
export function standingFailure({
  phases,
  iterations,
}: Pick<PlanReport, 'phases' | 'iterations'>): IterationReport | undefined {
  const open = new Set<number | undefined>(phases.filter(({ done }) => !done).map(({ position }) => position));
  for (const each of iterations.toReversed()) {
    if (!open.has(each.position)) continue;
    if (FAILED.includes(each.result)) return each;
    if (ACCEPTED.includes(each.result)) open.delete(each.position);
  }
  return undefined;
}

export function whyRefused(iteration: IterationReport | undefined): string | undefined {
  return iteration?.refusals.map(({ message }) => message).join(' ') || undefined;
}
