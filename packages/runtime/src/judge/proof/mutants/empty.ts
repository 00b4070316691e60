import type { Hunk } from '../../../git/patch.js';
import { isJavaScript } from './javascript.js';
import { lineStarts, type Mutation } from './mutation.js';

/** Each has the function's body as its one group. */
const IN_JAVASCRIPT =
  /(?:\b(?!(?:constructor|if|for|while|switch|catch)\b)[\w$]+ ?(?:<[^<>()\n]*>)?\([^()]*\)(?::[^{};=\n]+)?|=>)\s*(\{(?:\s|\/\/.*\n|\/\*(?:(?!\*\/)[^])*\*\/)*\})/dg;
const IN_PYTHON = /\bdef (?!__init__)\w+\([^()]*\)[^:\n]*:\s*(pass)\b/dg;

/** An empty function has nothing to take away, so it is made to return something. */
export function emptyBodyMutations(path: string, text: string, hunks: readonly Hunk[]): Mutation[] {
  if (!isJavaScript(path) && !path.endsWith('.py')) return [];
  const [pattern, replacement] = isJavaScript(path)
    ? [IN_JAVASCRIPT, /\.[cm]?tsx?$/.test(path) ? '{ return 1 as never; }' : '{ return 1; }']
    : [IN_PYTHON, 'return 1'];
  const starts = lineStarts(text);
  const isChanged = ({ start }: Mutation): boolean =>
    hunks.some(({ after }) => (starts[after.from] ?? 0) <= start && start < (starts[after.to] ?? text.length));
  return [...text.matchAll(pattern)]
    .map(({ indices }) => {
      const [start = 0, end = 0] = indices?.[1] ?? [];
      return { start, end, replacement };
    })
    .filter(isChanged);
}
