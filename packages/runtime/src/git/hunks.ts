import { git, type Repo } from './git.js';

/** Lines `from` up to, and not including, `to`, counted from 0. */
export interface Span {
  from: number;
  to: number;
}

/** Lines of the old text, and those that stand in their place. Either span may be empty. */
export interface Hunk {
  before: Span;
  after: Span;
}

/** Where two versions of a text file differ, by their object ids. */
export async function hunksBetween(repo: Repo, before: string, after: string): Promise<Hunk[]> {
  const flags = ['--no-ext-diff', '--no-textconv', '--no-color', '--text', '-U0', '--inter-hunk-context=0'];
  const patch = await git(repo, ['diff', ...flags, before, after]);
  return [...patch.matchAll(/^@@ -(\S+) \+(\S+) @@/gm)].map(([, old = '', now = '']) => ({
    before: spanOf(old),
    after: spanOf(now),
  }));
}

/** Git writes `start,length` from 1. It leaves out a length of 1, and names the line before an empty span. */
function spanOf(range: string): Span {
  const [start = 0, length = 1] = range.split(',').map(Number);
  const from = length === 0 ? start : start - 1;
  return { from, to: from + length };
}
