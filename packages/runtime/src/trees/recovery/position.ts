import type { Destination } from '../../deliver/destination.js';
import { REFLOG_MARK } from '../../git/commit.js';
import { git, type Repo } from '../../git/git.js';
import { isAncestor, readHead, resolveCommit } from '../../git/head.js';
import { readCommits } from '../../git/history.js';
import { isOnABranch } from '../../deliver/branch.js';
import type { JournalData } from '../../record/local/journal.js';
import { newestPublished, onArrivals } from '../checkout-head.js';
import { isPrivate } from '../private-files.js';
import { unnotedCommit } from './earlier.js';

/** How far a killed run had come. */
interface Position {
  /** Its journal, put right. */
  data: JournalData;
  /** Its last commit has landed after all. */
  hasLanded?: boolean;
  /** Where the run's branch stands, in the user's checkout. */
  tip?: string;
}

export async function positionInClone(repo: Repo, data: JournalData, destination: Destination): Promise<Position> {
  const commit = data.publishing && (await resolveCommit(repo, data.publishing));
  const hasLanded =
    commit && ((await isAncestor(repo, commit, await destination.tip(data.base))) || (await isOnABranch(repo, commit)));
  return hasLanded ? { data: landed(data, commit), hasLanded } : { data };
}

/**
 * Commits since the base stay, unless they are the agent's: the run was the last to move HEAD, or they hold a private
 * file. Undefined where the user has gone to another branch since, so that the tree is no longer the run's.
 */
export async function positionInCheckout(repo: Repo, written: JournalData): Promise<Position | undefined> {
  if (!written.commits) return { data: written };
  const head = await readHead(repo);
  const log = ['log', '--walk-reflogs', '--no-show-signature', '--max-count=1', '--format=%gs', 'HEAD', '--'];
  const isRunsMove = head.commit && (await git(repo, log)).startsWith(REFLOG_MARK.GIT_REFLOG_ACTION);
  if (head.branch !== written.branch && !isRunsMove) return undefined;
  const tip = written.branch ? await resolveCommit(repo, written.branch) : head.commit;
  if (tip === undefined) return { data: written };

  const last = written.publishing
    ? await resolveCommit(repo, written.publishing)
    : await unnotedCommit(repo, written, tip);
  const data = last && (await isAncestor(repo, last, tip)) ? landed(written, last) : written;
  const base =
    isRunsMove || (await exposePrivateFiles(repo, data, tip)) ? await newestPublished(repo, data.base, tip) : tip;
  return { data: { ...data, ...(await onArrivals(repo, data, base)) }, tip };
}

async function exposePrivateFiles(repo: Repo, data: JournalData, tip: string): Promise<boolean> {
  const adding = ['--name-only', '--no-renames', '--diff-filter=A', tip, '--not', data.base, '--remotes'];
  return (await readCommits(repo, adding)).some(({ paths }) => paths.some((path) => isPrivate(data, path)));
}

function landed(data: JournalData, base: string): JournalData {
  return { ...data, base, pending: [], phase: undefined, ticksFrom: undefined };
}
