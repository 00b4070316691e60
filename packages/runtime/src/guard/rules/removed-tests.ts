import { posix } from 'node:path';
import type { ChangedFile } from '../../git/change.js';
import { count, listSome } from '../../text/words.js';
import type { Facts, Finding, Rule } from '../rule.js';
import { readTestCode, type TestCode } from '../test-code.js';
import { hasTestName, isCode, isInTestFolder, isTestCode, isTestPath, subjectOf } from '../tests.js';

interface TestFile {
  file: ChangedFile;
  /** Where it was before the change. */
  path: string;
  before: TestCode;
  /** Holds nothing where no runner would find the file any more. */
  after: TestCode;
}

export const removedTests: Rule = {
  name: 'removed-tests',
  liftable: true,
  compares: (file) => isTestCode(file.from ?? file.path),
  judge(facts) {
    const tests = facts.files
      .filter(({ path, from = path }) => isTestCode(from) || isTestCode(path))
      .map((file): TestFile => {
        const path = file.from ?? file.path;
        const before = readTestCode(path, isTestCode(path) ? facts.textBefore(file) : '');
        return { file, path, before, after: readTestCode(file.path, stillRuns(file) ? facts.textAfter(file) : '') };
      });
    const living = new Set(tests.flatMap(({ after }) => [...after.cases, ...after.assertions]));
    const sources = facts.files.filter(({ status, path }) => status === 'deleted' && isCode(path) && !isTestPath(path));

    const gone = tests.filter((test) => isEmptied(test) && !hasMoved(test, tests, living));
    const retired = gone.filter((test) => goesWithSource(test, sources, facts));
    const lost = gone.filter((test) => !retired.includes(test));
    const thinned = tests.filter(
      (test) =>
        !gone.includes(test) &&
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

/** Git sees a move only where most lines stay. A split, a merge and a port to another language are moves too. */
function hasMoved(test: TestFile, tests: readonly TestFile[], living: ReadonlySet<string>): boolean {
  const mostLive = (marks: string[]): boolean =>
    marks.length > 0 && marks.filter((mark) => living.has(mark)).length * 2 > marks.length;
  const heirs = tests.filter(({ before, after }) => after.assertions.length > before.assertions.length);
  const inherited = new Set(heirs.flatMap(({ after }) => after.cases));
  const { cases, assertions } = test.before;
  return (
    mostLive(assertions) ||
    (cases.length > 0 && cases.filter((title) => inherited.has(title)).length * 2 > cases.length) ||
    heirs.some(({ file }) => isAbout(file.path, test.path)) ||
    // The cases stay, and their assertions went to a support module.
    (test.after.cases.length > 0 &&
      heirs.some(({ file, after }) => after.cases.length === 0 && !hasTestName(file.path)))
  );
}

function goesWithSource({ file, path }: TestFile, sources: readonly ChangedFile[], facts: Facts): boolean {
  if (sources.length === 0) return false;
  if (sources.some((source) => isAbout(path, source.path))) return true;

  const area = areaOf(path);
  const withinArea = sources.some((source) => source.path.startsWith(area));
  if (area !== '' && withinArea && !facts.holdsWork(area)) return true;

  const bare = (name: string): string => name.replace(/(\/index)?(\.[cm]?[jt]sx?)?$/, '');
  const imported = [...facts.textBefore(file).matchAll(/(?:from|require\(|import\(?) ?['"](\.[^'"\n]*)['"]/g)]
    .map(([, name = '']) => posix.join(posix.dirname(path), name))
    .filter((name) => !isTestPath(name));
  return imported.length > 0 && imported.every((name) => sources.some((source) => bare(source.path) === bare(name)));
}

/** Two files share a subject, and lie in the same part of the repository. */
function isAbout(one: string, other: string): boolean {
  const place = (path: string): string =>
    `${posix.dirname(path)}/`.replace(/(?<=^|\/)(\.|src|lib|main|tests?|__tests__|spec|unit|integration)\//g, '');
  const [here, there] = [place(one), place(other)];
  const common = /^(index|main|mod|__init__)$/.test(subjectOf(one));
  const near =
    here === there || (!common && (here.startsWith(there) || there.startsWith(here) || there.endsWith(`/${here}`)));
  return near && subjectOf(one) === subjectOf(other);
}

/** The folder whose code a test is about: the one that holds it, or its test folder. */
function areaOf(path: string): string {
  return path.replace(/(?<=^|\/)((tests?|__tests__|spec)\/.*|[^/]*)$/, '');
}
