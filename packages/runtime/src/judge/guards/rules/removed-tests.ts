import type { ChangedFile } from '../../../git/change.js';
import { count, listSome } from '../../../text/words.js';
import type { Finding, Rule } from '../rule.js';
import { readTestCode, type TestCode } from '../test-code.js';
import { goingWithSource, hasMoved, usesHelper, type TestFile } from '../test-fates.js';
import { hasTestName, isCode, isInTestFolder, isTestCode } from '../tests.js';

export const removedTests: Rule = {
  name: 'removed-tests',
  liftable: true,
  compares: (file, { files }) =>
    isTestCode(file.from ?? file.path) ||
    // A test may go with a function that this file has lost.
    (file.deletions > 0 && isCode(file.path) && shrinksTests(files)),
  judge(facts) {
    const tests = facts.files
      .filter(({ path, from = path }) => isTestCode(from) || isTestCode(path))
      .map((file): TestFile => {
        const path = file.from ?? file.path;
        const before = readTestCode(path, isTestCode(path) ? facts.textBefore(file) : '');
        return { file, path, before, after: readTestCode(file.path, stillRuns(file) ? facts.textAfter(file) : '') };
      });
    const living = new Set(tests.flatMap(({ after }) => [...after.cases, ...after.assertions]));

    const asserting = tests.filter(({ after }) => after.assertions.length > 0);
    const gone = new Set(
      tests.filter((test) => isEmptied(test) && !hasMoved(test, asserting, living) && !usesHelper(test, facts)),
    );
    const goesWithSource = goingWithSource(facts);
    const [retired, lost]: [TestFile[], TestFile[]] = [[], []];
    for (const test of gone) (goesWithSource(test) ? retired : lost).push(test);
    const thinned = tests.filter(
      (test) =>
        !gone.has(test) &&
        test.after.cases.length < test.before.cases.length &&
        test.before.cases.some((title) => !living.has(title)),
    );

    const findings: Finding[] = [];
    const pathsIn = (list: TestFile[]): string[] => list.map(({ path }) => path);
    if (lost.length > 0) {
      const message = `The change deletes or empties ${count(lost.length, 'test file')}. Put the tests back, and make them pass.`;
      findings.push({ message, files: pathsIn(lost) });
    }
    if (retired.length > 0) findings.push({ note: `Tests went with their source: ${listSome(pathsIn(retired))}.` });
    if (thinned.length > 0) findings.push({ note: `Fewer tests than before in ${listSome(pathsIn(thinned))}.` });
    return findings;
  },
};

const shrinking = new WeakMap<readonly ChangedFile[], boolean>();

/** It is asked for each file of a change. */
function shrinksTests(files: readonly ChangedFile[]): boolean {
  const known = shrinking.get(files) ?? files.some(({ additions, path }) => additions === 0 && isTestCode(path));
  shrinking.set(files, known);
  return known;
}

/** A test that loses the name by which its runner finds it is as good as deleted. */
function stillRuns({ path, from }: ChangedFile): boolean {
  if (!isTestCode(path)) return false;
  if (from === undefined || hasTestName(path) || !hasTestName(from)) return true;
  return !isInTestFolder(from) && !/\.(py|go)$/.test(path);
}

/** A support module among the tests has neither a test's name nor cases, and may go. */
function isEmptied({ file, path, before, after }: TestFile): boolean {
  if (before.cases.length === 0 && !before.isScript && !hasTestName(path)) return false;
  // Where few cases have an assertion, the file asserts in some way that the patterns don't know.
  if (before.assertions.length * 2 > before.cases.length)
    return after.assertions.length === 0 || lostAllCases(before, after);
  if (before.cases.length > 0) return after.cases.length === 0 && after.assertions.length <= before.assertions.length;
  const held = isTestCode(path) && (file.deletions > 0 || file.status === 'renamed');
  return held && (file.status === 'deleted' || !stillRuns(file));
}

/** Cases that became a table have titles that no pattern reads, but they bring new assertions. */
function lostAllCases(before: TestCode, after: TestCode): boolean {
  if (before.cases.length === 0 || after.cases.length > 0) return false;
  return (
    after.assertions.length < before.assertions.length &&
    after.assertions.every((line) => before.assertions.includes(line))
  );
}
