import type { Refusal } from '../../events.js';
import { pathsOf } from '../../git/change.js';
import type { Proof } from '../../proof.js';
import { hasRole } from '../../roles/role.js';
import { awaitsTester } from '../../roles/tester.js';
import { reachedZero } from '../../record/measures.js';
import { historyOf } from '../../record/progress.js';
import type { Iteration } from '../../work/iteration.js';
import { PASSED, type Gate, type Submission } from '../gate.js';
import { MOST_BROKEN } from './broken.js';
import { confirm, type Confirmed } from './conditions.js';
import { isSource, mayBeMaterial } from './edits.js';
import { examine, type Examined } from './findings.js';
import { gradeOf, weakenedIn } from './grade.js';
import { hintsFor } from './hints.js';
import { hasTriedMutants, tryMutants } from './mutants/trial.js';
import { skipped, unproven, unreviewed, weakened } from './refusals.js';
import { isProofOn, withStudy, type Study } from './study.js';

/** Runs the old checks on the new source, and the new checks on the old. It refuses a weakened check, and grades a claim. */
export const proof: Gate = {
  name: 'proof',
  async judge(iteration, submission) {
    const { job, assignment, record, testing } = iteration;
    if (!isProofOn(iteration)) return PASSED;
    const needsGrade = submission.claimed && assignment.isGraded;
    const isRequired = job.settings.proof === 'require';
    const hasReviewer = needsGrade && hasRole('reviewer', iteration);
    const { allow, allowedIn: scope } = assignment;
    record.proof = undefined;

    const refusals = await withStudy(iteration, { ...submission, checked: true }, async (study): Promise<Refusal[]> => {
      const found = await examine(iteration, study, { needsGrade });
      const weak = weakenedIn(found);
      if (weak.length > 0 && !allow.checkChanges) return [weakened(weak, found.edited, scope)];

      const graded = evidenceOf(iteration, study, found);
      const forTester = awaitsTester(iteration);
      const isFinal = !needsGrade || isMeasured(iteration);
      const terms = {
        isFinal,
        // Whoever asks before a claim has named no tests yet, and prose needs none.
        criteria: isFinal || submission.asked || !(found.changesCode || testing.named) ? [] : assignment.criteria,
        wantsMutants: needsGrade && (hasTriedMutants(iteration) || ((hasReviewer || forTester) && found.hasMaterial)),
        // Half of the budget is kept for trying the survivors again after the tester.
        share: forTester ? 0.5 : 1,
      };
      const confirmed = submission.claimed
        ? await confirm(iteration, study, { graded, found, ...terms })
        : { proof: graded };
      const { proof: result, skips = [], isUnnamed }: Confirmed = confirmed;
      if (skips.length > 0 && !allow.checkChanges) return [skipped(skips, found.edited, scope)];
      if (needsGrade || result.grade !== 'unproven') record.proof = testing.proof = result;
      if (isRequired && result.grade === 'changed-expectations' && !hasReviewer && !allow.checkChanges)
        return [unreviewed(result, found.oldChecks.failed, found.edited, scope)];
      const isShort = needsGrade && result.grade === 'unproven' && !isUnnamed;
      return isRequired && isShort && !allow.noProof ? [unproven(result, scope)] : [];
    });
    return { refusals };
  },
};

/** Whether the grade may need an experiment, so that a reviewer must wait for it. */
export function needsExperiments(iteration: Iteration, { change }: Submission): boolean {
  const { job, lane, assignment } = iteration;
  const isBaseKnown =
    lane.base.failing !== undefined && !(lane.base.failing.stale && lane.base.failing.names.length > 0);
  const isPlain =
    job.settings.proof === 'report' && isBaseKnown && assignment.verify.length === 0 && !iteration.testing.named;
  return isProofOn(iteration) && (!isPlain || pathsOf(change.files).map(lane.local).some(mayBeMaterial));
}

/** Works out what the grade will be if the checks pass, for a reviewer that reads meanwhile. False where it cannot. */
export async function predictProof(iteration: Iteration, submission: Submission): Promise<boolean> {
  if (!isProofOn(iteration)) return true;
  return withStudy(iteration, { ...submission, checked: false }, async (study) => {
    if (study.edits.some(({ material }) => material)) return false;
    const graded = evidenceOf(iteration, study, await examine(iteration, study, { needsGrade: true }));
    if (graded.grade === 'proven' && !isMeasured(iteration)) return false;
    iteration.testing.proof = { ...graded, mutants: (await tryMutants(iteration, study, 0)).mutants };
    return true;
  });
}

function evidenceOf(iteration: Iteration, { edits }: Study, found: Examined): Proof {
  const hints = hintsFor(edits, iteration.lane.cwd);
  const graded = gradeOf({ ...found, isMeasured: isMeasured(iteration) });
  // A file that is gone leaves nothing to test.
  const leavesSource = edits.some((edit) => isSource(edit) && edit.file.status !== 'deleted');
  return {
    ...graded,
    ...(graded.grade === 'unproven' && found.changesCode && leavesSource && { untested: true }),
    ...(found.removed.length > 0 && { removed: found.removed.slice(0, MOST_BROKEN) }),
    ...(hints.length > 0 && { hints }),
  };
}

function isMeasured({ lane, assignment, record }: Iteration): boolean {
  return reachedZero(historyOf(lane.copy.store.state.progress, assignment.ref.key), record);
}
