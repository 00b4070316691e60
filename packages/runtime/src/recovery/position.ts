import { diffTrees } from '../git/change.js';
import { answer, type Repo } from '../git/git.js';
import { isAncestor, readHead, resolveCommit } from '../git/head.js';
import { isOnABranch } from '../land/branch.js';
import type { Destination } from '../land/destination.js';
import type { JournalData } from '../state/local/journal.js';
import { stateFilesOf } from '../state/names.js';
import { belongsToLoop } from '../workspace/own-files.js';

/** How far a killed run had come. */
export interface Position extends Pick<JournalData, 'base' | 'pending' | 'phase'> {
  /** The user has gone to another branch since, so the tree is no longer the run's. */
  isElsewhere?: boolean;
  /** The user has committed on top of an agent's commits, which therefore stay. */
  keepsAgentsCommits?: boolean;
}

/** Compares a journal with git: the last commit may have landed after all, and the user may have committed since. */
export async function positionOf(repo: Repo, data: JournalData, destination?: Destination): Promise<Position> {
  const { base, pending, phase, publishing, committing, carrying } = data;
  const asWritten = { base, pending, phase };
  if (!data.commits) return asWritten;
  if (destination) {
    const arrived =
      publishing !== undefined &&
      (await resolveCommit(repo, publishing)) !== undefined &&
      ((await isAncestor(repo, publishing, await destination.tip(base))) || (await isOnABranch(repo, publishing)));
    return arrived ? { base: publishing, pending: [] } : asWritten;
  }

  const head = await readHead(repo);
  const { branch, commit = base } = head;
  const reflog = head.commit === undefined ? [] : await readReflog(repo);
  const arrival = reflog.findIndex((move) => move.commit !== commit);
  const movesHere = reflog.slice(0, arrival < 0 ? undefined : arrival);
  if (branch !== data.branch) return { ...asWritten, isElsewhere: !movesHere[0]?.byTheRun };
  if (commit === base || commit === carrying?.base) return asWritten;

  const files = stateFilesOf(data.layout.plan ?? '');
  const since =
    (await answer(repo, ['rev-list', '--first-parent', '--reverse', `${base}..${commit}`]))?.split('\n') ?? [];
  const [next] = since;
  if (committing !== undefined && next !== undefined) {
    const beyondJudged = (await diffTrees(repo, committing, next)).files;
    if (beyondJudged.every(({ path }) => belongsToLoop(data.layout, path))) return { base: commit, pending: [] };
  }

  if (movesHere.at(-1)?.byTheRun) return asWritten;
  const stateWasCommitted = (await diffTrees(repo, base, commit)).files.some(({ path }) => path === files.progress);
  const keepsAgentsCommits = reflog.some((move) => move.byTheRun && since.includes(move.commit));
  return { base: commit, pending: stateWasCommitted ? [] : pending, phase, keepsAgentsCommits };
}

/** HEAD's latest moves, newest first. Ralph and its agents mark theirs. */
async function readReflog(repo: Repo): Promise<{ commit: string; byTheRun: boolean }[]> {
  const format = ['--no-show-signature', '--max-count=200', '--format=%H %gs'];
  const entries = (await answer(repo, ['log', '--walk-reflogs', ...format, 'HEAD']))?.split('\n') ?? [];
  return entries.map((entry) => {
    const [commit = '', action = ''] = entry.split(' ');
    return { commit, byTheRun: action.startsWith('ralph') };
  });
}
