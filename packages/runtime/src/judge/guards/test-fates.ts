/** What has become of the tests that a change takes out of a file. The guards and the proof both ask here. */
import { posix } from 'node:path';
import type { ChangedFile } from '../../git/change.js';
import { groupBy } from '../../text/group.js';
import { isTestPath, subjectOf } from '../../workspace/kinds/files.js';
import { declaredIn, filesBehind, spell, valuesOf, wordsOf, type Code } from '../../checks/code.js';
import { readTestCode, titlesIn, type TestCode } from './test-code.js';

/** A changed file of code, in both versions. */
export interface Versions {
  file: ChangedFile;
  /** Where it was before the change. */
  path: string;
  before: TestCode;
  after: TestCode;
}

export function versionsOf(file: ChangedFile, before: string, after: string): Versions {
  const path = file.from ?? file.path;
  return { file, path, before: readTestCode(path, before), after: readTestCode(file.path, after) };
}

/** The files to which some of a file's tests have gone. Git sees a move only where most lines stay. */
export function heirsOf(test: Versions, tests: readonly Versions[]): Versions[] {
  const lost = new Set(without(marksOf(test.before), marksOf(test.after)));
  const inherits = ({ before, after }: Versions): boolean =>
    without(marksOf(after), marksOf(before)).some((mark) => lost.has(mark));
  return tests.filter((other) => lost.size > 0 && other !== test && (inherits(other) || restates(other, test)));
}

/** Whether most of a file's tests live on in those of `asserting`. */
export function hasMoved(test: Versions, asserting: readonly Versions[]): boolean {
  const lines = new Set(asserting.flatMap(({ after }) => after.assertions));
  const titles = new Set(asserting.filter(hasGrown).flatMap(({ after }) => titlesIn(after)));
  return (
    most(test.before.assertions, (line) => lines.has(line)) ||
    most(titlesIn(test.before), (title) => titles.has(title)) ||
    asserting.some((other) => other !== test && restates(other, test))
  );
}

/** A port to another runner keeps its subject. Cases that became the rows of a table keep their values and what they call. */
function restates(heir: Versions, { path, before: old, after: left }: Versions): boolean {
  if (left.cases.length * left.assertions.length > 0 || heir.after.assertions.length === 0) return false;
  if (hasGrown(heir) && isAbout(heir.file.path, path)) return true;
  const used = wordsOf(heir.after.code);
  if (!most(importedBy(old), (name) => used.has(name))) return false;
  if (hasGrown(heir) && subjectOf(heir.file.path) === subjectOf(path)) return true;
  const [had, has] = [heir.before, heir.after].map((side) => groupBy(valuesOf(side, side.code), String));
  const isGained = (value: string): boolean => (has?.get(value)?.length ?? 0) > (had?.get(value)?.length ?? 0);
  const parts = [old.asserting, old.cases.map(({ body }) => body)];
  return parts.some((part) => most([...new Set(valuesOf(old, part.join()))], isGained));
}

/** What the source has lost and gained, as far as a test can name it. */
export class SourceChange {
  /** No longer defined, or no longer exported. What has only moved is not among them. */
  readonly #gone: ReadonlySet<string>;
  /** New in some module. */
  readonly gained: ReadonlySet<string>;
  /** Those that are gone, and whose module has no untested new name in their place. */
  readonly #retired: ReadonlySet<string>;
  readonly #deleted: ReadonlyMap<string, readonly string[]>;

  constructor(
    private readonly sources: readonly Versions[],
    tests: readonly Versions[],
  ) {
    const [was, is] = [sources.map(({ before }) => namesOf(before)), sources.map(({ after }) => namesOf(after))];
    this.#gone = new Set(lostFrom(was, is));
    const changes = sources.map((_, at) => {
      const [old, now] = [was.slice(at, at + 1), is.slice(at, at + 1)];
      return { lost: lostFrom(old, now), added: lostFrom(now, old) };
    });
    this.gained = new Set(changes.flatMap(({ added }) => added));

    const tested = wordsOf(tests.map(({ after }) => after.code).join('\n'));
    const retired = changes.flatMap(({ lost, added }) =>
      lost.length > added.length || added.every((name) => tested.has(name)) ? lost : [],
    );
    this.#retired = new Set(retired.filter((name) => this.#gone.has(name)));
    const deleted = sources.flatMap(({ file, path }) => (file.status === 'deleted' ? path : []));
    this.#deleted = groupBy(deleted, subjectOf);
  }

  /** Whether all that a file of tests has lost was about code that the source has lost. */
  explains({ path, before, after }: Versions): boolean {
    const isEmptied = after.cases.length + after.assertions.length === 0;
    if (after.assertions.length === 0 && this.#tookModuleOf(path, before)) return true;
    const imported = new Set(importedBy(before));
    // In a file that goes whole, a case may reach the code through a variable that they all share.
    const isIndirect = (part: string): boolean => isEmptied && imported.size > 0 && !mentions(before, part, imported);
    const { cases, lines } = lostBy({ before, after });
    const parts = isEmptied && cases.length > 0 ? cases : [...cases, ...lines];
    const usesRetired = (part: string): boolean => mentions(before, part, this.#retired);
    return parts.length > 0 && usesRetired(before.code) && parts.every((part) => usesRetired(part) || isIndirect(part));
  }

  /**
   * Whether an old test that fails in the line that ends at an index of its masked code names something that is gone.
   * That may be its way to call a function which has lost a parameter, or the message that a deleted test expected.
   */
  explainsFailure({ before, after }: Versions, end: number): boolean {
    const line = before.code.slice(before.code.lastIndexOf('\n', end - 1), end);
    const { title, body = line } = before.cases.findLast(({ at }) => at < end) ?? {};
    const says = (side: 'before' | 'after', text: string): boolean =>
      this.sources.some((source) => source[side].strings.some((string) => string.includes(text)));
    const isDeleted = title !== undefined && !titlesIn(after).includes(title);
    const messages = valuesOf(before, isDeleted ? body : '').map((text) => text.replace(/\\|^\^|\$$/g, ''));
    const isGone = (text: string): boolean => /\w \w/.test(text) && says('before', text) && !says('after', text);
    const isGivenUp = (name: string): boolean =>
      this.sources.some((it) => Number(it.after.arities.get(name)) < Number(it.before.arities.get(name))) &&
      !callsOf(name, before, body).some((call) => callsOf(name, after, after.code).includes(call));
    return mentions(before, body, this.#gone) || messages.some(isGone) || [...wordsOf(body)].some(isGivenUp);
  }

  /** The module that it is named for is deleted, or all those that it imports are. */
  #tookModuleOf(path: string, test: Code): boolean {
    if (this.#deleted.get(subjectOf(path))?.some((source) => isAbout(path, source))) return true;
    const imported = test.imports.filter(({ from }) => from[0] === '.' && !isTestPath(posix.join(path, '..', from)));
    const isDeleted = (file: string): boolean => this.#deleted.get(subjectOf(file))?.includes(file) === true;
    return imported.length > 0 && imported.every((module) => filesBehind(module, path, []).some(isDeleted));
  }
}

/** The masked code of the cases that a file no longer has, and of the assertions that it has lost outside those. */
export function lostBy({ before, after }: Pick<Versions, 'before' | 'after'>): { cases: string[]; lines: string[] } {
  const [titles, assertions] = [new Set(titlesIn(after)), new Set(after.assertions)];
  const cases = before.cases.flatMap(({ title, body }) => (titles.has(title) ? [] : body));
  const inCases = new Set(cases.flatMap((body) => body.split('\n')).map((line) => line.trim()));
  const lines = before.asserting.filter((_, at) => !assertions.has(before.assertions[at] ?? ''));
  return { cases, lines: lines.filter((line) => !inCases.has(line.trim())) };
}

/** Whether a part of masked code has one of the names, as a word or as a whole string. */
export function mentions(masked: Code, part: string, names: ReadonlySet<string>): boolean {
  return [...wordsOf(part), ...valuesOf(masked, part)].some((word) => names.has(word));
}

/** The arguments of each call, whatever their layout. */
function callsOf(name: string, masked: Code, part: string): string[] {
  const calls = part.split(`${name}(`).map((rest) => /^(?:[^()]|\([^()]*\))*/.exec(rest)?.[0] ?? '');
  return calls.slice(1).map((call) => spell(masked, call).replace(/[\s,]/g, ''));
}

type Names = Record<'declared' | 'exported', string[]>;

/** Rust declares its tests in the source, and a test is not the code that it tests. */
function namesOf(module: TestCode): Names {
  return { declared: without(declaredIn(module), titlesIn(module)), exported: module.exported };
}

function lostFrom(some: readonly Names[], others: readonly Names[]): string[] {
  const all = (modules: readonly Names[], kind: keyof Names): string[] => modules.flatMap((module) => module[kind]);
  const undeclared = without(all(some, 'declared'), all(others, 'declared'));
  return without([...new Set([...undeclared, ...all(some, 'exported')])], all(others, 'exported'));
}

function marksOf(test: TestCode): string[] {
  return test.cases.length > 0 ? titlesIn(test) : test.assertions;
}

function hasGrown({ before, after }: Versions): boolean {
  return after.assertions.length > before.assertions.length;
}

function importedBy(test: Code): string[] {
  return test.imports.flatMap(({ names }) => names);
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

function most(items: readonly string[], holds: (item: string) => boolean): boolean {
  return items.filter(holds).length * 2 > items.length;
}

function without(items: readonly string[], others: readonly string[]): string[] {
  const left = new Set(others);
  return items.filter((item) => !left.has(item));
}
