import { RalphError } from '../errors.js';
import { clip } from '../text/words.js';
import { answer, git, tryGitPatiently, type Repo } from './git.js';
import { gitWithinLimits, type Launching } from './launch.js';
import { emptyTree } from './tree.js';

/** Git writes this variable into the reflog, which later tells whether a killed run was the last to move HEAD. */
export const REFLOG_MARK = { GIT_REFLOG_ACTION: 'ralph' } as const;

export const COMMIT: readonly string[] = ['commit', '-q', '--allow-empty', '--cleanup=whitespace', '--file=-'];

/** Makes a commit, signed where the user signs, and moves no ref. */
export async function commitTree(
  repo: Repo,
  { tree, parents = [], message }: { tree: string; parents?: readonly string[]; message: string },
  signing: Launching,
): Promise<string> {
  const args = ['commit-tree', ...parents.map((parent) => `-p${parent}`), tree];
  if (!(await signsCommits(repo))) return git(repo, args, { input: message });
  const call = { purpose: 'signing', args: [...args, '-S'], input: message } as const;
  const { stdout, failure } = await gitWithinLimits(repo, signing, call);
  if (failure === undefined) return stdout.trim();
  signing.signal.throwIfAborted();
  throw new RalphError(
    `Git is set to sign commits, and cannot:\n${clip(failure, 2000)}`,
    'Unlock the key, or turn commit.gpgSign off.',
  );
}

/** Raises where git is set to sign commits and cannot. */
export async function trySigning(repo: Repo, signing: Launching): Promise<void> {
  if (await signsCommits(repo))
    await commitTree(repo, { tree: await emptyTree(repo), message: 'Ralph: signing test' }, signing);
}

/** Runs a command that makes commits or tags, without hooks, and returns git's output where it fails. */
export async function gitThatSigns(
  repo: Repo,
  args: readonly string[],
  signing: Launching,
  input = '',
): Promise<string | undefined> {
  if (await answer(repo, ['config', '--get-regexp', '^(commit|tag)\\.(gpgsign|forcesignannotated)$']))
    return (await gitWithinLimits(repo, signing, { purpose: 'signing', args, input })).failure;
  const { ok, stderr } = await tryGitPatiently(repo, args, { input });
  return ok ? undefined : stderr.trim();
}

async function signsCommits(repo: Repo): Promise<boolean> {
  return repo.signs ?? (await answer(repo, ['config', '--bool', 'commit.gpgSign'])) === 'true';
}
