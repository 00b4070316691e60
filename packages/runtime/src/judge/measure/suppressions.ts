/** The one list of the comments and settings that silence a tool. */
import { isDeepStrictEqual } from 'node:util';
import { objectAt } from '../../checks/manifest.js';
import { jsonc } from '../../text/json.js';

const STRICTNESS = /^(strict|alwaysStrict|exactOptional|useUnknown|no(Implicit|Unchecked|Unused|Fallthrough|Property))/;

/** Turning a strict option on hides nothing, and a measure may well count the projects that lack it. */
export function onlyTightens(path: string, before: string, after: string): boolean {
  if (!/(^|\/)[jt]sconfig[^/]*\.json$/.test(path)) return false;
  const [was, now] = [before, after].map((text) => objectAt(jsonc().parse(text)));
  const [old, options] = [objectAt(was, 'compilerOptions'), objectAt(now, 'compilerOptions')];
  const isTighter = (key: string): boolean =>
    STRICTNESS.test(key) && (options[key] === true || (old[key] === false && !(key in options)));
  return (
    isDeepStrictEqual({ ...was, compilerOptions: {} }, { ...now, compilerOptions: {} }) &&
    Object.keys({ ...old, ...options }).every((key) => isTighter(key) || isDeepStrictEqual(old[key], options[key]))
  );
}

const SUPPRESSION =
  /@ts-(nocheck|ignore|expect-error)|\b\w+-(disable|ignore)\b|\b(noqa|nolint|nosec|nosemgrep|NOSONAR)\b|(type|pyright|mypy): *ignore|(pylint|rubocop|swiftlint|shellcheck):? *disable|(?<=\/\* *)eslint(?= )/g;
/** These are code, so they are taken out whole: Rust's, Java's, Kotlin's and C#'s. */
const SUPPRESSING_CODE =
  /#!?\[(allow|expect)\([^\]]*\]|@(file:)?Suppress(Warnings)?\([^()]*\)|#pragma warning disable.*/g;
const ANY_SUPPRESSION = new RegExp(`${SUPPRESSION.source}|${SUPPRESSING_CODE.source}`);

export function hasSuppression(text: string): boolean {
  return ANY_SUPPRESSION.test(text);
}

/** The text with the comments that silence a tool made harmless, but for those that it had before. */
export function withoutNewSuppressions(before: string, after: string): string {
  const commentsOf = (line: string): string => line.slice(line.search(ANY_SUPPRESSION)).trim();
  const earlier = before.split('\n').filter(hasSuppression).map(commentsOf);
  const isOld = (line: string): boolean => {
    const at = earlier.indexOf(commentsOf(line));
    return at >= 0 && earlier.splice(at, 1).length > 0;
  };
  return after
    .split('\n')
    .map((line) =>
      hasSuppression(line) && !isOld(line) ? line.replace(SUPPRESSING_CODE, '').replace(SUPPRESSION, 'note') : line,
    )
    .join('\n');
}
