import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readBlobs } from '../../git/change.js';
import { fields, git, type Repo } from '../../git/git.js';
import { readHead, resolveCommit } from '../../git/head.js';
import { NO_HOOKS } from '../../git/repo.js';
import { readIfPresent } from '../../text/files.js';
import { lookAt, wasWrittenSince } from './touched.js';

export interface Stash {
  commit: string;
  /** Such as `stash@{0}`. */
  name: string;
  subject: string;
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
    return {
      commit,
      name: `stash@{${at}}`,
      subject,
      branch: /^(?:WIP on|On) (.+?):/.exec(subject)?.[1] ?? '',
      untracked,
    };
  });
}

export async function filesIn(repo: Repo, { commit, untracked }: Stash): Promise<string[]> {
  const edited = await git(repo, ['diff-tree', '-r', '-z', '--name-only', `${commit}^`, commit]);
  return fields(untracked ? edited + (await git(repo, ['ls-tree', '-r', '-z', '--name-only', untracked])) : edited);
}

/** The files of a stash that were written in this tree after a time, and hold just what the stash does. */
export async function filesTakenFrom(repo: Repo, stash: Stash, since: number): Promise<string[]> {
  const written = (await filesIn(repo, stash)).filter((path) => {
    const stats = lookAt(join(repo.root, path));
    return stats?.isFile() && stats.ctimeMs > since;
  });
  const namesOf = (path: string): string[] =>
    [stash.commit, stash.untracked].flatMap((id) => (id ? `${id}:${path}` : []));
  const blobs = await readBlobs(repo, written.flatMap(namesOf));
  return written.filter((path) => {
    const bytes = readIfPresent(join(repo.root, path));
    return bytes && namesOf(path).some((name) => blobs.get(name)?.equals(bytes));
  });
}

export async function storeStash(repo: Repo, { commit, subject }: Stash): Promise<void> {
  await git(repo, [...NO_HOOKS, 'stash', 'store', '-m', subject, commit]);
}

/** All working trees share one list of stashes. One that was made here names this branch, and took files from this tree. */
export async function wasMadeHere(repo: Repo, stash: Stash, since: number): Promise<boolean> {
  const { branch = '(no branch)' } = await readHead(repo);
  if (stash.branch !== branch.replace('refs/heads/', '')) return false;
  return (await filesIn(repo, stash)).some((path) => wasWrittenSince(join(repo.root, path), since));
}
