import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Env } from '../process/start.js';
import { system } from '../system/current.js';
import { foldersUp, readIfPresent, removeAll } from '../text/files.js';
import { answer, git, tryGit, type Repo } from './git.js';

/** A file in the git folder of each of Ralph's own clones. It names the user's checkout. */
export const CLONE_MARK = 'ralph-clone';

/** The repository around a folder. It starts no process, so `status` stays quick. */
export function findRepo(folder: string, env: Env): Repo | undefined {
  const root = foldersUp(folder).find((each) => isGitEntry(join(each, '.git')));
  if (root === undefined) return undefined;
  const dotGit = join(root, '.git');
  // In a linked worktree or a submodule, `.git` is a file that names the real folder.
  const gitDir = statSync(dotGit).isFile() ? resolve(root, readLine(dotGit).replace(/^gitdir: /, '')) : dotGit;
  const commonDir = resolve(gitDir, readLine(join(gitDir, 'commondir')));
  return { root, gitDir, commonDir, env: withoutGitLocation(env) };
}

/** Makes `folder` a repository, unless it lies in one. Tells whether it did. `ralph init` may start no process. */
export function createRepository(folder: string): boolean {
  if (findRepo(folder, {})) return false;
  const at = (name: string): string => join(folder, '.git', name);
  for (const name of ['objects', 'refs/heads', 'hooks', 'info']) mkdirSync(at(name), { recursive: true });
  const onWindows = system.posixFiles ? '' : '\tfilemode = false\n\tsymlinks = false\n\tignorecase = true\n';
  writeFileSync(at('config'), `[core]\n\trepositoryformatversion = 0\n\tbare = false\n${onWindows}`);
  writeFileSync(at('info/exclude'), 'node_modules/\n.venv/\n__pycache__/\n.pytest_cache/\n');
  writeFileSync(at('HEAD'), 'ref: refs/heads/main\n');
  return true;
}

/** A repository for a folder outside git. Its own files lie in `scratch`. */
export async function shadowRepository(root: string, scratch: string, env: Env): Promise<Repo> {
  const gitDir = join(scratch, 'shadow.git');
  const repo = { root, gitDir, commonDir: gitDir, env: { ...env, GIT_DIR: gitDir, GIT_WORK_TREE: root } };
  mkdirSync(join(gitDir, 'info'), { recursive: true });
  await git(repo, ['init', '--quiet']);
  writeFileSync(join(gitDir, 'info', 'exclude'), 'node_modules/\n.venv/\n');
  return repo;
}

/** Fills in `ralph-bot` for whatever part of an identity the user has not configured. */
export async function withIdentity(repo: Repo): Promise<Repo> {
  const configured = (await answer(repo, ['config', '--get-regexp', '^(user\\.(name|email)|commit\\.gpgsign)$'])) ?? '';
  const has = (key: string): boolean => new RegExp(`^user\\.${key} .`, 'm').test(configured);
  const email = 'ralph-bot@localhost';
  const fallback = {
    ...(!has('name') && { GIT_AUTHOR_NAME: 'ralph-bot', GIT_COMMITTER_NAME: 'ralph-bot' }),
    ...(!has('email') && !repo.env.EMAIL && { GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_EMAIL: email }),
  };
  const signing = configured.match(/^commit\.gpgsign.*/gm)?.at(-1);
  // Git itself must read any rarer way to say it.
  const signs = signing === undefined || signing.endsWith(' false') ? false : undefined;
  return { ...repo, signs, env: { ...fallback, ...repo.env } };
}

/** Git sets these for its hooks, where they would point every command at one tree and one index. */
export function withoutGitLocation(env: Env): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE)$/.test(name)));
}

/** Like git, this passes over a `.git` folder with no HEAD. Codex's sandbox makes such folders, also in /tmp. */
function isGitEntry(path: string): boolean {
  return existsSync(path) && (statSync(path).isFile() || existsSync(join(path, 'HEAD')));
}

function readLine(path: string): string {
  return readIfPresent(path)?.toString().trim() ?? '';
}

/** Deletes a linked worktree whatever it holds. Git may have forgotten it already, and a record that stays does no harm. */
export async function removeWorktree(repo: Repo, root: string): Promise<void> {
  [annexOf(root), root].forEach(removeAll);
  await tryGit(repo, ['worktree', 'remove', '--force', '--force', root]);
}

/** A folder beside one of Ralph's trees, for what git must not see. */
export function annexOf(path: string): string {
  return `${path}.annex`;
}

export async function hooksFolder(repo: Repo): Promise<string> {
  // Without the settings that Ralph adds, one of which turns hooks off.
  const env = { GIT_CONFIG_PARAMETERS: repo.env.GIT_CONFIG_PARAMETERS };
  return resolve(repo.root, await git(repo, ['rev-parse', '--git-path', 'hooks'], { env }));
}
