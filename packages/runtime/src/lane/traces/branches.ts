import { statSync } from 'node:fs';
import { join } from 'node:path';
import { REFLOG_MARK } from '../../git/commit.js';
import { fields, git, type Repo } from '../../git/git.js';
import { readIfPresent } from '../../text/files.js';

export interface SideBranch {
  commit: string;
  name: string;
}

/** How long the log of this tree's HEAD is. With reftable there is no such file, and no branch is noticed. */
export function headLogSize(repo: Repo): number {
  return statSync(headLog(repo), { throwIfNoEntry: false })?.size ?? 0;
}

/** The commits that an agent has made in this tree since the log had that size. A mere checkout has no subject. */
export function commitsMadeSince(repo: Repo, size: number): string[] {
  if (headLogSize(repo) <= size) return [];
  const entries = readIfPresent(headLog(repo))?.subarray(size).toString() ?? '';
  const made = new RegExp(`^\\w+ (\\w+) .*\\t${REFLOG_MARK.GIT_REFLOG_ACTION}: (?!updating |Fast-forward)`, 'gm');
  return [...entries.matchAll(made)].map(([, commit = '']) => commit);
}

/** The branches that end in one of these commits, and that HEAD does not hold. */
export async function sideBranches(repo: Repo, commits: readonly string[]): Promise<SideBranch[]> {
  if (commits.length === 0) return [];
  const listed = await git(repo, [
    'for-each-ref',
    '--no-merged=HEAD',
    '--format=%(objectname) %(refname:short)',
    'refs/heads',
  ]);
  return listed
    .split('\n')
    .map((line) => line.split(' '))
    .flatMap(([commit = '', name = '']) => (commits.includes(commit) ? { commit, name } : []));
}

export async function filesOn(repo: Repo, { commit }: SideBranch): Promise<string[]> {
  return fields(
    await git(repo, ['log', '-z', '--name-only', '--format=', '--no-show-signature', `HEAD..${commit}`, '--']),
  );
}

function headLog({ gitDir }: Repo): string {
  return join(gitDir, 'logs', 'HEAD');
}
