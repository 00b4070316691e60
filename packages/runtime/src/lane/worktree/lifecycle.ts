import { basename, join } from 'node:path';
import type { Repo } from '../../git/git.js';
import { restoreTree } from '../../git/tree.js';
import { addWorktree, deleteWorktreeFiles, forgetWorktree, newWorktreePath } from '../../git/worktree.js';
import type { Session } from '../../session/session.js';
import { localRoot } from '../../state/local/folders.js';
import type { Journal } from '../../state/local/journal.js';
import { awaitLock } from '../../state/local/lock.js';
import { listSome } from '../../text/words.js';
import { packageFolders } from './ignored.js';
import { rescueNested } from './nested.js';
import { leaveSpare } from './spares.js';

/** Lends a worktree with a commit's files and nothing else, for a job of git's. */
export async function withWorktree<T>(
  session: Session,
  { repo, commit }: { repo: Repo; commit: string },
  use: (worktree: Repo) => Promise<T>,
): Promise<T> {
  const root = newWorktreePath(repo, 'aside');
  try {
    return await use(await checkOut(session, repo, root, commit));
  } finally {
    await deleteWorktreeFiles(root);
    await oneAtATime(session, repo, () => forgetWorktree(repo, root));
  }
}

export async function checkOut(session: Session, repo: Repo, root: string, base: string): Promise<Repo> {
  const worktree = await oneAtATime(session, repo, () => addWorktree(repo, root, base));
  await restoreTree(worktree, base);
  return worktree;
}

/** Removes a worktree whose work is parked. Without `worktree` it is one that was only half made, or half removed. */
export async function dismantle(session: Session, repo: Repo, journal: Journal, worktree?: Repo): Promise<void> {
  const { root } = journal.data;
  if (worktree) {
    const shelter = join(localRoot(repo, repo.root), 'kept', `${basename(root)}-${session.runId}`);
    const rescued = await rescueNested(repo, worktree, shelter);
    if (rescued.length > 0) {
      session.warn(`No commit can hold the work in ${listSome(rescued)}. It is kept in ${shelter}.`);
    }
    journal.write({ holdsNothing: true });
    await leaveSpare(root, await packageFolders(worktree));
  }
  await deleteWorktreeFiles(root);
  await oneAtATime(session, repo, () => forgetWorktree(repo, root));
  journal.remove();
}

/** Git fails where it reads its list of worktrees while another git is changing it. */
async function oneAtATime<T>({ tag }: Session, repo: Repo, change: () => Promise<T>): Promise<T> {
  const lock = await awaitLock(join(localRoot(repo, repo.root), 'worktrees.lock'), { loop: 'worktrees', tag }, {});
  return change().finally(lock.release);
}
