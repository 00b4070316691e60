import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { diffTrees, type ChangedFile } from './change.js';
import { answer, fields, git, tryGitPatiently, type Repo } from './git.js';
import { resolveCommit } from './head.js';
import { bringIntoSight, isSparse, resetPaths, restorePaths, WRITING_EVERYWHERE } from './tree.js';

export const ATTEMPTS = 'refs/ralph/attempts/';
/** Ends the ref of an attempt that holds a secret, and so is never pushed. */
export const LOCAL_ONLY = '-local';

/** Git names the commit in a conflict marker, which tells Ralph's markers from those in a test fixture. */
const CARRIED = 'Ralph: carried work';
export const CONFLICT_MARKER = /^>{7} [0-9a-f]+(\.\.\.)? \(?Ralph: carried work/m;

export interface Attempt {
  /** A commit, or a snapshot. */
  base: string;
  tree: string;
  /** Commits that may be about to lose their last ref. */
  tips: readonly string[];
  /** The ref, below `ATTEMPTS` and without its unique ending. */
  name: string;
  message: string;
  secret: boolean;
}

/** Keeps a tree under a new ref, as a commit on its base. */
export async function parkAttempt(repo: Repo, { base, tree, tips, name, message, secret }: Attempt): Promise<string> {
  const parent = (await resolveCommit(repo, base)) ?? (await commitTree(repo, base, [], 'Ralph: base of an attempt'));
  const commit = await commitTree(repo, tree, [...new Set([parent, ...tips])], message);
  const ref = `${ATTEMPTS}${name}-${commit.slice(0, 7)}${secret ? LOCAL_ONLY : ''}`;
  await git(repo, ['update-ref', ref, commit]);
  return ref;
}

/**
 * Applies what `tree` changed since `base` to HEAD, whose files must be clean, leaving out `omit`.
 * Returns the files that conflict; they are left with markers.
 */
export async function carry(
  repo: Repo,
  work: { base: string; tree: string },
  omit: readonly string[],
): Promise<string[]> {
  const commit = await commitTree(repo, await treeWithout(repo, work, omit), [work.base], CARRIED);
  const args = [...WRITING_EVERYWHERE, '-c', 'rerere.enabled=false', 'cherry-pick', '--no-commit', commit];
  const { ok } = await tryGitPatiently(repo, args);
  const conflicts = ok ? [] : fields(await git(repo, ['diff', '--name-only', '-z', '--diff-filter=U']));
  // With no conflict to show for it, the failure is git's own: run it again to raise it.
  if (!ok && conflicts.length === 0) await git(repo, args);
  await git(repo, ['cherry-pick', '--quit']);
  if (isSparse(repo)) await bringIntoSight(repo, await stagedPaths(repo));
  return conflicts;
}

/**
 * Brings a parked attempt back into a clean tree, without the files that `isOmitted` names.
 * Where it is gone or no longer applies, the tree stays clean.
 */
export async function unparkAttempt(
  repo: Repo,
  ref: string,
  isOmitted: (file: ChangedFile) => boolean,
): Promise<boolean> {
  const base = ref.startsWith(ATTEMPTS) ? await answer(repo, ['rev-parse', '-q', '--verify', `${ref}^`]) : undefined;
  if (base === undefined) return false;
  const omit = (await diffTrees(repo, base, ref)).files.filter(isOmitted).map(({ path }) => path);
  let applied = false;
  try {
    applied = (await carry(repo, { base, tree: ref }, omit)).length === 0;
  } finally {
    if (!applied) await restorePaths(repo, 'HEAD', await stagedPaths(repo));
  }
  return applied;
}

/** A tree in which some paths are as `base` has them. */
export async function treeWithout(
  repo: Repo,
  { base, tree }: { base: string; tree: string },
  omit: readonly string[],
): Promise<string> {
  const index = join(repo.gitDir, 'ralph-carry.index');
  const aside = { ...repo, env: { ...repo.env, GIT_INDEX_FILE: index } };
  rmSync(`${index}.lock`, { force: true });
  await git(aside, ['read-tree', tree]);
  await resetPaths(aside, base, omit);
  const result = await git(aside, ['write-tree']);
  rmSync(index);
  return result;
}

/** A copy of a commit with another tree, on the `copies` of its parents. It is the commit itself where nothing differs. */
export async function copyCommit(
  repo: Repo,
  commit: string,
  { tree, copies }: { tree?: string; copies: ReadonlyMap<string, string> },
): Promise<string> {
  const text = await git(repo, ['cat-file', 'commit', commit]);
  const end = text.includes('\n\n') ? text.indexOf('\n\n') : text.length;
  const header = text
    .slice(0, end)
    .replace(/^tree \w+/, (line) => (tree === undefined ? line : `tree ${tree}`))
    .replace(/(?<=^parent )\w+/gm, (parent) => copies.get(parent) ?? parent);
  if (header === text.slice(0, end)) return commit;
  const unsigned = header.replace(/\ngpgsig\S* .*(\n .*)*/g, '');
  return git(repo, ['hash-object', '-t', 'commit', '-w', '--stdin'], { input: `${unsigned}${text.slice(end)}\n` });
}

async function stagedPaths(repo: Repo): Promise<string[]> {
  return fields(await git(repo, ['diff-index', '--cached', '--name-only', '-z', 'HEAD', '--']));
}

function commitTree(repo: Repo, tree: string, parents: string[], message: string): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', ...parents.flatMap((parent) => ['-p', parent]), tree];
  return git(repo, args, { input: message });
}
