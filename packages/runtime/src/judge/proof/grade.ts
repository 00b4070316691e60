import type { Proof } from '../../proof.js';
import { listSome, oneLine } from '../../text/words.js';
import type { Failure, Result } from './experiments.js';
import { brokenIn, MOST_BROKEN } from './broken.js';

/** What the experiments showed, with the facts that bear on it. */
export interface Findings {
  /** The old checks on the new source. */
  oldChecks: Result;
  /** The new checks on the old source. */
  oldSource: Result;
  /** The checks that failed before the change, and pass with it. */
  mended: readonly string[];
  /** Edited material that no experiment could try. */
  untried: readonly string[];
  /** Upgraded or removed, and the same in both experiments. */
  dependencies: readonly string[];
  /** The checks that are known to have failed with the dependencies as they were. */
  wereRed: readonly string[];
  hasMaterial: boolean;
  /** The source differs in more than comments, layout and documentation. */
  changesCode: boolean;
  /** A test may have gone to another check, with a new expectation. */
  movesTests: boolean;
  /** The edited tests expect what they did, of source that has become asynchronous. */
  onlyAwaits: boolean;
}

/** The old checks that fail, and whose new versions pass on the old source and on the new alike. */
export function weakenedIn(findings: Findings): Failure[] {
  const { oldChecks, oldSource, mended, dependencies, wereRed, changesCode, movesTests, onlyAwaits } = findings;
  if (onlyAwaits || (movesTests && oldSource.failed.length > 0)) return [];
  return oldChecks.failed.filter(({ check, kind }) => {
    if (!oldSource.passed.includes(check)) return false;
    if (!mended.includes(check)) return kind === 'assertion';
    // It fails on the old source too. Unless new packages are the cause, the edit to it is all that made it pass.
    if (dependencies.length > 0 && !wereRed.includes(check)) return false;
    return kind === 'assertion' || (['error', 'unknown'].includes(kind) && !changesCode);
  });
}

/** `isMeasured`: the work took the phase's measure to 0. */
export function gradeOf(findings: Findings & { isMeasured?: boolean }): Proof {
  const { oldChecks, oldSource, mended, untried, dependencies, hasMaterial } = findings;
  if (oldChecks.failed.length > 0) {
    const broken = brokenIn(oldChecks.failed, oldSource);
    const more = broken.length > MOST_BROKEN ? ` Of ${broken.length} failures, ${MOST_BROKEN} are listed.` : '';
    return {
      grade: 'changed-expectations',
      reason: `With the tests and settings as they were, ${named(oldChecks.failed)} on the new source.${more}`,
      broken: broken.slice(0, MOST_BROKEN),
    };
  }
  const blind = [...oldChecks.notRun, ...untried];
  if (blind.length > 0) return unproven(`The old version of ${listed(blind)} could not be run on the new source.`);
  if (findings.isMeasured) return { grade: 'proven', reason: "The phase's measure has fallen to 0." };
  if (mended.length > 0) {
    const reason = `${listed(mended)} failed before the change, and ${mended.length > 1 ? 'pass' : 'passes'} with it.`;
    return { grade: 'proven', reason, mended: mended.slice(0, 12) };
  }

  const lacksDependency = ({ kind, output }: Failure): boolean =>
    kind === 'loading' && dependencies.some((name) => output.includes(`'${name}`) || output.includes(`"${name}`));
  const caught = oldSource.failed.filter((failure) => !lacksDependency(failure));
  if (caught.length > 0) return { grade: 'proven', reason: `${named(caught)} on the old source, and not on the new.` };

  const stuck = [...oldSource.notRun, ...oldSource.failed.map(({ check }) => check)];
  if (stuck.length > 0) return unproven(`${listed(stuck)} could not be run on the old source.`);
  if (dependencies.length > 0) return unproven(`No check could be run with ${listed(dependencies)} as before.`);
  if (oldSource.passed.length > 0) return unproven(`${listed(oldSource.passed)} passed on the old source too.`);
  return unproven(
    hasMaterial ? 'No new check tells the new source from the old.' : 'No test changed, and none failed before.',
  );
}

function unproven(reason: string): Proof {
  return { grade: 'unproven', reason };
}

function named(failures: readonly Failure[]): string {
  return `${listed(failures.map(({ check }) => check))} ${failures.length > 1 ? 'fail' : 'fails'}`;
}

export function listed(names: readonly string[]): string {
  return listSome(
    names.map((name) => oneLine(name, 80)),
    4,
  );
}
