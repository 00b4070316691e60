import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { RalphError } from '../errors.js';
import { isGuarded } from '../process/guarded.js';
import { isInside } from '../text/files.js';
import { fields, git, tryGit, type Repo } from './git.js';
import { withoutGitLocation } from './repo.js';

/** What `git init` and `git clone` write, and a name to commit under. */
const HARMLESS =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol|longpaths|excludesfile|attributesfile|hookspath)|(gc|maintenance)\.auto|extensions\.(objectformat|refstorage)|lfs\.repositoryformatversion|(user|branch)\..+|(remote|submodule)\..+\.(url|fetch|active|tagopt))$/;

/**
 * Git looks into a nested repository with that repository's own settings, which can name a program to run.
 * An agent can make one, so under a sandbox this must pass before git looks at the tree.
 */
export async function vetNestedRepositories(repo: Repo): Promise<void> {
  if (!isGuarded(repo.env)) return;
  for (const path of await nestedRepositoriesIn(repo)) await vetRepository(innerOf(repo, path));
}

/** Submodules, and the repositories that git does not know yet. */
export async function nestedRepositoriesIn(repo: Repo): Promise<string[]> {
  const entries = fields(await git(repo, ['ls-files', '-z', '--stage', '--others', '--exclude-standard']));
  // An untracked repository is listed as a folder.
  return entries.flatMap((entry) => /^160000 \w+ \d\t(.+)|^(.+)\/$/s.exec(entry)?.slice(1).join('') ?? []);
}

/** A folder in which git is to find a repository for itself. */
export function innerOf(repo: Repo, path: string): Repo {
  return { ...repo, root: join(repo.root, path), env: withoutGitLocation(repo.env) };
}

/** The same for one folder, as `root`, and for the repositories in it. */
export async function vetRepository(inner: Repo): Promise<void> {
  const { root, commonDir, env } = inner;
  if (!isGuarded(env) || !existsSync(join(root, '.git'))) return;
  const { ok, stdout } = await tryGit(inner, ['rev-parse', '--git-common-dir']);
  if (!ok) return;
  // A submodule's settings lie in the user's git folder, where nothing inside can write.
  if (!isInside(commonDir, resolve(root, stdout.toString().trim()))) {
    const listed = fields(await git(inner, ['config', '--list', '--name-only', '--show-scope', '-z']));
    const key = listed.find((name, at) => /^(local|worktree)$/.test(listed[at - 1] ?? '') && !HARMLESS.test(name));
    if (key !== undefined) {
      throw new RalphError(
        `The repository in ${root} sets ${key}, with which git might run a program outside the sandbox.`,
        `Look at ${join(root, '.git')} without running git there, and remove it or the setting. Then run again.`,
      );
    }
  }
  await vetNestedRepositories(inner);
}
