import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listSome } from '../text/words.js';
import type { Iteration } from '../work/iteration.js';
import { PASSED, type Gate, type Submission } from './gate.js';
import { reviewersOf } from './review.js';

/** What bars a claim before any check is spent on it. */
export const claim: Gate = {
  name: 'claim',
  isFree: () => true,
  async judge(iteration, submission) {
    if (!submission.claimed) return PASSED;
    const files = missingFiles(iteration);
    if (files.length > 0) {
      const message = `The phase requires ${listSome(files)}, which must exist.`;
      return { refusals: [{ rule: 'files', message, files }] };
    }
    const { lane, assignment } = iteration;
    if (!needsChange(iteration, submission) || (await lane.copy.hasWorkOn(assignment.ref.key, submission.change)))
      return PASSED;
    return {
      refusals: [{ rule: 'no-change', message: 'The phase was claimed, but no file has changed since it began.' }],
    };
  },
};

function missingFiles({ job, lane, assignment }: Iteration): string[] {
  const home = lane.base.survey.graph?.get(job.project?.name ?? '')?.root ?? '.';
  return assignment.files.filter((file) => ![file, join(home, file)].some((path) => existsSync(join(lane.cwd, path))));
}

/** Not where something else can confirm that the code is right as it stands. The closing looks at a repair again. */
function needsChange(iteration: Iteration, submission: Submission): boolean {
  const { job, assignment } = iteration;
  const isConfirmable =
    assignment.forWholePlan ||
    (assignment.verify.length > 0 && job.settings.verify) ||
    reviewersOf(iteration, submission).length > 0;
  return job.mode.demandsChange && !submission.moved && !isConfirmable;
}
