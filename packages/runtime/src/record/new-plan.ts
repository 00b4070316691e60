import { followPhases } from '../plan/follow.js';
import { isFinished, type Plan } from '../plan/plan.js';
import { digest } from './local/folders.js';
import type { Progress } from './progress.generated.js';

/**
 * Whether a plan was written over the one that `progress` tells of. One that keeps a ticked phase of the old, or all
 * of its phases, is the old one edited. Two plans may well share a phase such as "Update the docs".
 */
export function isNewPlan(progress: Progress, plan: Plan): boolean {
  if (progress.phases.length === 0 || isFinished(plan)) return false;
  const wasClosed = progress.closing?.done ?? progress.verification_passed;
  const hasNewGoal = progress.context !== undefined && progress.context.goal !== goalDigestOf(plan);
  if (!wasClosed && !hasNewGoal) return false;

  const earlier = followPhases(progress.phases, plan.phases);
  if (plan.phases.some(({ done }, at) => done && earlier[at])) return false;
  const titles = new Set(plan.phases.map(({ title }) => title));
  const kept = progress.phases.filter(({ title }) => titles.has(title));
  if (wasClosed) return kept.length < progress.phases.length;
  // An open plan is often reworded, so nothing of it may be left. Ids such as US-001 are in every plan.
  return kept.length === 0 && plan.phases.every(({ key }, at) => !earlier[at] || earlier[at].key === key);
}

export function goalDigestOf({ title, goal }: Plan): string {
  return digest(`${title}\n${goal}`);
}
