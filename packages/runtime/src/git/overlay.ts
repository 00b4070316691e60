import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git, type Repo } from './git.js';
import { withSettings } from './settings.js';
import { literal, resetPaths } from './tree.js';
import { viewOf } from './view.js';

interface Overlay {
  /** These paths become what they are in `from`, which may lack them. */
  from?: string;
  paths?: readonly string[];
  /** New content, as git stores it. A file keeps its mode, and `undefined` removes it. */
  contents?: ReadonlyMap<string, string | Buffer | undefined>;
  /** The content is as a file would have it, so git's filters and line ends apply. */
  fromDisk?: boolean;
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
