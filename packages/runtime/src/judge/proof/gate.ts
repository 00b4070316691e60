import { mayTest } from '../../checks/purpose.js';
import type { Refusal } from '../../events.js';
import { pathsOf } from '../../git/change.js';
import { isOfPhase } from '../../git/history.js';
import type { Broken, Proof } from '../../proof.js';
import { reachedZero } from '../../record/measures.js';
import { historyOf } from '../../record/progress.js';
import { hasRole } from '../../roles/role.js';
import { awaitsTester } from '../../roles/tester.js';
import { changeOfPlan } from '../../trees/history.js';
import type { Iteration } from '../../work/iteration.js';
import { PASSED, type Gate, type Submission } from '../gate.js';
import { confirm, type Confirmed } from './conditions.js';
import { changesCode, isSource, mayBeMaterial } from './edits.js';
import { experiment, isProofOn, studyOf, type Study } from './experiments.js';
import { examine, testFilesOf, variantOf, type Findings } from './findings.js';
import { brokenIn, gradeOf, MOST_BROKEN } from './grade.js';
import { hintsFor } from './hints.js';
import { hasTriedMutants, tryMutants } from './mutants/trial.js';
import { checksAffectedBy } from './reach.js';
import { skipped, unproven, unreviewed, weakened } from './refusals.js';
import { removalsAmong } from './removals.js';

/** Runs the old checks on the new source, and the new checks on the old. It refuses a weakened check, and grades a claim. */
export const proof: Gate = {
  name: 'proof',
  judge: async (iteration, submission) =>
    isProofOn(iteration) ? { refusals: await prove(iteration, submission) } : PASSED,
};

async function prove(iteration: Iteration, submission: Submission): Promise<Refusal[]> {
  const { job, assignment, record, testing } = iteration;
  const { allow, allowedIn: scope } = assignment;
  const needsGrade = submission.claimed && assignment.isGraded;
  const hasReviewer = needsGrade && hasRole('reviewer', iteration);
  record.proof = undefined;

  const study = await studyOf(iteration, { ...submission, checked: true });
  const found = await examine(study, { needsGrade });
  if (found.weakened.length > 0 && !allow.checkChanges) return [weakened(found, scope)];

  const graded = evidenceOf(study, found);
  const isFinal = !needsGrade || isMeasured(iteration);
  // Whoever asks before a claim has named no tests yet, and prose needs none.
  const needsNames = !isFinal && !submission.asked && (testing.named || study.edits.some(changesCode));
  const isRead = (hasReviewer || awaitsTester(iteration)) && found.hasMaterial;
  const wantsMutants = needsGrade && (hasTriedMutants(iteration) || isRead);
  const terms = { isFinal, wantsMutants, criteria: needsNames ? assignment.criteria : [] };
  const confirmed: Confirmed = submission.claimed ? await confirm(study, found, graded, terms) : { proof: graded };
  const { proof: result, skips = [], isUnnamed } = confirmed;
  if (skips.length > 0 && !allow.checkChanges) return [skipped(skips, found, scope)];
  if (needsGrade || result.grade !== 'unproven') record.proof = testing.proof = result;
  if (job.settings.proof !== 'require') return [];
  if (result.grade === 'changed-expectations' && !hasReviewer && !allow.checkChanges)
    return [unreviewed(result, found, scope)];
  return needsGrade && result.grade === 'unproven' && !isUnnamed && !allow.noProof ? [unproven(result, scope)] : [];
}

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
  const study = await studyOf(iteration, { ...submission, checked: false });
  if (study.edits.some(({ material }) => material)) return false;
  const graded = evidenceOf(study, await examine(study, { needsGrade: true }));
  if (graded.grade === 'proven' && !isMeasured(iteration)) return false;
  iteration.testing.proof = { ...graded, mutants: (await tryMutants(study, 0)).mutants };
  return true;
}

function evidenceOf({ iteration, edits }: Study, found: Findings): Proof {
  const hints = hintsFor(edits, iteration.lane.cwd);
  const graded = gradeOf(found, isMeasured(iteration));
  // A file that is gone leaves nothing to test.
  const leavesSource = edits.some((edit) => isSource(edit) && edit.file.status !== 'deleted');
  return {
    ...graded,
    ...(graded.grade === 'unproven' && edits.length === 0 && { reason: 'No source or test changed.' }),
    ...(graded.grade === 'unproven' && edits.some(changesCode) && leavesSource && { untested: true }),
    ...(found.removed.length > 0 && { removed: found.removed.slice(0, MOST_BROKEN) }),
    ...(hints.length > 0 && { hints }),
  };
}

function isMeasured({ lane, assignment, record }: Iteration): boolean {
  return reachedZero(historyOf(lane.copy.store.state.progress, assignment.ref.key), record);
}

/**
 * One phase can loosen a test, and a later one break its code. So the tests from the plan's start are run on the final
 * source. Returns those that fail and that no phase reported. The phases that edited them have changed expectations.
 */
export async function tryFirstTests(iteration: Iteration): Promise<Broken[]> {
  const { session, lane } = iteration;
  const { copy } = lane;
  const { state } = copy.store;
  if (!isProofOn(iteration) || state.plan.phases.length < 2) return [];
  const proofs = copy.store.pastIterations().flatMap(({ proof }) => proof ?? []);
  const change = await changeOfPlan(lane, await copy.change());
  if (change.files.every(({ status }) => status === 'added')) return [];

  const study = await studyOf(iteration, { change, claimed: false, checked: false });
  if (!study.edits.some(isSource)) return [];
  const removed = [...pathsOf(removalsAmong(study.edits)), ...proofs.flatMap((proof) => proof.removed ?? [])];
  const edited = study.edits.filter(
    ({ file, path, material = '' }) =>
      /test|support/.test(material) && file.status !== 'added' && !removed.includes(path),
  );
  const [checks, only] = [checksAffectedBy(edited, study).filter(mayTest), testFilesOf(edited)];
  const failing = brokenIn(
    (await experiment(study, variantOf(edited, 'oldChecks'), 'old-checks', checks, { only })).failed,
  );
  const reported = proofs.flatMap((proof) => proof.broken ?? []);
  const isReported = ({ check, test }: Broken): boolean =>
    reported.some((each) => each.check === check && (!test || !each.test || `${test} >`.startsWith(`${each.test} >`)));
  const broken = session.redactor.data(failing.filter((each) => !isReported(each)).slice(0, MOST_BROKEN));

  const graded = state.progress.phases
    .filter(({ proof }) => proof === 'proven' || proof === 'unproven')
    .map(({ key }) => key);
  if (broken.length === 0 || graded.length === 0) return broken;
  const tests = broken.map(({ check, test = check }) => test);
  const edits = (await copy.commitsOfPlan()).filter(({ paths }) =>
    paths.some((path) => tests.some((test) => test.startsWith(lane.local(path)))),
  );
  const keys = graded.filter((key) => edits.length === 0 || edits.some((commit) => isOfPhase(commit, key)));
  copy.record({ kind: 'regrade', keys, tests });
  return broken;
}
