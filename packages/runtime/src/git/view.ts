import { copyFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, statSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { git, literal, withSettings, type Repo } from './git.js';
import { resetPaths } from './tree.js';

/** Each would tie an index to files in the user's git folder, or to a program that watches their checkout. */
const SELF_CONTAINED = ['core.splitIndex', 'core.fsmonitor', 'core.untrackedCache', 'index.sparse'];

interface Overlay {
  /** These paths become what they are in `from`, which may lack them. */
  from?: string;
  paths?: readonly string[];
  /** New content, as git stores it. A file keeps its mode, and `undefined` removes it. */
  contents?: ReadonlyMap<string, string | Buffer | undefined>;
  /** The content is as a file would have it, so git's filters and line ends apply. */
  fromDisk?: boolean;
}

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

/** A tree with some files replaced. No working tree is touched. */
export async function treeWith(repo: Repo, tree: string, overlay: Overlay): Promise<string> {
  const { from = tree, paths = [], contents, fromDisk } = overlay;
  if (paths.length === 0 && !contents?.size) return tree;
  return inScratch(repo, tree, async (view) => {
    await resetPaths(view, from, paths);
    const entries: string[] = [];
    for (const [path, content] of contents ?? []) {
      const [mode] = (await git(view, ['ls-tree', tree, '--', ...literal([path])])).split(' ');
      const filters = fromDisk ? `--path=${path}` : '--no-filters';
      const id = await git(repo, ['hash-object', '-w', filters, '--stdin'], { input: content ?? '' });
      entries.push(`${content === undefined ? '0' : mode || '100644'} ${id}\t${path}\0`);
    }
    if (entries.length > 0) await git(view, ['update-index', '-z', '--index-info'], { input: entries.join('') });
    return git(view, ['write-tree']);
  });
}

/** Lends an empty folder, with an index that holds a tree. Even in a sparse checkout, all files can be written. */
export async function inScratch<T>(repo: Repo, tree: string, use: (view: Repo) => Promise<T>): Promise<T> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'ralph-index-')));
  try {
    mkdirSync(join(folder, 'files'));
    const env = withSettings(repo.env, [['core.sparseCheckout', 'false']]);
    const view = viewOf({ ...repo, env }, join(folder, 'files'), join(folder, 'index'));
    await git(view, ['read-tree', tree]);
    return await use(view);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
