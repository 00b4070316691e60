import { existsSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { hooksFolder } from '../../git/hooks.js';
import { fields, git, type Repo } from '../../git/git.js';
import { ignoredAmong } from '../../git/tree.js';
import { relativePath } from '../../text/files.js';

/** What package managers and checks read. A folder named `.env` is Python's, and cannot be moved. */
const NEEDED = /(^|\/)(node_modules\/?|\.env[^/]*|[^/]+\.env|\.npmrc|\.yarnrc(\.yml)?|\.pnp\.[^/]+|\.yarn\/.*)$/;
/** Further patterns, written as in .gitignore. */
const INCLUDE = '.worktreeinclude';

/** The ignored files and folders of a checkout that a worktree needs and lacks. Folders end with a slash. */
export async function neededFiles(checkout: Repo, worktree: Repo, workspace = ''): Promise<string[]> {
  const [ignored, included, hooks] = await Promise.all([
    untracked(checkout, '--exclude-standard'),
    existsSync(join(checkout.root, INCLUDE)) ? untracked(checkout, `--exclude-from=${INCLUDE}`) : [],
    hooksFolder(checkout).then((folder) => `${relativePath(checkout.root, folder)}/`),
  ]);
  const isThere = (path: string): boolean => existsSync(join(worktree.root, path));
  const wrappedNx = `${workspace && `${workspace}/`}.nx/installation/`;
  const paths = [
    ...ignored.filter((path) => (NEEDED.test(path) && isThere(dirname(path))) || path.startsWith(hooks)),
    ...(existsSync(join(checkout.root, wrappedNx)) ? [wrappedNx] : []),
    ...included,
  ].filter((path) => !isThere(path));
  const folders = paths.filter((path) => path.endsWith('/'));
  return [...new Set(paths)].filter((path) => !folders.some((folder) => path !== folder && path.startsWith(folder)));
}

/** Removes the copies that git would take for the agent's work, and returns their paths. */
export async function removeUnignored(worktree: Repo, copies: readonly string[]): Promise<string[]> {
  const ignored = await ignoredAmong(worktree, copies);
  const exposed = copies.filter((path) => !ignored.has(path));
  for (const path of exposed) rmSync(join(worktree.root, path), { recursive: true, force: true });
  return exposed;
}

export function isPackages(path: string): boolean {
  return basename(path) === 'node_modules';
}

/** Every node_modules of a tree. */
export async function packageFolders(tree: Repo): Promise<string[]> {
  return (await untracked(tree, '--exclude-standard')).filter(isPackages);
}

async function untracked(repo: Repo, rules: string): Promise<string[]> {
  return fields(await git(repo, ['ls-files', '-z', '--others', '--ignored', '--directory', rules]));
}
