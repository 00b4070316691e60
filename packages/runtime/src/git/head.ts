import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../errors.js';
import { readIfPresent } from '../text/files.js';
import { answer, git, gitEnvironment, holds, tryGit, type Repo } from './git.js';
import { removeStaleLocks } from './locks.js';

export interface Head {
  /** Such as `refs/heads/main`. Absent on a detached head. */
  branch?: string;
  /** Absent before the first commit. */
  commit?: string;
}

const OBJECT_ID = /^[0-9a-f]{40,64}$/;

/** This is asked several times an iteration, so it reads git's files, and asks git only where refs are packed. */
export async function readHead(repo: Repo): Promise<Head> {
  const head = readIfPresent(join(repo.gitDir, 'HEAD'))?.toString().trim() ?? '';
  if (OBJECT_ID.test(head)) return { commit: head };
  const branch = head.replace(/^ref: /, '');
  const commit = branch && readIfPresent(join(repo.commonDir, branch))?.toString().trim();
  if (commit && OBJECT_ID.test(commit)) return { branch, commit };
  return { branch: await answer(repo, ['symbolic-ref', '-q', 'HEAD']), commit: await resolveCommit(repo, 'HEAD') };
}

export function resolveCommit(repo: Repo, name: string): Promise<string | undefined> {
  return answer(repo, ['rev-parse', '-q', '--verify', '--end-of-options', `${name}^{commit}`]);
}

/** The full names of the refs that some patterns and filters of `git for-each-ref` select. */
export async function listRefs(repo: Repo, ...selectors: string[]): Promise<string[]> {
  return (await answer(repo, ['for-each-ref', '--format=%(refname)', ...selectors]))?.split('\n') ?? [];
}

/** Both commits must exist. Ask `resolveCommit` first for one that a shallow clone may lack, or git may have pruned. */
export function isAncestor(repo: Repo, ancestor: string, commit: string): Promise<boolean> {
  return holds(repo, ['merge-base', '--is-ancestor', ancestor, commit]);
}

const OPERATIONS = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
} as const;

/** The merge, rebase, cherry-pick or revert that is waiting to be finished. */
export function openOperation(repo: Repo): string | undefined {
  return Object.entries(OPERATIONS).find(([marker]) => hasMarker(repo, marker))?.[1];
}

export function refuseOpenOperation(repo: Repo): void {
  const operation = openOperation(repo);
  if (operation) throw new RalphError(`A ${operation} is open.`, `Finish it, or run "git ${operation} --abort".`);
}

/** With reftable, two of the markers are refs and have no file. */
function hasMarker(repo: Repo, marker: string): boolean {
  if (existsSync(join(repo.gitDir, marker))) return true;
  if (!/^(CHERRY_PICK|REVERT)_HEAD$/.test(marker) || !existsSync(join(repo.commonDir, 'reftable'))) return false;
  const options = { cwd: repo.root, env: gitEnvironment(repo), windowsHide: true };
  return spawnSync('git', ['rev-parse', '-q', '--verify', marker], options).status === 0;
}

/**
 * Ends any open operation and points HEAD and its branch at a commit. Files and index stay as they are.
 * It raises unless the branch is still at `from`, so that no commit is dropped unseen.
 */
export async function putHead(repo: Repo, { branch, commit }: Head & { commit: string }, from?: string): Promise<void> {
  const operation = openOperation(repo);
  // HEAD must be put back even where this fails, as it does for a `git am`, which leaves the marker of a rebase.
  if (operation) await tryGit(repo, [operation, '--quit']);
  // Its line in the reflog would make a commit that has just come in look like the run's.
  if (branch && (await readHead(repo)).branch !== branch)
    await git(repo, ['symbolic-ref', '-m', 'ralph', 'HEAD', branch]);
  const ref = branch ? ['HEAD'] : ['--no-deref', 'HEAD'];
  const args = ['update-ref', '-m', 'ralph', ...ref, commit, ...(from ? [from] : [])];
  await git(repo, args).catch(async (error: unknown) => {
    if (from === undefined || (await readHead(repo)).commit === from) throw error;
    throw new RalphError('A commit came in just as Ralph was moving the branch.', 'It stays. Run again to go on.');
  });
}

/** Removes the lock files of git commands that were killed. */
export function clearStaleLocks({ root, gitDir, commonDir }: Repo, branch: string | undefined): Promise<void> {
  const tables = [gitDir, commonDir].map((folder) => join(folder, 'reftable', 'tables.list'));
  const files = [...['index', 'HEAD', 'ORIG_HEAD'].map((name) => join(gitDir, name)), ...tables];
  if (branch !== undefined && !existsSync(join(commonDir, 'reftable'))) files.push(join(commonDir, branch));
  const locks = files.map((path) => `${path}.lock`);
  return removeStaleLocks(root, locks);
}
