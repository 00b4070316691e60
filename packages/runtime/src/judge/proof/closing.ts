import { isOfPhase } from '../../git/history.js';
import type { Broken } from '../../proof.js';
import { changeOfPlan } from '../../trees/history.js';
import type { Iteration } from '../../work/iteration.js';
import { brokenIn, MOST_BROKEN } from './broken.js';
import { isSource } from './edits.js';
import { testFilesOf } from './findings.js';
import { checksAffectedBy } from './reach.js';
import { mayTest } from '../../checks/purpose.js';
import { removalsAmong } from './removals.js';
import { isProofOn, withStudy } from './study.js';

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

  const failing = await withStudy(iteration, { change, claimed: false, checked: false }, async (study) => {
    const { edits, experiments } = study;
    const removed = [
      ...removalsAmong(edits).map(({ path }) => path),
      ...proofs.flatMap((proof) => proof.removed ?? []),
    ];
    const edited = edits.filter(
      ({ file, path, material = '' }) =>
        /test|support/.test(material) && file.status !== 'added' && !removed.includes(path),
    );
    if (!edits.some(isSource)) return [];
    const variant = edited.map((edit) => ({ edit, version: edit.oldChecks }));
    const checks = checksAffectedBy(edited, edits, study).filter(mayTest);
    return brokenIn((await experiments.run('old-checks', variant, checks, { only: testFilesOf(edited) })).failed);
  });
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
