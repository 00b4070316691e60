import { join, posix } from 'node:path';
import { fields, git, type Repo } from '../../git/git.js';
import { hooksFolder } from '../../git/hooks.js';
import { pathAndFolders } from '../../git/ignored.js';
import { declaredSubmodules } from '../../git/submodules.js';
import { literal } from '../../git/tree.js';
import { repositoryAt } from '../../git/view.js';
import { isInside, readText, relativePath } from '../../text/files.js';
import { has } from '../../checks/manifest.js';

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
    untracked(checkout, '--ignored', '--directory', '--exclude-standard'),
    has(checkout.root, INCLUDE) ? untracked(checkout, '--ignored', '--directory', `--exclude-from=${INCLUDE}`) : [],
    hooksFolder(checkout).then((folder) => `${relativePath(checkout.root, folder)}/`),
    named.length > 0 ? untracked(checkout, '--', ...literal(named)) : [],
  ]);
  const paths = [
    ...ignored.filter((path) => NEEDED.test(path) || isEnvironment(checkout.root, path) || path.startsWith(hooks)),
    ...[posix.join(workspace, '.nx/installation/')].filter((path) => has(checkout.root, path)),
    ...included,
    ...asked,
  ];
  for (const folder of declaredSubmodules(readText(join(checkout.root, '.gitmodules')))) {
    const inner = isInside(checkout.root, join(checkout.root, folder)) && repositoryAt(checkout, folder);
    if (inner && inner.root !== checkout.root)
      paths.push(...(await localFilesOf(inner, {})).map((path) => posix.join(folder, path)));
  }
  const all = new Set(paths.map((path) => path.replace(/\/$/, '')));
  return [...all].filter((path) => !foldersAbove(path).some((folder) => all.has(folder)));
}

export function isPackages(path: string): boolean {
  return posix.basename(path) === 'node_modules';
}

/** Whether a folder is one of Python's virtual environments. */
export function isEnvironment(root: string, path: string): boolean {
  return has(join(root, path), 'pyvenv.cfg');
}

export function foldersAbove(path: string): string[] {
  return pathAndFolders(path)
    .slice(0, -1)
    .map((folder) => folder.slice(0, -1));
}

async function untracked(repo: Repo, ...flags: string[]): Promise<string[]> {
  return fields(await git(repo, ['ls-files', '-z', '--others', ...flags]));
}
