import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Repo } from '../git/git.js';
import { findWorktree, newWorktreePath } from '../git/worktree.js';
import { branchDestination } from '../land/branch.js';
import { IN_PLACE } from '../land/destination.js';
import { checkOut, dismantle } from '../lane/worktree/lifecycle.js';
import type { Session } from '../session/session.js';
import { treeFolderOf } from '../state/local/folders.js';
import { Journal, readJournal } from '../state/local/journal.js';
import type { Job } from '../workspace/job.js';
import { recover } from './recover.js';

/**
 * Recovers the worktrees that a killed run left of a plan, and tells whether there were any.
 * Each is removed only once its work is parked. The caller holds the user's checkout.
 */
export async function recoverWorktrees(session: Session, { workspace, folder }: Job): Promise<boolean> {
  const { repo } = workspace;
  if (!repo || !existsSync(folder.lanes)) return false;
  const names = readdirSync(folder.lanes).filter((name) => name.endsWith('.json'));
  const landing = { repo, folder: treeFolderOf(workspace), id: folder.id, exclusively: IN_PLACE.exclusively };
  for (const path of names.map((name) => join(folder.lanes, name))) {
    const data = readJournal(path)?.data;
    if (!data) {
      rmSync(path, { force: true });
      continue;
    }
    const worktree = data.holdsNothing
      ? undefined
      : ((await findWorktree(repo, data.root)) ?? (await replace(session, repo, new Journal(path, data))));
    const destination = branchDestination({ ...landing, branch: data.target });
    if (worktree) await recover(session, { repo: worktree, journal: path, destination });
    await dismantle(session, repo, new Journal(path, readJournal(path)?.data ?? data), worktree);
  }
  return names.length > 0;
}

/** Where the worktree is gone, or git has forgotten it, the journal's state still has to land. */
async function replace(session: Session, repo: Repo, journal: Journal): Promise<Repo> {
  const { root, base } = journal.data;
  if (existsSync(root)) {
    const kept = newWorktreePath(repo, `${basename(root)}.kept`);
    renameSync(root, kept);
    session.warn(`Git no longer knows the worktree of a killed run. Its files are kept in ${kept}.`);
  }
  // Half of a checkout must not be taken for an attempt.
  journal.write({ carrying: journal.data.carrying ?? { base, tree: `${base}^{tree}` } });
  return checkOut(session, repo, root, base);
}
