import { existsSync } from 'node:fs';
import { findRepo } from '../../git/repo.js';
import { undoBrokenArrival } from '../../deliver/branch.js';
import { lockTree } from '../../session/locks.js';
import type { Session } from '../../session/session.js';
import { treeFolderOf } from '../../record/local/folders.js';
import { holderOf, type Lock } from '../../record/local/lock.js';
import type { Workspace } from '../../workspace/workspace.js';
import { completePutAway, pendingPutAway } from './put-away.js';
import { recover } from './recover.js';

type UsersTree = Pick<Workspace, 'repo' | 'root'>;

/** Puts in order whatever a killed run has left in the user's tree around `cwd`. It needs no plan and no graph. */
export async function recoverCheckout(session: Session, cwd: string): Promise<void> {
  const checkout = checkoutAt(session, cwd);
  if (isAbandoned(checkout)) (await takeCheckout(session, checkout)).release();
}

/** Takes the user's tree, and recovers it if its last holder was killed. */
export async function takeCheckout(
  session: Session,
  checkout: UsersTree,
  asker: Parameters<typeof lockTree>[2] = {},
): Promise<Lock> {
  const { repo } = checkout;
  const folder = treeFolderOf(checkout);
  const lock = await lockTree(session, checkout, asker);
  try {
    if (repo) await undoBrokenArrival(repo, folder);
    if (repo) await recover(session, repo, folder.journal);
    await completePutAway(checkout);
    return lock;
  } catch (error) {
    lock.release();
    throw error;
  }
}

export function checkoutAt({ env }: Session, cwd: string): UsersTree {
  return { repo: existsSync(cwd) ? findRepo(cwd, env) : undefined, root: cwd };
}

/** Whether a killed run, or a killed `ralph finish`, has left something half done in a tree. */
export function isAbandoned(checkout: UsersTree): boolean {
  const { journal, arrival, lock } = treeFolderOf(checkout);
  return ([journal, arrival].some(existsSync) || pendingPutAway(checkout) !== undefined) && !holderOf(lock);
}
