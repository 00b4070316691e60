import { git, type Repo } from './git.js';
import { literal, resetPaths, WRITING_EVERYWHERE } from './tree.js';
import { inScratch } from './view.js';

export interface Overlay {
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
    for (const [path, input] of contents ?? []) {
      const [mode] = (await git(view, ['ls-tree', tree, '--', ...literal([path])])).split(' ');
      const id = await git(repo, ['hash-object', '-w', fromDisk ? `--path=${path}` : '--no-filters', '--stdin'], {
        input: input ?? '',
      });
      entries.push(`${input === undefined ? '0' : mode || '100644'} ${id}\t${path}\0`);
    }
    const update = [...WRITING_EVERYWHERE, 'update-index', '-z', '--index-info'];
    if (entries.length > 0) await git(view, update, { input: entries.join('') });
    return git(view, [...WRITING_EVERYWHERE, 'write-tree']);
  });
}
