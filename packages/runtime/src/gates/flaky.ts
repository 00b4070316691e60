import { materialOf } from '../guard/material.js';
import { projectOf } from '../verify/nx/graph.js';
import type { Survey, VerifyRequest } from '../verify/verifier.js';
import type { Iteration } from '../work/iteration.js';

/** A flake blocks nothing, unless the change may have brought it in. A shell check may run the tests of any project. */
export function rerunsFor(
  { job, lane }: Iteration,
  { graph }: Survey,
  edited: readonly string[],
): VerifyRequest['reruns'] {
  const tests = edited.filter((path) => ['test', 'support', 'runner'].includes(materialOf(path) ?? ''));
  const stillRed = lane.base.red.length > 0 ? (lane.baseline ?? []) : [];
  return {
    times: job.settings.retryChecks,
    wasFailing: (check) => stillRed.some(({ name }) => name === check.name),
    mustBeSteady: ({ project }) => tests.some((path) => !graph || !project || projectOf(graph, path)?.name === project),
  };
}
