import { join } from 'node:path';
import { foldersUp, readIfPresent, relativePath } from '../text/files.js';
import { entriesOf } from '../text/folders.js';
import type { Repo } from './git.js';
import { ignoredBy, layerOf, type Layer } from './ignore.js';

const NEVER_ENTERED = ['.git', '.nx', 'node_modules'];
/** What marks another repository, a Python environment or a cache, whatever the folder's name. */
const NOT_OURS = ['.git', 'pyvenv.cfg', 'CACHEDIR.TAG'];

/** The files below `top` whose names match, and that the repository does not ignore. It starts no process. */
export function findVisible(repo: Repo | undefined, top: string, name: RegExp): string[] {
  const root = repo?.root ?? top;
  const found: string[] = [];
  const fromRoot = (folder: string): string => (folder === root ? '' : `${relativePath(root, folder)}/`);
  const rulesIn = (file: string, folder = ''): Layer => layerOf(file, readIfPresent(file)?.toString() ?? '', folder);

  const enter = (folder: string, prefix: string, outer: readonly Layer[]): void => {
    const entries = entriesOf(folder);
    if (folder !== top && entries.some((entry) => NOT_OURS.includes(entry.name))) return;
    const hasRules = entries.some((entry) => entry.name === '.gitignore' && entry.isFile());
    const layers = hasRules ? [...outer, rulesIn(join(folder, '.gitignore'), prefix)] : outer;
    for (const entry of entries) {
      const path = prefix + entry.name;
      if (!entry.isDirectory()) {
        if (name.test(entry.name) && !ignoredBy(layers, path)) found.push(join(folder, entry.name));
      } else if (!NEVER_ENTERED.includes(entry.name) && !ignoredBy(layers, `${path}/`)) {
        enter(join(folder, entry.name), `${path}/`, layers);
      }
    }
  };

  const above = foldersUp(top, root).slice(1).reverse();
  enter(top, fromRoot(top), [
    ...(repo ? [rulesIn(join(repo.commonDir, 'info', 'exclude'))] : []),
    ...above.map((folder) => rulesIn(join(folder, '.gitignore'), fromRoot(folder))),
  ]);
  return found;
}
