import { join } from 'node:path';
import { lookAt } from '../text/files.js';
import { answer, git, gitError, tryGit, type Repo } from './git.js';
import { resolveCommit } from './head.js';
import { resetPaths, stage, unmergedPaths } from './tree.js';
import { inScratch } from './view.js';

export const ATTEMPTS = 'refs/ralph/attempts/';
/** Ends the ref of an attempt that holds a secret, and so is never pushed. */
export const LOCAL_ONLY = '-local';

/** It names the work in a conflict marker, which tells Ralph's markers from those in a test fixture. */
const CARRIED = 'Ralph: carried work';
export const CONFLICT_MARKER = /^>{7} [0-9a-f]+(\.\.\.)? \(?Ralph: carried work/m;

/** Work that has not landed. */
export interface Attempt {
  /** A commit, or a snapshot. */
  base: string;
  tree: string;
}

/** Keeps a tree under a new ref, as a commit on its base. `name` is the ref below `ATTEMPTS`, without its unique ending. */
export async function parkAttempt(
  repo: Repo,
  { base, tree, name, message, secret }: Attempt & { name: string; message: string; secret: boolean },
): Promise<string> {
  const parent = (await resolveCommit(repo, base)) ?? (await plainCommit(repo, base, 'Ralph: base of an attempt'));
  const commit = await plainCommit(repo, tree, message, parent);
  const ref = `${ATTEMPTS}${name}-${commit.slice(0, 7)}${secret ? LOCAL_ONLY : ''}`;
  await git(repo, ['update-ref', ref, commit]);
  return ref;
}

/** Undefined where the ref is gone. */
export async function readAttempt(repo: Repo, ref: string): Promise<Attempt | undefined> {
  const base = ref.startsWith(ATTEMPTS) ? await answer(repo, ['rev-parse', '-q', '--verify', `${ref}^`]) : undefined;
  return base === undefined ? undefined : { base, tree: await git(repo, ['rev-parse', `${ref}^{tree}`]) };
}

/** The tree that an attempt makes of another commit. The files that conflict have markers in it. */
export async function carry(
  repo: Repo,
  { base, tree }: Attempt,
  onto: string,
): Promise<{ tree: string; conflicts: string[] }> {
  if (base === onto) return { tree, conflicts: [] };
  const work = await plainCommit(repo, tree, CARRIED, base);
  // `merge-tree` would need no folder, but only git 2.38 has it.
  return inScratch(repo, onto, async (view) => {
    const args = ['merge-recursive', base, '--', onto, work];
    const env = { [`GITHEAD_${onto}`]: 'HEAD', [`GITHEAD_${work}`]: `${work.slice(0, 7)} (${CARRIED})` };
    const { ok, stderr } = await tryGit(view, args, { env });
    const conflicts = ok ? [] : await unmergedPaths(view);
    if (!ok && conflicts.length === 0) throw gitError(args, stderr);
    // A submodule has no file to hold markers, so it stays as the other commit has it.
    const isFile = (path: string): boolean => lookAt(join(view.root, path))?.isDirectory() === false;
    await resetPaths(view, onto, conflicts);
    await stage(view, conflicts.filter(isFile));
    return { tree: await git(view, ['write-tree']), conflicts };
  });
}

/** Unsigned, since no branch is to hold it. */
export function plainCommit(repo: Repo, tree: string, message: string, ...parents: string[]): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', ...parents.map((parent) => `-p${parent}`), tree];
  return git(repo, args, { input: message });
}
