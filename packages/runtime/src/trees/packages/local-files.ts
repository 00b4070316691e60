import { mkdirSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join, posix, relative, resolve } from 'node:path';
import { has } from '../../checks/manifest.js';
import { literal, type Repo } from '../../git/git.js';
import { foldersAbove, untrackedFiles, withoutSlash } from '../../git/ignored.js';
import { submodulesOf } from '../../git/nested.js';
import { hooksFolder } from '../../git/repo.js';
import { entriesOf, isInside, lookAt, readText, relativePath } from '../../text/files.js';
import { mirror, type Roots } from './mirror.js';

/** What package managers and checks read. */
const NEEDED = /(^|\/)(node_modules\/?|\.env[^/]*|[^/]+\.env|\.npmrc|\.yarnrc(\.yml)?|\.pnp\.[^/]+|\.yarn\/.*)$/;
/** Further patterns, written as in .gitignore. */
const INCLUDE = '.worktreeinclude';

/** The files and folders of a checkout that git does not track, and that Ralph's trees need copies of. */
export async function localFilesOf(
  checkout: Repo,
  { workspace = '', named = [] }: { workspace?: string; named?: readonly string[] },
): Promise<string[]> {
  const [ignored, included, hooks, asked] = await Promise.all([
    untrackedFiles(checkout, '--ignored', '--directory', '--exclude-standard'),
    has(checkout.root, INCLUDE)
      ? untrackedFiles(checkout, '--ignored', '--directory', `--exclude-from=${INCLUDE}`)
      : [],
    hooksFolder(checkout).then((folder) => `${relativePath(checkout.root, folder)}/`),
    named.length > 0 ? untrackedFiles(checkout, '--', ...literal(named)) : [],
  ]);
  const paths = [
    ...ignored.filter((path) => NEEDED.test(path) || isEnvironment(checkout.root, path) || path.startsWith(hooks)),
    ...[posix.join(workspace, '.nx/installation/')].filter((path) => has(checkout.root, path)),
    ...included,
    ...asked,
  ];
  for (const { path: folder, inner } of submodulesOf(checkout))
    paths.push(...(await localFilesOf(inner, {})).map((path) => posix.join(folder, path)));
  const all = new Set(paths.map(withoutSlash));
  return [...all].filter((path) => !foldersAbove(path).some((folder) => all.has(folder)));
}

export function isPackages(path: string): boolean {
  return posix.basename(path) === 'node_modules';
}

/** Whether a folder is one of Python's virtual environments. */
export function isEnvironment(root: string, path: string): boolean {
  return has(join(root, path), 'pyvenv.cfg');
}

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
