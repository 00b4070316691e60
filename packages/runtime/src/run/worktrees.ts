import { cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Checkout } from '../git/checkout.js';
import type { Repo } from '../git/git.js';
import { findRepo } from '../git/repo.js';
import { addWorktree, removeWorktree, worktreePath } from '../git/worktree.js';
import type { Destination } from '../land/destination.js';
import { readJournal } from '../state/journal.js';
import type { PlanFolder } from '../state/local.js';
import { relativePath } from '../text/files.js';
import { startJournal, type Ground, type Stage } from './lanes.js';
import { recover } from './recover.js';
import type { Session } from './session.js';

export interface WorktreeSetup {
  /** The user's checkout. */
  repo: Repo;
  base: string;
  /** The branch on which the work lands. */
  target?: string;
  destination: Destination;
  /** Tells the lanes of a run apart. */
  number: number;
}

/** A worktree of the lane's own, which is removed when the lane closes. */
export async function worktreeGround(
  stage: Stage,
  { repo, target, destination, number, ...at }: WorktreeSetup,
): Promise<Ground> {
  const { folder, setup } = stage;
  const root = worktreePath(repo, `${folder.id}-${number}`);
  const base = await destination.tip(at.base);
  const journal = startJournal(stage, join(folder.lanes, `${number}.json`), {
    root,
    base,
    target,
    commits: true,
    holdsNothing: true,
  });
  const close = async (): Promise<void> => {
    journal.write({ holdsNothing: true });
    await removeWorktree(repo, root);
    journal.remove();
  };
  try {
    const worktree = await addWorktree(repo, root, base);
    const packages = join(setup.place.workspace, 'node_modules');
    if (existsSync(packages))
      cpSync(packages, join(root, relativePath(repo.root, packages)), { recursive: true, verbatimSymlinks: true });
    const checkout = await Checkout.open({ repo: worktree, base, commits: true, unseen: [] });
    journal.write({ holdsNothing: undefined });
    return { checkout, journal, destination, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Recovers the worktrees that a killed run left of this plan. Each is removed only once its work is parked. */
export async function reclaimWorktrees(
  session: Session,
  { repo, folder, destinationFor }: { repo: Repo; folder: PlanFolder; destinationFor(branch?: string): Destination },
): Promise<boolean> {
  const names = existsSync(folder.lanes) ? readdirSync(folder.lanes).filter((name) => name.endsWith('.json')) : [];
  for (const journal of names.map((name) => join(folder.lanes, name))) {
    const data = readJournal(journal)?.data;
    if (data && !data.holdsNothing) {
      // Where someone has deleted the folder, the journal's state still has to land.
      const found = existsSync(join(data.root, '.git')) ? findRepo(data.root, repo.env) : undefined;
      const worktree = found ?? (await addWorktree(repo, data.root, data.base));
      await recover(session, { repo: worktree, journal, destination: destinationFor(data.target) });
    }
    if (data) await removeWorktree(repo, data.root);
    rmSync(journal, { force: true });
  }
  return names.length > 0;
}
