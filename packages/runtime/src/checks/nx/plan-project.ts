/**
 * Nx runs only the targets of projects, so inference makes one for each plan that lies outside them. It holds no file,
 * and the runtime leaves it out of its graph. Every Nx command loads this file, so it imports nothing.
 */

/** The key in such a project's `metadata` that holds its plan, from the workspace root. */
export const PLAN_KEY = 'ralphPlan';

/** `campaigns/strict.md` is run as `plan-campaigns-strict:ralph`. */
export function planProjectName(plan: string): string {
  const words = plan.replace(/\.\w+$/, '').match(/[\p{L}\p{N}]+/gu) ?? [];
  return ['plan', ...words].join('-').toLowerCase();
}
