import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { RalphError } from '../errors.js';
import { isGuarded } from '../process/guarded.js';
import { isInside, lookAt, readText } from '../text/files.js';
import { fields, git, tryGit, type Repo } from './git.js';
import { findRepo, withoutGitLocation } from './repo.js';
import { uncommittedPaths } from './change.js';

/** What `git init` and `git clone` write, and a name to commit under. */
const HARMLESS =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol|longpaths|excludesfile|attributesfile|hookspath)|(gc|maintenance)\.auto|extensions\.(objectformat|refstorage)|lfs\.repositoryformatversion|(user|branch)\..+|(remote|submodule)\..+\.(url|fetch|active|tagopt))$/;

/** Work that no commit would hold. */
export interface Stranded {
  /** Nested repositories with no commit. */
  repositories: readonly string[];
  /** Files with uncommitted edits. */
  inSubmodules: string[];
}

/** The repository that has its root in one of a tree's folders, such as a submodule. */
export function repositoryAt({ root, env }: Repo, path: string): Repo | undefined {
  const folder = resolve(root, path);
  const found =
    folder !== root && isInside(root, folder) && existsSync(join(folder, '.git')) ? findRepo(folder, env) : undefined;
  return found?.root === folder ? found : undefined;
}

/** The submodules, each with its commit, and the repositories that git does not know yet. */
export async function nestedRepositoriesIn(repo: Repo): Promise<{ path: string; commit?: string }[]> {
  return fields(await git(repo, ['ls-files', '-z', '--stage', '--others', '--exclude-standard'])).flatMap((entry) => {
    // An untracked repository is listed as a folder.
    const [, commit, submodule, path = submodule] = /^160000 (\w+) \d\t(.+)|^(.+)\/$/s.exec(entry) ?? [];
    return path ? { path, commit } : [];
  });
}

/** The folders that the text of a .gitmodules names. */
export function declaredSubmodules(text: string): string[] {
  return [...text.matchAll(/^\s*path *= *"?(.+?)"?\s*$/gm)].flatMap(([, path]) => path ?? []);
}

/** The submodules that are checked out. It starts no process. */
export function submodulesOf(repo: Repo): { path: string; inner: Repo }[] {
  return declaredSubmodules(readText(join(repo.root, '.gitmodules'))).flatMap((path) => {
    const inner = repositoryAt(repo, path);
    return inner ? { path, inner } : [];
  });
}

/** The uncommitted files inside submodules, at any depth, each with a stamp that a write changes. */
export async function editsInSubmodules(repo: Repo, trusted = repo.commonDir): Promise<Map<string, string>> {
  const edits = new Map<string, string>();
  for (const { path: folder, inner } of submodulesOf(repo)) {
    await vetRepository(inner, trusted);
    for (const path of await uncommittedPaths(inner)) {
      const stats = lookAt(join(inner.root, path));
      edits.set(`${folder}/${path}`, `${stats?.size} ${stats?.mtimeMs}`);
    }
    for (const [path, stamp] of await editsInSubmodules(inner, trusted)) edits.set(`${folder}/${path}`, stamp);
  }
  return edits;
}

/**
 * Git looks into a nested repository with that repository's own settings, which can name a program to run.
 * An agent can make one, so under a sandbox this must pass before git looks at the tree.
 */
export async function vetNestedRepositories(repo: Repo, trusted = repo.commonDir): Promise<void> {
  if (!isGuarded(repo.env)) return;
  for (const { path } of await nestedRepositoriesIn(repo))
    await vetRepository({ ...repo, root: join(repo.root, path), env: withoutGitLocation(repo.env) }, trusted);
}

/** `trusted` is the user's git folder, which holds the settings of their submodules. Nothing inside can write there. */
async function vetRepository(inner: Repo, trusted: string): Promise<void> {
  const { root, env } = inner;
  if (!isGuarded(env) || !existsSync(join(root, '.git'))) return;
  const { ok, stdout } = await tryGit(inner, ['rev-parse', '--git-common-dir']);
  if (!ok) return;
  if (!isInside(trusted, resolve(root, stdout.toString().trim()))) {
    const listed = fields(await git(inner, ['config', '--list', '--name-only', '--show-scope', '-z']));
    const key = listed.find((name, at) => /^(local|worktree)$/.test(listed[at - 1] ?? '') && !HARMLESS.test(name));
    if (key !== undefined) {
      throw new RalphError(
        `The repository in ${root} sets ${key}, with which git might run a program outside the sandbox.`,
        `Look at ${join(root, '.git')} without running git there, and remove it or the setting. Then run again.`,
      );
    }
  }
  await vetNestedRepositories(inner, trusted);
}
