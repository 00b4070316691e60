import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { isInside } from '../text/files.js';
import { git, tryGit, type Repo } from './git.js';
import { findRepo, NO_HOOKS } from './repo.js';

/**
 * The folder for a repository's worktrees. It lies outside the repository: many tools skip
 * any path that holds `.git`, and Node would find the checkout's packages.
 */
export function worktreeHomeOf({ env, root, commonDir }: Repo): string {
  const caches = [env.XDG_CACHE_HOME, env.LOCALAPPDATA, join(env.HOME || homedir(), '.cache')];
  const cache = caches.find((each) => each && isAbsolute(each) && !isInside(root, each)) ?? tmpdir();
  return join(cache, 'nx-ralph', createHash('sha1').update(commonDir).digest('hex').slice(0, 10));
}

/** A path for a worktree that nothing has yet. */
export function newWorktreePath(repo: Repo, name: string): string {
  const folder = worktreeHomeOf(repo);
  // It will hold copies of .env files.
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (let number = 1; ; number++) {
    const path = join(realpathSync(folder), number === 1 ? name : `${name}.${number}`);
    if (!existsSync(path)) return path;
  }
}

/** A folder beside a worktree, for what git must not see. It goes when the worktree does. */
export function annexOf(path: string): string {
  return `${path}.annex`;
}

/** Makes a worktree at `path`, with a detached head on `commit` and no files yet. */
export async function addWorktree(repo: Repo, path: string, commit: string): Promise<Repo> {
  await git(repo, [...NO_HOOKS, 'worktree', 'add', '--quiet', '--force', '--detach', '--no-checkout', path, commit]);
  const worktree = findRepo(path, repo.env);
  if (worktree?.root !== path) throw new Error(`git made no worktree at ${path}`);
  return worktree;
}

/** The worktree at `path`, if git still knows it. The repository may have been moved since it was made. */
export async function findWorktree(repo: Repo, path: string): Promise<Repo | undefined> {
  if (!existsSync(join(path, '.git'))) return undefined;
  // This fails for a folder that is not this repository's, which the lines below find out.
  await tryGit(repo, ['worktree', 'repair', path]);
  const worktree = findRepo(path, repo.env);
  const isOurs =
    worktree && existsSync(worktree.gitDir) && realpathSync(worktree.commonDir) === realpathSync(repo.commonDir);
  return isOurs ? worktree : undefined;
}

/** Deletes a worktree's files whatever they hold: park its work first. */
export async function deleteWorktreeFiles(path: string): Promise<void> {
  for (const folder of [annexOf(path), path]) await rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

/** Has git forget a worktree whose files are gone. It may have done so already, and a record that stays does no harm. */
export async function forgetWorktree(repo: Repo, path: string): Promise<void> {
  await tryGit(repo, ['worktree', 'remove', '--force', '--force', path]);
}
