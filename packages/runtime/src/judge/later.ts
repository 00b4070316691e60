import type { CheckResult } from '../events.js';
import type { Iteration } from '../work/iteration.js';

/**
 * Whether a check that was red before the work began is for a later phase to fix: that of the check's own project,
 * or the next migration. Holding this phase to it would stop the plan before it reaches the one that can.
 */
export function isLeftToLater(
  { lane, assignment }: Pick<Iteration, 'lane' | 'assignment'>,
  check: CheckResult,
): boolean {
  const { forWholePlan, project, migration, ref } = assignment;
  if (forWholePlan || check.project === undefined) return false;
  const isForeign = project !== undefined && check.project !== project;
  return lane.copy.store.state.plan.phases.some(
    (phase) =>
      !phase.done &&
      !phase.optional &&
      phase.key !== ref.key &&
      ((isForeign && phase.project === check.project) || (migration !== undefined && phase.migration !== undefined)),
  );
}
