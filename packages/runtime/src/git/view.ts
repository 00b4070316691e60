import { copyFileSync, mkdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Repo } from './git.js';
import { withSettings } from './settings.js';

/** Each would tie an index to files in the user's git folder, or to a program that watches their checkout. */
const SELF_CONTAINED = ['core.splitIndex', 'core.fsmonitor', 'core.untrackedCache', 'index.sparse'];

/**
 * Any folder, as the user's repository sees it through an index of Ralph's own. Objects, filters and settings are the
 * user's, and the folder's own `.git` counts for nothing. HEAD is the user's too, so every command must name its trees.
 */
export function viewOf(repo: Repo, root: string, index: string): Repo {
  mkdirSync(dirname(index), { recursive: true });
  rmSync(`${index}.lock`, { force: true });
  const env = { ...repo.env, GIT_DIR: repo.gitDir, GIT_WORK_TREE: root, GIT_INDEX_FILE: index };
  const settings = SELF_CONTAINED.map((key) => [key, 'false'] as const);
  return { ...repo, root, env: withSettings(env, settings) };
}

/** The checkout through a copy of its index, so that snapshots leave what the user staged alone. */
export function withPrivateIndex(repo: Repo, path: string): Repo {
  copyIndex(join(repo.gitDir, 'index'), path);
  return viewOf(repo, repo.root, path);
}

/** Where there is no index to copy, there is no copy either. */
export function copyIndex(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  rmSync(to, { force: true, recursive: true });
  const stats = statSync(from, { throwIfNoEntry: false });
  if (!stats) return;
  copyFileSync(from, to);
  // Git trusts an entry's cached times only when the index is newer than they are.
  utimesSync(to, stats.atime, stats.mtime);
}
