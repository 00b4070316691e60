import { posix } from 'node:path';
import type { ChangedFile } from '../../../git/change.js';
import { count } from '../../../text/words.js';
import { hasTestName, isCode, isInTestFolder, isTestCode, isTestPath } from '../../../workspace/kinds/files.js';
import { declaredIn, filesBehind, readCode, wordsOf, type Code } from '../../../checks/code.js';
import { pointOut, refuse, type Facts, type Rule } from '../rule.js';
import { readTestCode, titlesIn } from '../test-code.js';
import { hasMoved, SourceChange, versionsOf, type Versions } from '../test-fates.js';

export const removedTests: Rule = {
  name: 'removed-tests',
  liftable: true,
  // A test may go with what any other file has lost.
  compares: ({ files }) =>
    files.some((file) => isTest(file) && (file.deletions > 0 || file.status === 'renamed'))
      ? files.filter(({ path, from = path }) => isCode(from))
      : files.filter(isTest),
  judge(facts) {
    const { files, textBefore, textAfter } = facts;
    const tests = files.filter(isTest).map((file) => {
      const before = isTestCode(file.from ?? file.path) ? textBefore(file) : '';
      return versionsOf(file, before, stillRuns(file) ? textAfter(file) : '');
    });
    const asserting = tests.filter(({ after }) => after.assertions.length > 0);
    const emptied = tests.filter(isEmptied);
    const gone = new Set(emptied.filter((test) => !hasMoved(test, asserting) && !usesHelper(test, facts)));
    const titles = new Set(tests.flatMap(({ after }) => titlesIn(after)));
    const isThinned = ({ before, after }: Versions): boolean =>
      after.cases.length < before.cases.length && before.cases.some(({ title }) => !titles.has(title));
    const thinned = tests.filter((test) => !gone.has(test) && isThinned(test)).map(({ path }) => path);

    const sources = files.filter(({ path }) => gone.size > 0 && isCode(path) && !isTestPath(path));
    const versions = sources.map((file) => versionsOf(file, textBefore(file), textAfter(file)));
    const source = new SourceChange(versions, tests);
    const [retired, lost]: [string[], string[]] = [[], []];
    for (const test of gone) (source.explains(test) || wentWithFolder(test, facts) ? retired : lost).push(test.path);
    const message = `The change deletes or empties ${count(lost.length, 'test file')}. Put the tests back, and make them pass.`;
    return [
      ...refuse(lost, message),
      ...pointOut('Tests went with their source:', retired),
      ...pointOut('Fewer tests than before in', thinned),
    ];
  },
};

function isTest({ path, from = path }: ChangedFile): boolean {
  return isTestCode(from) || isTestCode(path);
}

/** A test that loses the name by which its runner finds it is as good as deleted. */
function stillRuns({ path, from }: ChangedFile): boolean {
  if (!isTestCode(path)) return false;
  if (from === undefined || hasTestName(path) || !hasTestName(from)) return true;
  return !isInTestFolder(from) && !/\.(py|go)$/.test(path);
}

function isEmptied({ file, path, before, after }: Versions): boolean {
  // A support module among the tests has no test's name, no cases and no assertion at the top level. It may go.
  if (before.cases.length === 0 && !hasTestName(path) && !/^(await )?(assert|expect)\w*[ .(]/m.test(before.code))
    return false;
  const [had, has] = [before.assertions, after.assertions];
  // Where few cases have an assertion, the file asserts in some way that the patterns don't know.
  const areKnown = had.length * 2 > before.cases.length;
  if (areKnown && has.length === 0) return true;
  if (before.cases.length === 0)
    return !areKnown && (file.status === 'deleted' ? file.deletions > 0 : !stillRuns(file));
  // Cases that became a table have titles that no pattern reads, but they bring new assertions.
  const hasNoNew = areKnown
    ? has.length < had.length && has.every((line) => had.includes(line))
    : has.length <= had.length;
  return after.cases.length === 0 && hasNoNew;
}

/** The file leaves the asserting to a function of another file. */
function usesHelper({ file, before, after }: Versions, facts: Facts): boolean {
  const [used, usedBefore] = [wordsOf(after.code), wordsOf(before.code)];
  const isNew = (name: string): boolean => used.has(name) && !usedBefore.has(name);
  // Source throws too, so outside the tests only the words of an assertion library count.
  const assertionsIn = (path: string, text = facts.textAt(path)): number =>
    readTestCode(path, text).asserting.filter((line) => isTestPath(path) || /assert|expect|should/i.test(line)).length;

  const folders = ['.', posix.dirname(file.path), posix.join(file.path, '../..')];
  // A package's source is out of sight, so its name must tell.
  const asserts = (module: Code['imports'][number]): boolean =>
    /^[^.].*(test|assert|expect)/.test(module.from) ||
    filesBehind(module, file.path, folders).some((path) => assertionsIn(path) > 0);
  const isImported = after.imports.some((module) => module.names.some(isNew) && asserts(module));
  const hasTakenOver = (other: ChangedFile): boolean =>
    assertionsIn(other.path) > assertionsIn(other.path, facts.textBefore(other)) &&
    declaredIn(readCode(other.path, facts.textAfter(other))).some((name) => used.has(name));
  const mayHelp = (other: ChangedFile): boolean => other !== file && isCode(other.path) && other.additions > 0;
  return isImported || (used.size > 0 && facts.files.filter(mayHelp).some(hasTakenOver));
}

/** The folder that held it, or its test folder, has lost source and has nothing left. */
function wentWithFolder({ path }: Versions, { files, holdsWork }: Facts): boolean {
  const area = path.replace(/(?<=^|\/)((tests?|__tests__|spec)\/.*|[^/]*)$/, '');
  const wasSource = (file: ChangedFile): boolean =>
    file.path.startsWith(area) && isCode(file.path) && !isTestPath(file.path);
  return !holdsWork(area) && files.some(wasSource);
}
