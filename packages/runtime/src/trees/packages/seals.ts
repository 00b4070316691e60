import { createHash, type Hash } from 'node:crypto';
import type { Stats } from 'node:fs';
import { join, sep } from 'node:path';
import { entriesOf, lookAt } from '../../text/folders.js';
import { CACHES } from './mirror.js';

/** A digest for each installed package, by its path, that any write within it changes. A tool's cache has an empty one. */
export type Seals = Record<string, string>;

/** `look` decides whether one of the `paths` may itself be a link to a folder. */
export function sealsOf(root: string, paths: readonly string[], look: (path: string) => Stats | undefined = lookAt) {
  const seals: Seals = {};
  const seal = (path: string, isFolder: boolean | undefined, holdsPackages: boolean): void => {
    const file = join(root, path);
    if (CACHES.test(file)) seals[path] = '';
    else if (!isFolder || !holdsPackages) seals[path] = stamp(createHash('md5'), file, isFolder).digest('base64');
    else
      for (const entry of entriesOf(file))
        seal(`${path}/${entry.name}`, entry.isDirectory(), /^@|^\.(pnpm|bun)$/.test(entry.name));
  };
  for (const path of paths) {
    const stats = look(join(root, path));
    if (stats) seal(path, stats.isDirectory(), true);
  }
  return seals;
}

/** The paths whose seal is not the same in both. */
export function differing(one: Seals, other: Seals): string[] {
  return Object.keys({ ...one, ...other }).filter((path) => (one[path] ?? '') !== (other[path] ?? ''));
}

/** No program can set back the time of a file's last status change. Python writes its bytecode as it runs. */
function stamp(hash: Hash, path: string, isFolder = false): Hash {
  if (!isFolder) return hash.update(`${path} ${lookAt(path)?.ctimeMs}\n`);
  for (const entry of entriesOf(path))
    if (entry.name !== '__pycache__') stamp(hash, path + sep + entry.name, entry.isDirectory());
  return hash;
}
