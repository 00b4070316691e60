import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { answer, fields, git, tryGitPatiently, type Repo } from './git.js';
import { resolveCommit } from './head.js';
import { resetPaths, restorePaths, WRITING_EVERYWHERE } from './tree.js';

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
  const index = join(repo.gitDir, 'ralph-carry.index');
  const aside = { ...repo, env: { ...repo.env, GIT_INDEX_FILE: index } };
  rmSync(`${index}.lock`, { force: true });
  await git(aside, ['read-tree', work.tree]);
  await resetPaths(aside, work.base, omit);
  const commit = await commitTree(repo, await git(aside, ['write-tree']), [work.base], CARRIED);
  rmSync(index);

  const args = [...WRITING_EVERYWHERE, '-c', 'rerere.enabled=false', 'cherry-pick', '--no-commit', commit];
  const { ok } = await tryGitPatiently(repo, args);
  const conflicts = ok ? [] : fields(await git(repo, ['diff', '--name-only', '-z', '--diff-filter=U']));
  // With no conflict to show for it, the failure is git's own: run it again to raise it.
  if (!ok && conflicts.length === 0) await git(repo, args);
  await git(repo, ['cherry-pick', '--quit']);
  return conflicts;
}

/** Brings a parked attempt back into a clean tree. Where it is gone or no longer applies, the tree stays clean. */
export async function unparkAttempt(repo: Repo, ref: string, omit: readonly string[]): Promise<boolean> {
  const base = ref.startsWith(ATTEMPTS) ? await answer(repo, ['rev-parse', '-q', '--verify', `${ref}^`]) : undefined;
  if (base === undefined) return false;
  let applied = false;
  try {
    applied = (await carry(repo, { base, tree: ref }, omit)).length === 0;
  } finally {
    if (!applied) await restorePaths(repo, 'HEAD', await stagedPaths(repo));
  }
  return applied;
}

async function stagedPaths(repo: Repo): Promise<string[]> {
  return fields(await git(repo, ['diff-index', '--cached', '--name-only', '-z', 'HEAD', '--']));
}

function commitTree(repo: Repo, tree: string, parents: string[], message: string): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', ...parents.flatMap((parent) => ['-p', parent]), tree];
  return git(repo, args, { input: message });
}
