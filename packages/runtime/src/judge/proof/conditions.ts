import type { Criterion, Proof } from '../../proof.js';
import type { Iteration } from '../../work/iteration.js';
import { criteriaOf, needsChange } from './criteria.js';
import type { Result } from './experiments.js';
import type { Examined } from './findings.js';
import { listed } from './grade.js';
import { lostAmong } from './lost.js';
import { tryMutants, type Tried } from './mutants/trial.js';
import { testsNear } from './reach.js';
import { purposeOf } from '../../checks/purpose.js';
import { shortfallOf } from './shortfall.js';
import type { Study } from './study.js';

export interface Confirmed {
  proof: Proof;
  /** The tests that ran before, and that an edit to them skips. */
  skips?: string[];
  /** All that it lacks is that no tests were named, or that the runner names none. */
  isUnnamed?: boolean;
}

interface Terms {
  graded: Proof;
  found: Examined;
  criteria: readonly string[];
  /** The grade does not rest on tests, so only skipped ones are looked for. */
  isFinal: boolean;
  /** Someone will read the survivors, whatever the grade. */
  wantsMutants: boolean;
  /** Of the budget for mutants. */
  share: number;
}

/** Runs the new tests on the new source, and holds a `proven` to its other conditions. */
export async function confirm(iteration: Iteration, study: Study, terms: Terms): Promise<Confirmed> {
  const { graded, found, isFinal, wantsMutants, share } = terms;
  const { edits, experiments } = study;
  const { named = '' } = iteration.testing;
  const decides = graded.grade === 'proven' && !isFinal;
  const tried: Tried = decides || wantsMutants ? await tryMutants(iteration, study, share) : {};

  const ranBefore = [...found.oldChecks.tests, ...found.oldSource.tests].filter(({ status }) => status !== 'skipped');
  const asksNames = named !== '' && terms.criteria.length > 0;
  const near = testsNear(edits, study);
  const isNeeded =
    asksNames ||
    found.oldChecks.tests.some(({ name }) => name) ||
    (decides && (graded.mended || ranBefore.some(({ kind }) => kind !== 'loading')));
  const isNarrow = ranBefore.every(({ file }) => found.only?.includes(file) || found.edited.includes(file));
  const only = asksNames || graded.mended || !isNarrow ? undefined : found.only;
  // The mutants' control may have left out the test files that import no changed file.
  const covers = ({ tests }: Result): boolean => {
    const met = criteriaOf(asksNames ? terms.criteria : [], named, { now: tests, onOldSource: [], isPartial: false });
    const files = new Set(tests.map(({ file }) => file));
    return (
      !graded.mended &&
      ranBefore.every(({ file }) => files.has(file)) &&
      met.every(({ status }) => status !== 'missing')
    );
  };
  const control = !tried.control?.related || covers(tried.control) ? tried.control : undefined;
  const now = control ?? (await experiments.run('control', [], isNeeded ? near : [], { only }));

  // A check may also have been mended by running less. One that is a script has no list to compare.
  const isScript = now.tests.length > 0 && now.tests.every(({ name }) => name === '');
  const mended = near.filter(({ name }) => decides && !isScript && graded.mended?.includes(name));
  const withOldSource = edits.map((edit) => ({ edit, version: edit.oldSource }));
  const base = await experiments.run('base', withOldSource, mended);
  const onOldSource = [...found.oldSource.tests, ...base.tests];

  const hasNames = (check: string): boolean => now.tests.some((test) => test.check === check && test.name !== '');
  const isPartial =
    !near.some(({ name }) => hasNames(name)) ||
    near.some((check) => purposeOf(check) === 'test' && !hasNames(check.name));
  const criteria = criteriaOf(terms.criteria, named, { now: now.tests, onOldSource, isPartial });
  const { mutants, unreached = [] } = tried;
  const proof: Proof = {
    ...graded,
    ...(mutants && { mutants }),
    ...(criteria.length > 0 && { criteria }),
    ...(unreached.length > 0 && { unreached }),
  };

  const { lost, skips } = lostAmong({ oldChecks: found.oldChecks.tests, oldSource: onOldSource, now }, edits);
  if (!decides) return { proof, skips };
  const shortfall = shortfallOf(proof, { edits, caught: found.oldSource.failed, now, tried, lost });
  const couldNeed = now.tests.some((test) => test.name !== '' && needsChange(test, onOldSource));
  const reason = shortfall ?? gapIn(criteria, couldNeed);
  if (reason === undefined)
    return { proof: { ...proof, reason: [proof.reason, tried.excuse].join(' ').trim() }, skips };
  const isUnchecked = criteria.some(({ status }) => status === 'unchecked');
  return {
    proof: { ...proof, grade: 'unproven', reason, mended: undefined },
    skips,
    isUnnamed: !shortfall && (named === '' || (isUnchecked && criteria.every(({ status }) => status !== 'missing'))),
  };
}

/** `couldNeed`: some test is known to need the change. */
function gapIn(criteria: readonly Criterion[], couldNeed: boolean): string | undefined {
  const textsWith = (wanted: Criterion['status']): string[] =>
    criteria.filter(({ status }) => status === wanted).map(({ text }) => `"${text}"`);
  const [missing, unchecked] = [textsWith('missing'), textsWith('unchecked')];
  if (missing.length > 0) return `No passing test was named for ${listed(missing)}.`;
  if (unchecked.length > 0) return `The runner names no tests, so that for ${listed(unchecked)} could not be checked.`;
  const isBeside = couldNeed && criteria.length > 0 && textsWith('needs-change').length === 0;
  return isBeside ? 'None of the tests that were named for the criteria needs the change.' : undefined;
}
