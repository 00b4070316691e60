import { writeFileSync } from 'node:fs';
import { pathsOf, type Change } from './change.js';
import { git, literal, type Repo } from './git.js';

/** Keeps a command line within Windows' limit. */
const MOST_PATH_CHARACTERS = 24_000;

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

/** `leftOut` are the files that differ between the change's trees, and yet are not part of it, unless it lists them. */
export async function writePatch(
  repo: Repo,
  change: Change,
  { file, leftOut }: { file: string; leftOut: readonly string[] },
): Promise<void> {
  if (change.files.length === 0) return writeFileSync(file, '');
  await git(repo, ['diff-tree', '-r', '-p', '-M', `--output=${file}`, ...rangeOf(change, leftOut)]);
}

/** Whether two changes add and remove the same lines of the same files, wherever in those files they now stand. */
export async function sameEdits(repo: Repo, changes: [Change, Change], leftOut: readonly string[]): Promise<boolean> {
  const [one, other] = changes;
  if (one.files.length !== other.files.length) return false;
  if (one.files.length === 0) return true;
  const editsOf = async (change: Change): Promise<string> => {
    const patch = await git(repo, ['diff-tree', '-r', '-p', '-U0', '--binary', '-M', ...rangeOf(change, leftOut)]);
    return patch.replace(/^(@@|index|similarity) .*/gm, '');
  };
  return (await editsOf(one)) === (await editsOf(other));
}

function rangeOf({ base, tree, files }: Change, leftOut: readonly string[]): string[] {
  const paths = pathsOf(files);
  const named = literal(paths);
  const hidden = leftOut.filter((path) => !paths.includes(path));
  const fits = named.join(' ').length < MOST_PATH_CHARACTERS;
  return [base, tree, '--', ...(fits ? named : hidden.map((path) => `:(exclude,literal)${path}`))];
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
