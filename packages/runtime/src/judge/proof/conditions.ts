import { purposeOf } from '../../checks/purpose.js';
import { lacksCode } from '../../checks/runners/failure.js';
import type { TestResult } from '../../checks/runners/runner.js';
import type { Proof } from '../../proof.js';
import { awaitsTester } from '../../roles/tester.js';
import { count } from '../../text/words.js';
import { isCode } from '../../workspace/kinds/files.js';
import { mentions } from '../guards/test-fates.js';
import { criteriaOf, gapIn, needsChange } from './criteria.js';
import { changesCode, isSource, type Edit } from './edits.js';
import { experiment, type Failure, type Result, type Study } from './experiments.js';
import { variantOf, type Findings } from './findings.js';
import { listed, titleOf } from './grade.js';
import { tryMutants, type Tried } from './mutants/trial.js';
import { testsNear } from './reach.js';
import { sourceChangeIn } from './removals.js';

export interface Confirmed {
  proof: Proof;
  /** The tests that ran before, and that an edit to them skips. */
  skips?: string[];
  /** All that it lacks is that no tests were named, or that the runner names none. */
  isUnnamed?: boolean;
}

interface Terms {
  criteria: readonly string[];
  /** The grade does not rest on tests, so only skipped ones are looked for. */
  isFinal: boolean;
  /** Someone will read the survivors, whatever the grade. */
  wantsMutants: boolean;
}

type Tests = Result['tests'];
type Losses = { lost: string[]; skips: string[] };

/** Runs the new tests on the new source, and holds a `proven` to its other conditions. */
export async function confirm(study: Study, found: Findings, graded: Proof, terms: Terms): Promise<Confirmed> {
  const { iteration, edits } = study;
  const { named = '' } = iteration.testing;
  const decides = graded.grade === 'proven' && !terms.isFinal;
  // Half of the budget is kept for trying the survivors again after the tester.
  const tried: Tried = decides || terms.wantsMutants ? await tryMutants(study, awaitsTester(iteration) ? 0.5 : 1) : {};

  const ranBefore = [...found.oldChecks.tests, ...found.oldSource.tests].filter(({ status }) => status !== 'skipped');
  const asksNames = named !== '' && terms.criteria.length > 0;
  const near = testsNear(study);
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
    return ranBefore.every(({ file }) => files.has(file)) && met.every(({ status }) => status !== 'missing');
  };
  const control = !tried.control?.related || (!graded.mended && covers(tried.control)) ? tried.control : undefined;
  const now = control ?? (await experiment(study, [], 'control', isNeeded ? near : [], { only }));

  // A check may also have been mended by running less. One that is a script has no list to compare.
  const isScript = now.tests.length > 0 && now.tests.every(({ name }) => name === '');
  const mended = near.filter(({ name }) => decides && !isScript && graded.mended?.includes(name));
  const base = await experiment(study, variantOf(edits, 'oldSource'), 'base', mended);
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

  const { lost, skips } = lostAmong(found.oldChecks.tests, onOldSource, now, edits);
  if (!decides) return { proof, skips };
  const shortfall = faultIn(now, lost, edits, graded) ?? weaknessIn(tried, found.oldSource.failed, edits, graded);
  const couldNeed = now.tests.some((test) => test.name !== '' && needsChange(test, onOldSource));
  const reason = shortfall ?? gapIn(criteria, couldNeed);
  if (reason === undefined)
    return { proof: { ...proof, reason: [proof.reason, tried.excuse].join(' ').trim() }, skips };
  const isUnchecked = criteria.some(({ status }) => status === 'unchecked');
  const isUnnamed =
    !shortfall && (named === '' || (isUnchecked && criteria.every(({ status }) => status !== 'missing')));
  return { proof: { ...proof, grade: 'unproven', reason, mended: undefined }, skips, isUnnamed };
}

/** Why the run of the new tests on the new source keeps a change from being `proven`. The `lost` tests no longer run. */
function faultIn(now: Result, lost: readonly string[], edits: readonly Edit[], { mended }: Proof): string | undefined {
  if (!edits.some(changesCode) && !mended) return 'No code changed.';
  const exited = edits.filter((edit) => isSource(edit) && now.exits.some((stack) => stack.includes(`/${edit.path}:`)));
  if (exited.length > 0) return `${listed(exited.map(({ path }) => path))} ends the process while the tests run.`;
  const unheard = [...now.notRun, ...now.failed.map(({ check }) => check)];
  if (unheard.length > 0) return `${listed(unheard)} did not pass when it was run again to list its tests.`;
  return lost.length > 0 ? `${listed(lost)} ran before, and no longer ${lost.length > 1 ? 'run' : 'runs'}.` : undefined;
}

/** The same for the mutants. `caught` are the checks that fail on the old source. */
function weaknessIn(tried: Tried, caught: Failure[], edits: readonly Edit[], { mended }: Proof): string | undefined {
  const { mutants, unreached } = tried;
  if (unreached?.length) return `No test runs the changed lines of ${listed(unreached)}.`;
  if (mutants && mutants.survived * 2 > mutants.tried) {
    const some = mutants.survived === mutants.tried ? 'any' : mutants.survived;
    return `No test noticed ${some} of ${count(mutants.tried, 'mutant')} of the changed lines.`;
  }
  if (tried.unnoticed?.length) return `No test noticed any mutant of ${listed(tried.unnoticed)}.`;

  const excused = (reason: string): string => [reason, tried.excuse].join(' ').trim();
  const doubt = mended || mutants ? undefined : doubtWithoutMutants(caught, edits);
  if (doubt) return excused(`${doubt}, which shows nothing without mutants.`);
  const changed = edits.filter(changesCode);
  // Where one file is all that differs between a failure and a pass, it was run.
  const unseen = changed.flatMap(({ path, file }) =>
    changed.length > 1 && isCode(path) && file.status !== 'deleted' && !tried.seen?.includes(path) ? path : [],
  );
  return unseen.length > 0 ? excused(`Nothing shows that a test runs ${listed(unseen)}.`) : undefined;
}

/** A test of new code fails on the old source whatever it asserts: as it loads, or where it first names that code. */
function doubtWithoutMutants(caught: readonly Failure[], edits: readonly Edit[]): string | undefined {
  const loaded = caught.filter(({ kind }) => kind !== 'loading');
  if (loaded.length === 0) return 'The new tests do not load on the old source';
  const understood = loaded.filter(({ kind }) => kind !== 'unknown');
  if (understood.length === 0) return 'The runner does not say why the new tests fail on the old source';
  const { gained } = sourceChangeIn(edits);
  const namesNew = edits.some(({ material, code: { after } }) => material && mentions(after, after.code, gained));
  const findsDifference = ({ tests, output }: Failure): boolean =>
    tests.length > 0 ? !tests.every(lacksCode) : !lacksCode({ error: output });
  const isMissing = namesNew || !understood.some(findsDifference);
  return isMissing ? 'The new tests use code that the old source lacks' : undefined;
}

/** The tests that ran in either experiment and do not `now`, and those among them that an edit to their own file skips. */
function lostAmong(oldChecks: Tests, oldSource: Tests, now: Result, edits: readonly Edit[]): Losses {
  const tests = edits.filter(({ material }) => material === 'test');
  const paths = new Set(tests.flatMap(({ path, file }) => [path, file.from?.slice(file.path.length - path.length)]));
  // Tests may move among the edited files. Go and Cargo name no file.
  const isEdited = ({ file }: TestResult): boolean => paths.has(file) || (file === '' && paths.size > 0);
  const keyOf = (test: TestResult): string => `${isEdited(test) ? '' : test.file}\n${test.name}`;
  const keysOf = (some: readonly TestResult[], ...statuses: string[]): Set<string> =>
    new Set(some.filter(({ name, status }) => name !== '' && statuses.includes(status)).map(keyOf));
  const [passed, skipped] = [keysOf(now.tests, 'passed'), keysOf(now.tests, 'skipped')];

  // A runner that is told to be quiet only counts what passes.
  const onlyCount = new Set(now.tests.flatMap(({ check, file, name }) => (file + name === '' ? check : [])));
  const ran = (some: Tests): Tests =>
    some.filter(({ check, status }) => status !== 'skipped' && now.passed.includes(check) && !onlyCount.has(check));
  const isMissing = (test: TestResult): boolean => test.name !== '' && !passed.has(keyOf(test));
  const [ofOld, ofNew] = [ran(oldChecks).filter(isMissing), ran(oldSource).filter(isMissing)];
  const silent = ran([...oldChecks, ...oldSource])
    .map(({ check }) => check)
    .filter((name) => !now.tests.some(({ check }) => check === name));

  // A title is a weak identity. A test has only been renamed if its assertions live on, and a new test runs in its place.
  const hasNew = tests.some(({ code }) => code.after.assertions.length > code.before.assertions.length);
  const [old, needing] = [keysOf(oldChecks, 'passed', 'failed'), keysOf(hasNew ? oldSource : [], 'failed')];
  const heirs = [...passed].filter((key) => key.startsWith('\n') && !old.has(key) && !needing.has(key));
  const living = new Set(edits.flatMap(({ material, code }) => (material ? code.after.assertions : [])));
  const areRenamed =
    ofOld.length <= heirs.length &&
    ofOld.every((test) => isEdited(test) && !skipped.has(keyOf(test))) &&
    tests.every(({ code }) => code.before.assertions.every((line) => living.has(line)));

  const titlesOf = (some: readonly TestResult[]): string[] => [...new Set(some.map(titleOf))];
  const lost = titlesOf([...(areRenamed ? [] : ofOld), ...ofNew]);
  return {
    lost: lost.length > 0 ? lost : [...new Set(silent)].map((check) => `A test of ${check}`),
    skips: titlesOf(ofOld.filter((test) => isEdited(test) && skipped.has(keyOf(test)))),
  };
}
