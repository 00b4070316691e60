import { mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git, tryGit, type Repo } from './git.js';
import { findRepo } from './repo.js';

/** Lends a linked worktree with a commit's files, for a job of git's that needs a HEAD of its own. */
export async function withWorktree<T>(repo: Repo, commit: string, use: (worktree: Repo) => Promise<T>): Promise<T> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'ralph-aside-')));
  try {
    await git(repo, ['worktree', 'add', '--quiet', '--force', '--detach', root, commit]);
    const worktree = findRepo(root, repo.env);
    if (worktree?.root !== root) throw new Error(`git made no worktree at ${root}`);
    return await use(worktree);
  } finally {
    await removeWorktree(repo, root);
  }
}

/** Deletes a linked worktree whatever it holds. Git may have forgotten it already, and a record that stays does no harm. */
export async function removeWorktree(repo: Repo, root: string): Promise<void> {
  for (const folder of [annexOf(root), root]) await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await tryGit(repo, ['worktree', 'remove', '--force', '--force', root]);
}

/** A folder beside one of Ralph's trees, for what git must not see. */
export function annexOf(path: string): string {
  return `${path}.annex`;
}
