import { posix } from 'node:path';
import { historyOf } from '../../record/progress.js';
import { projectOf } from '../../checks/nx/graph.js';
import type { NamedCheck, ProjectGraph } from '../../checks/verifier.js';
import type { Iteration } from '../../work/iteration.js';
import { hasTestName } from '../../workspace/kinds/files.js';
import { changesCode, isSource, replacedDependencies, type Edit } from './edits.js';
import { NOTHING_RAN, type Result, type Variant } from './experiments.js';
import { weakenedIn, type Findings } from './grade.js';
import { checksAffectedBy, checksThatProve } from './reach.js';
import { isHook } from '../../workspace/kinds/settings.js';
import { excusing, onlyAwaits, removalsAmong } from './removals.js';
import type { Study } from './study.js';
import { wordsIn } from '../../checks/steps.js';

export interface Examined extends Findings {
  /** The material that the first experiment took back. */
  edited: string[];
  /** The test files of both experiments, where no other can have been affected. */
  only?: string[];
  removed: string[];
}

/** Runs those of the two experiments that can show something. With no `needsGrade`, only to see that nothing was weakened. */
export async function examine(
  iteration: Iteration,
  study: Study,
  { needsGrade }: { needsGrade: boolean },
): Promise<Examined> {
  const { edits, experiments } = study;
  const removals = removalsAmong(edits, iteration.assignment.ref.title);
  const material = edits.filter((edit) => edit.material && !removals.includes(edit));
  const kept = material.filter(({ file }) => file.status !== 'deleted');
  const withOldSource = edits.map((edit) => ({ edit, version: edit.oldSource }));
  const onOldSource = async (asked: readonly NamedCheck[], only?: string[]): Promise<Result> =>
    edits.some(isSource)
      ? experiments.run('old-source', withOldSource, asked, { only })
      : { ...NOTHING_RAN, passed: asked.map(({ name }) => name) };
  const proving = checksThatProve(kept, edits, study);
  const first = needsGrade ? await onOldSource(proving, testFilesOf(kept)) : NOTHING_RAN;

  const old = oldChecksFor(iteration, study, material, first);
  const oldChecks = excusing(await experiments.run('old-checks', old.variant, old.checks, old), edits);
  const broken = study.checks.filter(({ name }) => oldChecks.failed.some(({ check }) => check === name));
  const asked = study.checks.filter((check) => proving.includes(check) || broken.includes(check));
  const isAnswered = broken.every((check) => needsGrade && proving.includes(check));
  const oldSource = isAnswered ? first : await onOldSource(asked);

  const isSettled = broken.length === 0 && (oldSource.failed.length > 0 || !needsGrade);
  const findings: Examined = {
    oldChecks,
    oldSource,
    mended: await mendedBy(iteration, study, { broken, mayRun: !isSettled }),
    untried: old.untried,
    dependencies: replacedDependencies(edits),
    wereRed: iteration.lane.base.failing?.stale ? [] : (iteration.lane.base.failing?.names ?? []),
    only: testFilesOf(kept),
    hasMaterial: material.length > 0,
    changesCode: edits.some(changesCode),
    movesTests: material.some(
      ({ file, material: kind }) => kind === 'test' && file.status !== 'modified' && file.status !== 'added',
    ),
    onlyAwaits: onlyAwaits(
      material.filter(({ path }) => old.edited.includes(path)),
      edits,
    ),
    edited: old.edited,
    removed: removals.map(({ path }) => path),
  };

  // A flaky test must not have honest work refused.
  const doubtful = broken.filter(
    ({ name }) => weakenedIn(findings).some(({ check }) => check === name) && !findings.mended.includes(name),
  );
  const again = await experiments.run('old-checks', old.variant, doubtful, old);
  return { ...findings, oldChecks: without(oldChecks, again.passed) };
}

/** The first experiment: what to take back, and which of the checks that there were before to run. */
function oldChecksFor(
  { lane, assignment }: Iteration,
  study: Study,
  material: readonly Edit[],
  onOldSource: Result,
): { variant: Variant; checks: NamedCheck[]; only?: string[]; edited: string[]; untried: string[] } {
  const { survey: before } = lane.base;
  const reverted = material.filter((edit) => !comesOrGoesWithProject(edit, before.graph, study.graph));
  const redAlready = (edit: Edit): boolean =>
    study.suspects.length > 0 &&
    lane.base.failing !== undefined &&
    checksAffectedBy([edit], study.edits, study).some(({ name }) => study.suspects.includes(name));
  // A new file of tests cannot reach the old ones, where each file runs apart.
  const isApart = ({ file, path, material: kind }: Edit): boolean =>
    file.status === 'added' &&
    kind === 'test' &&
    onOldSource.isolated &&
    onOldSource.tests.some((test) => test.file === path);
  const altering = reverted.filter((edit) => !isApart(edit) || redAlready(edit));
  const isInPlace = altering.every(({ file }) => file.status === 'modified' || file.status === 'deleted');

  const added = reverted.filter(({ file }) => file.status === 'added').map(({ path }) => path);
  const namesNewFile = (command: string): boolean =>
    wordsIn(command).some((word) => added.includes(posix.normalize(word)));
  const existed = ({ name }: NamedCheck): boolean =>
    (before.checks.has(name) || assignment.verify.includes(name)) && !namesNewFile(name);
  const isLost = (edit: Edit): boolean => {
    const isRenamed =
      projectOf(before.graph ?? new Map(), edit.path)?.name !== projectOf(study.graph ?? new Map(), edit.path)?.name;
    return (
      edit.file.status !== 'added' &&
      (isHook(edit.path) ||
        (isRenamed && checksAffectedBy([edit], study.edits, study).some((check) => !existed(check))))
    );
  };
  return {
    variant: reverted.map((edit) => ({ edit, version: edit.oldChecks })),
    checks: checksAffectedBy(altering, study.edits, study).filter(existed),
    only: isInPlace ? testFilesOf(altering) : undefined,
    edited: altering.map(({ path }) => path),
    untried: altering.filter(isLost).map(({ path }) => path),
  };
}

/** Undefined where there is other material too, which may bear on any test. */
export function testFilesOf(material: readonly Edit[]): string[] | undefined {
  const areTests = material.length > 0 && material.every((edit) => edit.material === 'test' && hasTestName(edit.path));
  return areTests ? material.map(({ path }) => path) : undefined;
}

/** A new project has no old checks, and needs its settings to be loaded at all. */
function comesOrGoesWithProject(
  { path, file }: Edit,
  before: ProjectGraph = new Map(),
  after: ProjectGraph = new Map(),
): boolean {
  const [has, lacks] = file.status === 'added' ? [after, before] : [before, after];
  const owner = file.status === 'added' || file.status === 'deleted' ? projectOf(has, path) : undefined;
  return owner !== undefined && ![...lacks.values()].some(({ root }) => root === owner.root);
}

/** The checks that failed before the change. Those of which that is not known are run there, if it can matter. */
async function mendedBy(
  { lane, assignment }: Iteration,
  { edits, checks, suspects, experiments }: Study,
  { broken, mayRun }: { broken: readonly NamedCheck[]; mayRun: boolean },
): Promise<string[]> {
  const hasSource = edits.some(isSource);
  const hasMaterial = edits.some(({ material }) => material);
  // With no source changed, the first experiment was the base.
  if (!hasSource && broken.length > 0) return broken.map(({ name }) => name);
  if (broken.length === 0 && (edits.length === 0 || (hasSource ? !edits.some(changesCode) : hasMaterial))) return [];

  const { failing } = lane.base;
  const earlier = historyOf(lane.copy.store.state.progress, assignment.ref.key)?.mended ?? [];
  const known = checks.filter(
    ({ name }) => earlier.includes(name) || (failing && !failing.stale && suspects.includes(name)),
  );
  // With new packages, even a check that passed may fail on the old source.
  const isUpgrade = broken.length > 0 && replacedDependencies(edits).length > 0;
  const unknown = checks.filter(
    (check) =>
      !known.includes(check) &&
      (isUpgrade || suspects.includes(check.name) || assignment.verify.includes(check.name)) &&
      (broken.length > 0 ? broken.includes(check) : known.length === 0),
  );
  // Of a broken check, the question is whether its old version failed before too.
  const variant = edits.map(
    (edit) => ({ edit, version: broken.length > 0 && edit.material ? 'old' : edit.oldSource }) as const,
  );
  const { failed, notRun } = mayRun && hasSource ? await experiments.run('base', variant, unknown) : NOTHING_RAN;
  return [...known.map(({ name }) => name), ...failed.map(({ check }) => check), ...(isUpgrade ? notRun : [])];
}

function without(result: Result, passed: readonly string[]): Result {
  return {
    ...result,
    passed: [...result.passed, ...passed],
    failed: result.failed.filter(({ check }) => !passed.includes(check)),
  };
}
