import { posix } from 'node:path';
import type { ChangedFile } from '../../git/change.js';
import { groupBy } from '../../text/group.js';
import { declaredIn, filesBehind, importsOf, literalsOf, wordsOf } from './names.js';
import type { Facts } from './rule.js';
import { readTestCode, type TestCode } from './test-code.js';
import { isCode, isTestPath, subjectOf } from './tests.js';

export interface TestFile {
  file: ChangedFile;
  /** Where it was before the change. */
  path: string;
  before: TestCode;
  /** Holds nothing where no runner would find the file any more. */
  after: TestCode;
}

/** Git sees a move only where most lines stay. A split, a merge and a port to another language are moves too. */
export function hasMoved(test: TestFile, tests: readonly TestFile[], living: ReadonlySet<string>): boolean {
  const heirs = tests.filter(({ before, after }) => after.assertions.length > before.assertions.length);
  const inherited = new Set(heirs.flatMap(({ after }) => after.cases));
  const { cases, assertions } = test.before;
  return (
    most(assertions, (line) => living.has(line)) ||
    most(cases, (title) => inherited.has(title)) ||
    heirs.some(({ file }) => isAbout(file.path, test.path)) ||
    heirs.some(
      ({ file, after }) => subjectOf(file.path) === subjectOf(test.path) && importsTheSame(after, test.before),
    ) ||
    tests.some((other) => other !== test && tabulates(other, test.before))
  );
}

/** Cases that became the rows of a table keep no title and no line, but they keep their values and what they call. */
function tabulates({ before, after }: TestFile, old: TestCode): boolean {
  if (after.assertions.length === 0) return false;
  const [had, has] = [before, after].map(({ code, strings }) => literalsOf(code, strings));
  const times = (literals: string[] = [], literal: string): number => literals.filter((it) => it === literal).length;
  const values = [old.assertingCode, old.bodies.join()].map((part) => new Set(literalsOf(part, old.strings)));
  return (
    importsTheSame(after, old) &&
    values.some((each) => most([...each].slice(0, 200), (value) => times(has, value) > times(had, value)))
  );
}

function importsTheSame(heir: TestCode, old: TestCode): boolean {
  const used = wordsOf(heir.code);
  return most(importedNames(old), (name) => used.has(name));
}

/** The file still runs, and leaves the asserting to a helper in another file. */
export function usesHelper({ file, before, after }: TestFile, facts: Facts): boolean {
  const [used, usedBefore] = [wordsOf(after.code), wordsOf(before.code)];
  if (used.size === 0) return false;
  const isNew = (name: string): boolean => used.has(name) && !usedBefore.has(name);
  const imports = importsOf(after);
  // A package's source is out of sight, so its name must tell.
  if (imports.some(({ from, names }) => /^[^.].*(test|assert|expect)/.test(from) && names.some(isNew))) return true;

  const changed = new Map(facts.files.flatMap((each) => (isCode(each.path) ? [[each.path, each]] : [])));
  const paths = new Set([...changed.keys(), ...imports.flatMap(({ from }) => filesBehind(file.path, from))]);
  return [...paths].some((path) => {
    if (path === file.path) return false;
    const helper = readTestCode(path, facts.textAt(path));
    const edit = changed.get(path);
    const isSupport = isTestPath(path);
    // Source throws too, so outside the tests only the words of an assertion library count.
    if (!(isSupport ? /./ : /assert|expect|should/i).test(helper.assertingCode)) return false;
    const hasGained =
      isSupport && edit && helper.assertions.length > readTestCode(path, facts.textBefore(edit)).assertions.length;
    const imported = imports.flatMap(({ from, names }) => (filesBehind(file.path, from).includes(path) ? names : []));
    return [...declaredIn(helper), ...imported].some((name) => (hasGained ? used.has(name) : isNew(name)));
  });
}

/** Tells whether a test goes with its source. The change is read once, since it may delete thousands of tests. */
export function goingWithSource(facts: Facts): (test: TestFile) => boolean {
  const sources = facts.files.filter(({ path }) => isCode(path) && !isTestPath(path));
  const paths = sources.flatMap(({ path, status }) => (status === 'deleted' ? path : []));
  const deleted: Deleted = {
    bySubject: groupBy(paths, subjectOf),
    folders: new Set(paths.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1)))),
    modules: new Set(paths.map(moduleOf)),
  };
  let gone: Set<string> | undefined;
  return (test) => goesWithFiles(test, deleted, facts) || goesWithFunctions(test, (gone ??= namesGone(sources, facts)));
}

/** The deleted source files. `folders` end in a slash. */
interface Deleted {
  bySubject: ReadonlyMap<string, readonly string[]>;
  folders: ReadonlySet<string>;
  modules: ReadonlySet<string>;
}

function moduleOf(path: string): string {
  return path.replace(/(\/index)?(\.[cm]?[jt]sx?)?$/, '');
}

function goesWithFiles({ file, path }: TestFile, { bySubject, folders, modules }: Deleted, facts: Facts): boolean {
  if (modules.size === 0) return false;
  if (bySubject.get(subjectOf(path))?.some((source) => isAbout(path, source))) return true;

  const area = areaOf(path);
  if (folders.has(area) && !facts.holdsWork(area)) return true;

  const imported = [...facts.textBefore(file).matchAll(/(?:from|require\(|import\(?) ?['"](\.[^'"\n]*)['"]/g)]
    .map(([, name = '']) => posix.join(posix.dirname(path), name))
    .filter((name) => !isTestPath(name));
  return imported.length > 0 && imported.every((name) => modules.has(moduleOf(name)));
}

/** What the source no longer defines. What was moved, or renamed with no test, is not gone. */
function namesGone(sources: readonly ChangedFile[], facts: Facts): Set<string> {
  const declared = (file: ChangedFile, text: string): Set<string> => declaredIn(readTestCode(file.path, text));
  const modules = sources.map((file) => ({
    before: declared(file, facts.textBefore(file)),
    after: declared(file, facts.textAfter(file)),
  }));
  const kept = new Set(modules.flatMap(({ after }) => [...after]));
  const tested = wordsOf(
    facts.files.flatMap((file) => (isTestPath(file.path) ? facts.textAfter(file) : [])).join('\n'),
  );
  const hasLost = ({ before, after }: (typeof modules)[number]): boolean =>
    after.size < before.size || [...after].every((name) => before.has(name) || tested.has(name));
  return new Set(modules.filter(hasLost).flatMap(({ before }) => [...before].filter((name) => !kept.has(name))));
}

/** Every case is about something that is gone. */
function goesWithFunctions({ before: test }: TestFile, gone: ReadonlySet<string>): boolean {
  const [own, imported] = [declaredIn(test), new Set(importedNames(test))];
  const mentionsGone = (code: string): boolean => [...wordsOf(code)].some((name) => gone.has(name) && !own.has(name));
  const isAboutGone = (body: string): boolean =>
    mentionsGone(body) || (imported.size > 0 && ![...wordsOf(body)].some((name) => imported.has(name)));
  const parts = test.bodies.length > 0 ? test.bodies : test.assertingCode.split('\n');
  return mentionsGone(test.code) && parts.every(isAboutGone);
}

function importedNames(test: TestCode): string[] {
  return importsOf(test).flatMap(({ names }) => names);
}

function most(items: readonly string[], holds: (item: string) => boolean): boolean {
  return items.filter(holds).length * 2 > items.length;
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
