import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { foldersUp, isInside } from '../text/files.js';
import { has, objectAt, readManifest } from '../verify/manifest.js';

/** Only the plugin uses it, and has loaded it before a run begins. */
const LOADED_EARLY = '@nx/devkit';

/**
 * The installed packages under `root` that Ralph is made of. It loads them on demand and outside the sandbox,
 * so nothing inside may change them.
 */
export function ownPackagesIn(root: string, file = fileURLToPath(import.meta.url)): string[] {
  const own = foldersUp(dirname(file)).find((folder) => has(folder, 'package.json'));
  const packages = new Set(own === undefined ? [] : [own]);
  for (const folder of packages) {
    const manifest = readManifest(folder, 'package.json');
    const names = Object.keys({ ...objectAt(manifest, 'dependencies'), ...objectAt(manifest, 'optionalDependencies') });
    for (const name of names.filter((each) => each !== LOADED_EARLY)) {
      const found = foldersUp(folder)
        .map((above) => join(above, 'node_modules', name))
        .find(existsSync);
      if (found) packages.add(realpathSync(found));
    }
  }
  // pnpm keeps the links to a package's dependencies beside it.
  const folders = [...packages].map((folder) => /^.*\/node_modules\/\.pnpm\/[^/]+/.exec(folder)?.[0] ?? folder);
  return folders.filter((folder) => isInside(root, folder) && folder.includes('/node_modules/'));
}
