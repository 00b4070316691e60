import { posix } from 'node:path';
import { diffTrees } from '../git/change.js';
import type { Repo } from '../git/git.js';
import { answer, isAncestor, readHead } from '../git/head.js';
import { isOnABranch } from '../land/branch.js';
import type { Destination } from '../land/destination.js';
import { filesOf } from '../state/books.js';
import type { JournalData } from '../state/journal.js';
import { stateFilesOf } from '../state/names.js';

/** How far a killed run had come. */
export interface Standing extends Pick<JournalData, 'base' | 'pending' | 'phase'> {
  /** The user has gone to another branch since, so the tree is no longer the run's. */
  isElsewhere?: boolean;
}

/** Compares a journal with git: the last commit may have landed after all, and the user may have committed since. */
export async function standingOf(repo: Repo, data: JournalData, destination?: Destination): Promise<Standing> {
  const { base, pending, phase, publishing, committing, carrying } = data;
  const asWritten = { base, pending, phase };
  if (!data.commits) return asWritten;
  if (destination) {
    const arrived =
      publishing !== undefined &&
      ((await isAncestor(repo, publishing, await destination.tip(base))) || (await isOnABranch(repo, publishing)));
    return arrived ? { base: publishing, pending: [] } : asWritten;
  }

  const { branch, commit = base } = await readHead(repo);
  const moves = await movesTo(repo, commit);
  if (branch !== data.branch) return { ...asWritten, isElsewhere: !isTheRuns(moves[0]) };
  if (commit === base || commit === carrying?.base) return asWritten;

  const files = stateFilesOf(data.layout.plan ?? '');
  const [next] =
    (await answer(repo, ['rev-list', '--first-parent', '--reverse', `${base}..${commit}`]))?.split('\n') ?? [];
  if (committing !== undefined && next !== undefined) {
    const own = [...filesOf(data.layout), data.layout.scratchpad];
    const isOwn = (path: string): boolean => own.includes(path) || posix.dirname(posix.dirname(path)) === files.folder;
    const beyondVerified = (await diffTrees(repo, committing, next)).files.filter(({ path }) => !isOwn(path));
    if (beyondVerified.length === 0) return { base: commit, pending: [] };
  }

  if (isTheRuns(moves.at(-1))) return asWritten;
  const stateWasCommitted = (await diffTrees(repo, base, commit)).files.some(({ path }) => path === files.progress);
  return { base: commit, pending: stateWasCommitted ? [] : pending, phase };
}

/** The reflog's entries since HEAD came to this commit, newest first. */
async function movesTo(repo: Repo, commit: string): Promise<string[]> {
  const log = await answer(repo, [
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    '--max-count=100',
    '--format=%H %gs',
    'HEAD',
  ]);
  const entries = log?.split('\n') ?? [];
  const end = entries.findIndex((entry) => !entry.startsWith(commit));
  return entries.slice(0, end < 0 ? undefined : end).map((entry) => entry.slice(commit.length + 1));
}

/** Ralph and its agents mark their entries. */
function isTheRuns(move: string | undefined): boolean {
  return move?.startsWith('ralph') ?? false;
}
