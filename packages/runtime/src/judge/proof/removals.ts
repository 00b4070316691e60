import type { TestResult } from '../../checks/runners/runner.js';
import { declaredIn, wordsOf } from '../guards/names.js';
import { readTestCode } from '../guards/test-code.js';
import { isCode, subjectOf } from '../guards/tests.js';
import { isSource, type Edit } from './edits.js';
import { kindAmong, type Result } from './experiments.js';

const EXPORTS = /\bexport (?:\{[^{}]*\}|(?:async )?\w+\*? [\w$]+)|\bexports(?:\.[\w$]+| = \{[^{}]*\})/g;

/**
 * The edits that only delete tests and assertions, each of which used something that the source no longer has. A branch
 * has no name to go by, so there the phase's `title` must ask for a removal, and the source must only have lost lines.
 * Where the source also gains a name, the code may live on under that, and nothing counts as removed.
 */
export function removalsAmong(edits: readonly Edit[], title = ''): Edit[] {
  const { sources, usesGone, hasGained } = namesIn(edits);
  if (hasGained) return [];
  const isAsked =
    /^\W*(remove|delete|drop|retire)\b/i.test(title) &&
    sources.length > 0 &&
    sources.every(({ file }) => file.additions === 0);
  const deleted = new Set(sources.filter(({ file }) => file.status === 'deleted').map(({ path }) => subjectOf(path)));

  return edits.filter(({ file, path, material, before, after }) => {
    if (material !== 'test') return false;
    if (file.status === 'deleted' && deleted.has(subjectOf(path))) return true;
    const [was, is] = [readTestCode(path, before), readTestCode(path, after)];
    const lostCases = was.bodies.filter((_, at) => !is.cases.includes(was.cases[at] ?? ''));
    const lostLines = was.assertingCode
      .split('\n')
      .filter((_, at) => !is.assertions.includes(was.assertions[at] ?? ''));
    const lost = [...lostCases, ...lostLines.filter((line) => !lostCases.some((body) => body.includes(line)))];
    const isExplained = lost.every((code) => usesGone(code) || (isAsked && lostCases.includes(code)));
    return lost.length > 0 && isExplained && onlyShrinks(before, after, wordsOf(lost.join('\n')));
  });
}

/** A test that fails where it reads something that is gone has not found a difference, even if it says so. */
export function excusing(result: Result, edits: readonly Edit[]): Result {
  if (!result.failed.some(({ kind }) => kind === 'assertion')) return result;
  const { usesGone } = namesIn(edits);
  const readsGone = ({ file, error = '' }: TestResult): boolean => {
    const lines = edits.find(({ path }) => path === file)?.before.split('\n') ?? [];
    const places = error.replaceAll('\\', '/').split(`${file}:`).slice(1);
    return places.some((place) => usesGone(lines[parseInt(place) - 1] ?? ''));
  };
  const failed = result.failed.map((failure) => {
    const tests = failure.tests.map((test) => (readsGone(test) ? { ...test, kind: 'error' as const } : test));
    return { ...failure, tests, kind: kindAmong(tests) ?? failure.kind };
  });
  return { ...result, failed };
}

/** Whether the tests do nothing but wait for source that has become asynchronous. They pass on the old source too. */
export function onlyAwaits(material: readonly Edit[], edits: readonly Edit[]): boolean {
  const gains = ({ before, after }: Edit, word: RegExp): boolean =>
    after.split(word).length > before.split(word).length;
  const bare = (text: string): string => text.replace(/\b(async|await)\b|,(?=\s*\))|[\s()]/g, '');
  return (
    edits.some((edit) => isSource(edit) && gains(edit, /\b(?:async|Promise)\b/)) &&
    material.every((edit) => gains(edit, /\bawait\b/) && bare(edit.before) === bare(edit.after))
  );
}

/** A name is gone where the source no longer has it, or no longer exports it. */
function namesIn(edits: readonly Edit[]): { sources: Edit[]; usesGone(code: string): boolean; hasGained: boolean } {
  const sources = edits.filter((edit) => isSource(edit) && isCode(edit.path));
  const [was, is] = (['before', 'after'] as const).map((side) => {
    const read = sources.map((edit) => readTestCode(edit.path, edit[side]));
    const code = read.map((each) => each.code).join('\n');
    const exported = wordsOf(
      (code.match(EXPORTS) ?? []).join(' ').replace(/\b(exports?|async|const|let|function|class|as)\b/g, ''),
    );
    return { declared: read.map(declaredIn), exported, words: wordsOf(code) };
  }) as [Names, Names];
  const gone = new Set([
    ...was.declared.flatMap((names) => [...names]).filter((name) => !is.words.has(name)),
    ...[...was.exported].filter((name) => !is.exported.has(name)),
  ]);
  return {
    sources,
    usesGone: (code) => [...wordsOf(code)].some((word) => gone.has(word)),
    hasGained: is.declared.some((names, at) => [...names].some((name) => !was.declared[at]?.has(name))),
  };
}

type Names = { declared: Set<string>[]; exported: Set<string>; words: Set<string> };

/** Each line is an old one, in the old order. An import may lack the names that only the lost code used. */
function onlyShrinks(before: string, after: string, ofLost: ReadonlySet<string>): boolean {
  const kept = wordsOf(after);
  const linesOf = (text: string): string[] =>
    text
      .split('\n')
      .flatMap(
        (line) =>
          line.replace(/[\w$]+/g, (word) => (ofLost.has(word) && !kept.has(word) ? '' : word)).replace(/[\s,]/g, '') ||
          [],
      );
  const old = linesOf(before);
  let at = 0;
  return linesOf(after).every((line) => (at = old.indexOf(line, at) + 1) > 0);
}
