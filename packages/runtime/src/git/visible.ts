import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Ignore, Options } from 'ignore';
import { entriesOf, foldersUp, readIfPresent, relativePath } from '../text/files.js';
import type { Repo } from './git.js';

// An import would first have Node scan the package for its exports, which slows `ralph status`.
const ignore = createRequire(import.meta.url)('ignore') as (options: Options) => Ignore;

const NEVER_ENTERED = ['.git', '.nx', 'node_modules'];
/** What marks another repository, a Python environment or a cache, whatever the folder's name. */
const NOT_OURS = ['.git', 'pyvenv.cfg', 'CACHEDIR.TAG'];

/** The files below `top` whose names match, and that the repository does not ignore. It starts no process, as `status` promises. */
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
  const rulesIn = (file: string, folder = ''): Layer => layerOf(readIfPresent(file)?.toString() ?? '', folder);

  const enter = (folder: string, prefix: string, outer: readonly Layer[]): void => {
    const entries = entriesOf(folder);
    if (folder !== top && entries.some((entry) => NOT_OURS.includes(entry.name))) return void passedOver.push(folder);
    const hasRules = entries.some((entry) => entry.name === '.gitignore' && entry.isFile());
    const layers = hasRules ? [...outer, rulesIn(join(folder, '.gitignore'), prefix)] : outer;
    for (const entry of entries) {
      const path = prefix + entry.name;
      if (!entry.isDirectory()) {
        if (name.test(entry.name)) (isIgnored(layers, path) ? ignored : visible).push(join(folder, entry.name));
      } else if (!NEVER_ENTERED.includes(entry.name)) {
        if (isIgnored(layers, `${path}/`)) passedOver.push(join(folder, entry.name));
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

/** One file of ignore rules. It takes a path from the repository's root; a folder's ends in a slash. */
type Layer = (path: string) => { ignored: boolean; unignored: boolean };

export function layerOf(text: string, folder = ''): Layer {
  if (!/^[^#\r\n]/m.test(text)) return () => ({ ignored: false, unignored: false });
  const matchers: Ignore[] = [];
  return (path) => {
    const inner = path.slice(folder.length);
    const depth = inner.slice(0, -1).split('/').length - 1;
    // The folders above were judged by all layers together, so this one must not judge them again.
    matchers[depth] ??= ignore({ ignorecase: false, allowRelativePaths: true })
      .add(text)
      .add(Array.from({ length: depth }, (_, above) => `!/${'*/'.repeat(above + 1)}`));
    return matchers[depth].test(inner);
  };
}

/** The last layer with a rule for the path decides. */
function isIgnored(layers: readonly Layer[], path: string): boolean {
  return (
    layers.map((layer) => layer(path)).findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false
  );
}
