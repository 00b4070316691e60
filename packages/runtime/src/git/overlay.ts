import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { git, type Repo } from './git.js';
import { literal, resetPaths, WRITING_EVERYWHERE } from './tree.js';

export interface Overlay {
  /** These paths become what they are in `from`, which may lack them. */
  from: string;
  paths: readonly string[];
  /** New content. A file keeps its mode. */
  texts: ReadonlyMap<string, string>;
}

/** A tree with some files replaced. The working tree and its index are not touched. */
export async function treeWith(repo: Repo, tree: string, overlay: Overlay, scratch: string): Promise<string> {
  if (overlay.paths.length + overlay.texts.size === 0) return tree;
  mkdirSync(scratch, { recursive: true });
  const folder = mkdtempSync(join(scratch, 'overlay-'));
  const apart = { ...repo, env: { ...repo.env, GIT_INDEX_FILE: join(folder, 'index') } };
  try {
    await git(apart, [...WRITING_EVERYWHERE, 'read-tree', tree]);
    await resetPaths(apart, overlay.from, overlay.paths);
    for (const [path, input] of overlay.texts) {
      const [mode] = (await git(repo, ['ls-tree', tree, '--', ...literal([path])])).split(' ');
      const id = await git(repo, ['hash-object', '-w', '--no-filters', '--stdin'], { input });
      await git(apart, [
        ...WRITING_EVERYWHERE,
        'update-index',
        '--add',
        '--cacheinfo',
        `${mode || '100644'},${id},${path}`,
      ]);
    }
    return await git(apart, [...WRITING_EVERYWHERE, 'write-tree']);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
