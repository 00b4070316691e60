import { join, sep } from 'node:path';
import { entriesOf, lookAt } from '../../text/folders.js';

/** A number for each installed package, by its folder, that any write within it changes. */
export type Seals = Map<string, number>;

/** No program can set back the time of a file's last status change, and deleting a file sets its folder's. */
export function sealsOf(root: string, folders: readonly string[]): Seals {
  const seals: Seals = new Map();
  const enter = (folder: string): void => {
    for (const entry of entriesOf(join(root, folder))) {
      const path = `${folder}/${entry.name}`;
      const holdsPackages = entry.isDirectory() && (entry.name.startsWith('@') || entry.name === '.pnpm');
      if (holdsPackages) enter(path);
      else seals.set(path, latestChange(join(root, path)));
    }
  };
  folders.forEach(enter);
  return seals;
}

function latestChange(path: string): number {
  const stats = lookAt(path);
  let latest = stats?.ctimeMs ?? 0;
  for (const { name } of stats?.isDirectory() ? entriesOf(path) : [])
    latest = Math.max(latest, latestChange(path + sep + name));
  return latest;
}
