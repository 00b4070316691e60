import { followPhases } from '../plan/follow.js';
import { isFinished } from '../plan/order.js';
import type { Plan } from '../plan/plan.js';
import type { Progress } from './progress.generated.js';

/**
 * Whether a plan was written over the closed one that `progress` tells of. A plan that keeps a ticked phase of the
 * old, or all of its phases, is the old one reopened. Two plans may well share a phase such as "Update the docs".
 */
export function isNewPlan(progress: Progress, plan: Plan): boolean {
  const wasClosed = progress.closing?.done ?? progress.verification_passed;
  if (!wasClosed || progress.phases.length === 0 || isFinished(plan)) return false;
  const earlier = followPhases(progress.phases, plan.phases);
  if (plan.phases.some(({ done }, at) => done && earlier[at])) return false;
  const titles = new Set(plan.phases.map(({ title }) => title));
  return !progress.phases.every(({ title }) => titles.has(title));
}
