import { join, posix } from 'node:path';
import { has } from '../../checks/manifest.js';
import type { Repo } from '../../git/git.js';
import { foldersAbove, untrackedFiles, withoutSlash } from '../../git/ignored.js';
import { submodulesOf } from '../../git/nested.js';
import { hooksFolder } from '../../git/repo.js';
import { literal } from '../../git/tree.js';
import { relativePath } from '../../text/files.js';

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
