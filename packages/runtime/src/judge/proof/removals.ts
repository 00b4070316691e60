import { posix } from 'node:path';
import { isCode } from '../../workspace/kinds/files.js';
import { readCode } from '../../checks/code.js';
import { lostBy, SourceChange } from '../guards/test-fates.js';
import { isSource, type Edit } from './edits.js';
import { kindAmong, type Result } from './experiments.js';

export function sourceChangeIn(edits: readonly Edit[]): SourceChange {
  const codeOf = (some: readonly Edit[]): Edit['code'][] => some.map(({ code }) => code);
  return new SourceChange(codeOf(edits.filter(isSource)), codeOf(edits.filter(({ material }) => material === 'test')));
}

/**
 * The edits that only delete tests and assertions, each of which used something that the source no longer has. A branch
 * has no name to go by, so there the phase's `title` must ask for a removal, and the source must only have lost lines.
 * Where the source also gains a name, the code may live on under that, and nothing counts as removed.
 */
export function removalsAmong(edits: readonly Edit[], title = ''): Edit[] {
  const shrunk = edits.filter((edit) => edit.material === 'test' && onlyShrinks(edit));
  const sources = edits.filter(isSource);
  const source = shrunk.length > 0 && sources.length > 0 ? sourceChangeIn(edits) : undefined;
  if (source?.gained.size !== 0) return [];
  const isAsked =
    /^\W*(remove|delete|drop|retire)\b/i.test(title) &&
    sources.every(({ file, path }) => !isCode(path) || file.additions === 0);
  return shrunk.filter(({ code }) => {
    const { cases, lines } = lostBy(code);
    return source.explains(code) || (isAsked && cases.length > 0 && lines.length === 0);
  });
}

/** A test that fails for want of something that is gone has not found a difference, even if it says so. */
export function excusing(result: Result, edits: readonly Edit[]): Result {
  if (!result.failed.some(({ kind }) => kind === 'assertion')) return result;
  const source = sourceChangeIn(edits);
  const tests = edits.filter(({ material }) => material === 'test');
  const readsGone = (error = ''): boolean =>
    tests.some(({ code, before }) => {
      const places = error.split(`${posix.basename(code.path)}:`).slice(1);
      const ends = places.map((place) => before.split('\n', parseInt(place)).join('\n').length);
      return ends.some((end) => source.explainsFailure(code, readCode(code.path, before, end).code.length));
    });
  const failed = result.failed.map((failure) => {
    const tests = failure.tests.map((test) => (readsGone(test.error) ? { ...test, kind: 'error' as const } : test));
    return { ...failure, tests, kind: kindAmong(tests) ?? (readsGone(failure.output) ? 'error' : failure.kind) };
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

/** Each word and sign is an old one, in the old order. */
function onlyShrinks({ before, after }: Edit): boolean {
  const [old = [], now = []] = [before, after].map((text): string[] => text.match(/[\w$]+|[^\s,]/g) ?? []);
  let at = 0;
  return now.every((token) => (at = old.indexOf(token, at) + 1) > 0);
}
