import type { IterationRecord } from '../events.js';
import type { Plan } from '../plan/plan.js';
import type { PhaseHistory, Progress } from './progress.generated.js';
import { hasLanded } from './model.js';

type Measured = Pick<IterationRecord, 'measure' | 'result'>;

/**
 * Whether an iteration brought its phase nearer to 0, which is progress for the stop rules. Refused work must beat
 * all earlier attempts, so that a number that swings up and down cannot keep a loop alive.
 */
export function hasFallen(history: PhaseHistory | undefined, { measure, result }: Measured): boolean {
  if (measure?.after === undefined || measure.after >= measure.before) return false;
  return result === 'progress' || (result === 'refused' && measure.after < (history?.measure?.lowest ?? Infinity));
}

export function measureAfter(history: PhaseHistory | undefined, record: Measured): PhaseHistory['measure'] {
  const known = history?.measure;
  if (!record.measure) return known;
  const { before, after = before } = record.measure;
  const first = known?.first || before;
  if (hasLanded(record)) return { first, now: after };
  // Another machine has finished the phase meanwhile.
  if (history?.done) return known;
  return { first, now: before, lowest: hasFallen(history, record) ? after : known?.lowest };
}

/** Whether the phase's own work, with this iteration's, took its measure from above 0 to 0. */
export function reachedZero(history: PhaseHistory | undefined, { measure }: Pick<Measured, 'measure'>): boolean {
  const wasAbove = history?.progressed === true && (history.measure?.first ?? 0) > 0;
  return measure?.after === 0 && (measure.before > 0 || wasAbove);
}

/** The measures that have been seen above 0. Any other may print 0 because of a mistyped path, and so proves nothing. */
export function provenMeasures({ plan, progress }: { plan: Plan; progress: Progress }): Set<string> {
  const above = new Set(progress.phases.flatMap(({ key, measure }) => (measure?.first ? key : [])));
  return new Set(plan.phases.flatMap(({ key, measure }) => (above.has(key) && measure) || []));
}
