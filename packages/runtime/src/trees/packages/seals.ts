import { createHash, type Hash } from 'node:crypto';
import { statSync, type Stats } from 'node:fs';
import { join, sep } from 'node:path';
import { entriesOf, lookAt } from '../../text/files.js';
import { CACHES } from './mirror.js';

/** A digest for each installed package, by its path, that any write within it changes. A tool's cache has an empty one. */
export type Seals = Record<string, string>;

const MARKS = {
  // No program can set back the time of a file's last status change.
  tree: (stats?: Stats) => `${stats?.ctimeMs}`,
  // There that time also moves whenever pnpm or Bun links the file into another project.
  checkout: (stats?: Stats) => `${stats?.birthtimeMs} ${stats?.mtimeMs} ${stats?.size} ${stats?.mode}`,
};

/** Only in the checkout may one of the `paths` itself be a link to a folder. */
export function sealsOf(place: keyof typeof MARKS, root: string, paths: readonly string[]): Seals {
  const seals: Seals = {};
  const stamp = (hash: Hash, path: string, isFolder: boolean): Hash => {
    if (!isFolder) return hash.update(`${path} ${MARKS[place](lookAt(path))}\n`);
    // Python writes its bytecode as it runs.
    for (const entry of entriesOf(path))
      if (entry.name !== '__pycache__') stamp(hash, path + sep + entry.name, entry.isDirectory());
    return hash;
  };
  const seal = (path: string, isFolder: boolean, holdsPackages: boolean): void => {
    const file = join(root, path);
    if (CACHES.test(file)) seals[path] = '';
    else if (!isFolder || !holdsPackages) seals[path] = stamp(createHash('sha1'), file, isFolder).digest('base64');
    else
      for (const entry of entriesOf(file))
        seal(`${path}/${entry.name}`, entry.isDirectory(), /^@|^\.(pnpm|bun)$/.test(entry.name));
  };
  for (const path of paths) {
    const stats = place === 'tree' ? lookAt(join(root, path)) : statSync(join(root, path), { throwIfNoEntry: false });
    if (stats) seal(path, stats.isDirectory(), true);
  }
  return seals;
}

/** The paths whose seal is not the same in both. */
export function differing(one: Seals, other: Seals): string[] {
  return Object.keys({ ...one, ...other }).filter((path) => (one[path] ?? '') !== (other[path] ?? ''));
}
