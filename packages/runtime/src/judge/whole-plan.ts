import type { Phase } from '../plan/plan.js';
import { touchedByPlan } from '../trees/history.js';
import type { VerifyRequest } from '../checks/verifier.js';
import type { Iteration } from '../work/iteration.js';

/** The phases whose `verify` and `files` must still hold. A later phase may have undone what they showed. */
export function phasesAnsweredFor({ lane, assignment }: Iteration): Phase[] {
  return assignment.forWholePlan ? lane.copy.store.state.plan.phases.filter(({ done }) => done) : [];
}

/** What work on the whole plan must pass: the closing, a repair and the deslop pass. */
export async function wholePlanRequest(
  iteration: Iteration,
): Promise<Required<Pick<VerifyRequest, 'files' | 'commands' | 'everyProject' | 'fresh' | 'closing'>>> {
  const { session, job, lane } = iteration;
  const { fresh } = job.settings;
  // Outside Nx every check runs anyway.
  const { files, isPartial } = lane.base.survey.graph
    ? await touchedByPlan(lane)
    : { files: [...session.touched], isPartial: false };
  const commands = phasesAnsweredFor(iteration).flatMap(({ verify }) => verify);
  return { files, commands, everyProject: fresh || isPartial, fresh, closing: true };
}
