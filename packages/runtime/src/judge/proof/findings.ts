import { posix } from 'node:path';
import { projectOf, type ProjectGraph } from '../../checks/nx/graph.js';
import { wordsIn } from '../../checks/steps.js';
import type { NamedCheck } from '../../checks/verifier.js';
import { pathsOf } from '../../git/change.js';
import { historyOf } from '../../record/progress.js';
import { hasTestName } from '../../workspace/kinds/files.js';
import { isHook } from '../../workspace/kinds/settings.js';
import { changesCode, isSource, replacedDependencies, type Edit } from './edits.js';
import { experiment, NOTHING_RAN, type Failure, type Result, type Study, type Variant } from './experiments.js';
import { checksAffectedBy, checksThatProve } from './reach.js';
import { excusing, onlyAwaits, removalsAmong } from './removals.js';

/** What the experiments showed, with the facts that bear on it. */
export interface Findings {
  /** The old checks on the new source. */
  oldChecks: Result;
  /** The new checks on the old source. */
  oldSource: Result;
  /** The old checks that fail, and whose new versions pass on the old source and on the new alike. */
  weakened: Failure[];
  /** The checks that failed before the change, and pass with it. */
  mended: readonly string[];
  /** The material that the first experiment took back. */
  edited: string[];
  /** Edited material that no experiment could try. */
  untried: readonly string[];
  /** Upgraded or removed, and the same in both experiments. */
  dependencies: readonly string[];
  hasMaterial: boolean;
  /** The test files of both experiments, where no other can have been affected. */
  only?: string[];
  removed: string[];
}

type OldChecks = { checks: NamedCheck[]; edited: Edit[]; untried: string[]; run(some: NamedCheck[]): Promise<Result> };

/** Runs those of the two experiments that can show something. With no `needsGrade`, only to see that nothing was weakened. */
export async function examine(study: Study, { needsGrade }: { needsGrade: boolean }): Promise<Findings> {
  const { iteration, edits } = study;
  const removals = removalsAmong(edits, iteration.assignment.ref.title);
  const material = edits.filter((edit) => edit.material && !removals.includes(edit));
  const kept = material.filter(({ file }) => file.status !== 'deleted');
  const onOldSource = async (asked: readonly NamedCheck[], only?: string[]): Promise<Result> =>
    edits.some(isSource)
      ? experiment(study, variantOf(edits, 'oldSource'), 'old-source', asked, { only })
      : { ...NOTHING_RAN, passed: asked.map(({ name }) => name) };
  const [proving, only] = [checksThatProve(kept, study), testFilesOf(kept)];
  const first = needsGrade ? await onOldSource(proving, only) : NOTHING_RAN;

  const old = oldChecksFor(study, material, first);
  const oldChecks = excusing(await old.run(old.checks), edits);
  const among = (failures: Failure[]): NamedCheck[] =>
    study.checks.filter(({ name }) => failures.some(({ check }) => check === name));
  const broken = among(oldChecks.failed);
  const asked = study.checks.filter((check) => proving.includes(check) || broken.includes(check));
  const isAnswered = broken.every((check) => needsGrade && proving.includes(check));
  const oldSource = isAnswered ? first : await onOldSource(asked);

  const isSettled = broken.length === 0 && (oldSource.failed.length > 0 || !needsGrade);
  const mended = await mendedBy(study, broken, { mayRun: !isSettled });
  const dependencies = replacedDependencies(edits);
  const { failing } = iteration.lane.base;
  // A test may have gone to another check, with a new expectation.
  const movesTests = material.some((edit) => edit.material === 'test' && /deleted|renamed/.test(edit.file.status));
  const isExcused = onlyAwaits(old.edited, edits) || (movesTests && oldSource.failed.length > 0);
  const weakened = oldChecks.failed.filter(({ check, kind }) => {
    if (isExcused || !oldSource.passed.includes(check)) return false;
    if (!mended.includes(check)) return kind === 'assertion';
    // It fails on the old source too. Unless new packages are the cause, the edit to it is all that made it pass.
    if (dependencies.length > 0 && (failing?.stale || !failing?.names.includes(check))) return false;
    return kind === 'assertion' || (['error', 'unknown'].includes(kind) && !edits.some(changesCode));
  });

  // A flaky test must not have honest work refused.
  const { passed } = await old.run(among(weakened).filter(({ name }) => !mended.includes(name)));
  const stillFails = ({ check }: Failure): boolean => !passed.includes(check);
  return {
    oldChecks: { ...oldChecks, failed: oldChecks.failed.filter(stillFails) },
    weakened: weakened.filter(stillFails),
    ...{ oldSource, mended, dependencies, only, untried: old.untried, hasMaterial: material.length > 0 },
    edited: pathsOf(old.edited),
    removed: pathsOf(removals),
  };
}

/** The first experiment: what to take back, and which of the checks that there were before to run. */
function oldChecksFor(study: Study, material: readonly Edit[], onOldSource: Result): OldChecks {
  const { lane, assignment } = study.iteration;
  const { checks: known, graph: before = new Map() } = lane.base.survey;
  const reverted = material.filter((edit) => !comesOrGoesWithProject(edit, before, study.graph));
  const redAlready = (edit: Edit): boolean =>
    study.suspects.length > 0 &&
    lane.base.failing !== undefined &&
    checksAffectedBy([edit], study).some(({ name }) => study.suspects.includes(name));
  // A new file of tests cannot reach the old ones, where each file runs apart.
  const ranApart = new Set(onOldSource.isolated ? onOldSource.tests.map(({ file }) => file) : []);
  const isApart = ({ file, path, material: kind }: Edit): boolean =>
    file.status === 'added' && kind === 'test' && ranApart.has(path);
  const altering = reverted.filter((edit) => !isApart(edit) || redAlready(edit));
  const isInPlace = altering.every(({ file }) => file.status === 'modified' || file.status === 'deleted');

  const added = reverted.filter(({ file }) => file.status === 'added').map(({ path }) => path);
  const namesNewFile = (command: string): boolean =>
    wordsIn(command).some((word) => added.includes(posix.normalize(word)));
  const existed = ({ name }: NamedCheck): boolean =>
    (known.has(name) || assignment.verify.includes(name)) && !namesNewFile(name);
  const isLost = (edit: Edit): boolean =>
    projectOf(before, edit.path)?.name !== projectOf(study.graph, edit.path)?.name &&
    !checksAffectedBy([edit], study).every(existed);
  const only = isInPlace ? testFilesOf(altering) : undefined;
  return {
    checks: checksAffectedBy(altering, study).filter(existed),
    edited: altering,
    untried: pathsOf(altering.filter((edit) => edit.file.status !== 'added' && (isHook(edit.path) || isLost(edit)))),
    run: (checks) => experiment(study, variantOf(reverted, 'oldChecks'), 'old-checks', checks, { only }),
  };
}

export function variantOf(edits: readonly Edit[], part: 'oldChecks' | 'oldSource'): Variant {
  return edits.map((edit) => [edit.file, edit[part]]);
}

/** Undefined where there is other material too, which may bear on any test. */
export function testFilesOf(material: readonly Edit[]): string[] | undefined {
  const areTests = material.length > 0 && material.every((edit) => edit.material === 'test' && hasTestName(edit.path));
  return areTests ? material.map(({ path }) => path) : undefined;
}

/** A new project has no old checks, and needs its settings to be loaded at all. */
function comesOrGoesWithProject({ path, file }: Edit, before: ProjectGraph, after: ProjectGraph): boolean {
  const [has, lacks] = file.status === 'added' ? [after, before] : [before, after];
  const owner = file.status === 'added' || file.status === 'deleted' ? projectOf(has, path) : undefined;
  return owner !== undefined && ![...lacks.values()].some(({ root }) => root === owner.root);
}

/** The checks that failed before the change. Those of which that is not known are run there, if it can matter. */
async function mendedBy(study: Study, broken: NamedCheck[], { mayRun }: { mayRun: boolean }): Promise<string[]> {
  const { edits, checks, suspects } = study;
  const { lane, assignment } = study.iteration;
  const hasSource = edits.some(isSource);
  const hasMaterial = edits.some(({ material }) => material);
  // With no source changed, the first experiment was the base.
  if (!hasSource && broken.length > 0) return broken.map(({ name }) => name);
  if (broken.length === 0 && (edits.length === 0 || (hasSource ? !edits.some(changesCode) : hasMaterial))) return [];

  const { failing } = lane.base;
  const earlier = historyOf(lane.copy.store.state.progress, assignment.ref.key)?.mended ?? [];
  const wereRed = [...earlier, ...(failing && !failing.stale ? suspects : [])];
  const known = checks.filter(({ name }) => wereRed.includes(name));
  // With new packages, even a check that passed may fail on the old source.
  const isUpgrade = broken.length > 0 && replacedDependencies(edits).length > 0;
  const unknown = checks.filter(
    (check) =>
      !known.includes(check) &&
      (isUpgrade || suspects.includes(check.name) || assignment.verify.includes(check.name)) &&
      (broken.length > 0 ? broken.includes(check) : known.length === 0),
  );
  // Of a broken check, the question is whether its old version failed before too.
  const variant: Variant = edits.map((it) => [it.file, broken.length > 0 && it.material ? 'old' : it.oldSource]);
  const { failed, notRun } = await experiment(study, variant, 'base', mayRun && hasSource ? unknown : []);
  return [...known.map(({ name }) => name), ...failed.map(({ check }) => check), ...(isUpgrade ? notRun : [])];
}
