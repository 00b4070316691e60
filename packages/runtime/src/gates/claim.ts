import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Refusal } from '../events.js';
import type { Phase } from '../plan/plan.js';
import { feedbackOf } from '../plan/origins.js';
import { listSome } from '../text/words.js';
import type { Iteration } from '../work/iteration.js';
import { PASSED, type Gate, type Submission } from './gate.js';
import { reviewersOf } from './review.js';
import { phasesAnsweredFor } from './whole-plan.js';

/** What bars a claim before any check is spent on it. */
export const claim: Gate = {
  name: 'claim',
  judgesCommits: true,
  isFree: () => true,
  async judge(iteration, submission) {
    const refusals = missingFiles(iteration, submission);
    if (refusals.length > 0 || !submission.claimed) return { refusals };
    const { lane, assignment } = iteration;
    if (!needsChange(iteration, submission) || (await lane.copy.hasWorkOn(assignment.ref.key, submission.change)))
      return PASSED;
    return {
      refusals: [{ rule: 'no-change', message: 'The phase was claimed, but no file has changed since it began.' }],
    };
  },
};

/** The files that the claimed phase requires or, for work on the whole plan, any phase that is done. */
function missingFiles(iteration: Iteration, { claimed, committed }: Submission): Refusal[] {
  const { job, lane, assignment } = iteration;
  const refusal = (who: string, { files: required, project }: Pick<Phase, 'files' | 'project'>): Refusal[] => {
    const roots = [project, job.project?.name].flatMap((name) => lane.base.survey.graph?.get(name ?? '')?.root ?? []);
    const files = required.filter((file) => !['.', ...roots].some((home) => existsSync(join(lane.cwd, home, file))));
    const message = `${who} requires ${listSome(files)}, which must exist.`;
    return files.length > 0 ? [{ rule: 'files', message, files }] : [];
  };
  const done = claimed || committed ? phasesAnsweredFor(iteration) : [];
  return [
    ...(claimed ? refusal('The phase', assignment) : []),
    ...done.flatMap((phase) => refusal(`Phase ${phase.position}`, phase)),
  ];
}

/** Not where something else can confirm that the code is right as it stands. The closing looks at a repair again. */
function needsChange(iteration: Iteration, submission: Submission): boolean {
  const { job, assignment } = iteration;
  const isConfirmable =
    assignment.forWholePlan ||
    assignment.measure !== undefined ||
    // A migration is for every workspace, and many leave this one as it is.
    assignment.migration !== undefined ||
    // Whoever reviews the pull request is told why nothing changed, and a failed check runs again.
    feedbackOf(assignment.ref) !== undefined ||
    (assignment.verify.length > 0 && job.settings.verify) ||
    reviewersOf(iteration, submission).length > 0;
  return job.mode.demandsChange && !submission.moved && !isConfirmable;
}
