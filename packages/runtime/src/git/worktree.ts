import { createHash } from 'node:crypto';
import { mkdirSync, realpathSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { git, tryGit, type Repo } from './git.js';
import { findRepo, NO_HOOKS } from './repo.js';

/** Outside the repository: many tools skip any path that holds `.git`, and Node would find the checkout's packages. */
export function worktreePath(repo: Repo, name: string): string {
  const cache = repo.env.XDG_CACHE_HOME ?? repo.env.LOCALAPPDATA ?? join(repo.env.HOME ?? homedir(), '.cache');
  const folder = join(cache, 'nx-ralph', createHash('sha1').update(repo.commonDir).digest('hex').slice(0, 10));
  mkdirSync(folder, { recursive: true });
  return join(realpathSync(folder), name);
}

/** Makes a worktree at `path`, with a detached head on `commit`. */
export async function addWorktree(repo: Repo, path: string, commit: string): Promise<Repo> {
  await git(repo, [...NO_HOOKS, 'worktree', 'add', '--quiet', '--force', '--detach', path, commit]);
  const worktree = findRepo(path, repo.env);
  if (worktree?.root !== path) throw new Error(`git made no worktree at ${path}`);
  return worktree;
}

/** Removes a worktree whatever it holds: park its work first. */
export async function removeWorktree(repo: Repo, path: string): Promise<void> {
  await tryGit(repo, ['worktree', 'remove', '--force', '--force', path]);
  rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}
