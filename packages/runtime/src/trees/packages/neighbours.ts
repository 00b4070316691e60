import { mkdirSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { entriesOf, isInside, lookAt, readText } from '../../text/files.js';
import { mirror, type Roots } from './mirror.js';

/**
 * Puts beside a tree what its manifests name beside the checkout, as in `file:../tools.tgz`. A folder is made of
 * links, and is none itself, or npm would write the way to its real place into the lock file.
 */
export async function bringNeighbours(roots: Roots, manifests: readonly string[]): Promise<void> {
  const { from, to } = roots;
  const named = manifests.flatMap((manifest) =>
    [...readText(join(to, manifest)).matchAll(/(?<=[\s"':=])\.\.\/(?:[^"'\r\n]+(?=["'])|\S+)/g)].map(([path]) =>
      relative(from, resolve(from, dirname(manifest), path)),
    ),
  );
  for (const path of new Set(named)) {
    const [source, copy] = [join(from, path), join(to, path)];
    // Two folders above a tree are its slot's.
    if (isInside(to, copy) || isInside(copy, to) || !isInside(join(to, '../..'), copy) || !lookAt(source)) continue;
    const entries = statSync(source, { throwIfNoEntry: false })?.isFile() ? [{ name: '' }] : entriesOf(source);
    for (const entry of entries.filter(({ name }) => name !== '.git').map(({ name }) => join(path, name))) {
      mkdirSync(dirname(join(to, entry)), { recursive: true });
      if (!lookAt(join(from, entry))?.isDirectory()) await mirror(roots, entry);
      else if (!lookAt(join(to, entry))) symlinkSync(join(from, entry), join(to, entry), 'junction');
    }
  }
}
