import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fields, git, type Repo } from '../../git/git.js';
import { readHead, resolveCommit } from '../../git/head.js';
import { wasWrittenSince } from './touched.js';

export interface Stash {
  commit: string;
  /** Such as `stash@{0}`. */
  name: string;
  /** As git names it in the message: `(no branch)` for a detached head. */
  branch: string;
  /** The commit that holds its untracked files. */
  untracked?: string;
}

/** Starts no process where nothing was ever stashed. */
export async function listStashes(repo: Repo): Promise<Stash[]> {
  const mayHaveAny = ['logs/refs/stash', 'reftable'].some((name) => existsSync(join(repo.commonDir, name)));
  if (!mayHaveAny || !(await resolveCommit(repo, 'refs/stash'))) return [];
  const log = await git(repo, ['log', '-g', '-z', '--no-show-signature', '--format=%H %P%n%s', 'refs/stash', '--']);
  return fields(log).map((entry, at) => {
    const [ids = '', subject = ''] = entry.split('\n');
    const [commit = '', , , untracked] = ids.split(' ');
    return { commit, name: `stash@{${at}}`, branch: /^(?:WIP on|On) (.+?):/.exec(subject)?.[1] ?? '', untracked };
  });
}

export async function filesIn(repo: Repo, { commit, untracked }: Stash): Promise<string[]> {
  const edited = await git(repo, ['diff-tree', '-r', '-z', '--name-only', `${commit}^`, commit]);
  return fields(untracked ? edited + (await git(repo, ['ls-tree', '-r', '-z', '--name-only', untracked])) : edited);
}

/** All working trees share one list of stashes. One that was made here names this branch, and took files from this tree. */
export async function wasMadeHere(repo: Repo, stash: Stash, since: number): Promise<boolean> {
  const { branch = '(no branch)' } = await readHead(repo);
  if (stash.branch !== branch.replace('refs/heads/', '')) return false;
  return (await filesIn(repo, stash)).some((path) => wasWrittenSince(join(repo.root, path), since));
}
