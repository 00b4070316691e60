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
  return searchTree(repo, top, name).visible;
}

/** The same, with the matches that are ignored, and the folders that the search did not enter. */
export function searchTree(
  repo: Repo | undefined,
  top: string,
  name: RegExp,
): Record<'visible' | 'ignored' | 'passedOver', string[]> {
  const root = repo?.root ?? top;
  const [visible, ignored, passedOver]: [string[], string[], string[]] = [[], [], []];
  const fromRoot = (folder: string): string => (folder === root ? '' : `${relativePath(root, folder)}/`);
  const rulesIn = (file: string, folder = ''): Layer => layerOf(file, readIfPresent(file)?.toString() ?? '', folder);

  const enter = (folder: string, prefix: string, outer: readonly Layer[]): void => {
    const entries = entriesOf(folder);
    if (folder !== top && entries.some((entry) => NOT_OURS.includes(entry.name))) return void passedOver.push(folder);
    const hasRules = entries.some((entry) => entry.name === '.gitignore' && entry.isFile());
    const layers = hasRules ? [...outer, rulesIn(join(folder, '.gitignore'), prefix)] : outer;
    for (const entry of entries) {
      const path = prefix + entry.name;
      if (!entry.isDirectory()) {
        if (name.test(entry.name)) (ignoredBy(layers, path) ? ignored : visible).push(join(folder, entry.name));
      } else if (!NEVER_ENTERED.includes(entry.name)) {
        if (ignoredBy(layers, `${path}/`)) passedOver.push(join(folder, entry.name));
        else enter(join(folder, entry.name), `${path}/`, layers);
      }
    }
  };

  const above = foldersUp(top, root).slice(1).reverse();
  enter(top, fromRoot(top), [
    ...(repo ? [rulesIn(join(repo.commonDir, 'info', 'exclude'))] : []),
    ...above.map((folder) => rulesIn(join(folder, '.gitignore'), fromRoot(folder))),
  ]);
  return { visible, ignored, passedOver };
}
