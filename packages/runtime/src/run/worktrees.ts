import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Checkout } from '../git/checkout.js';
import type { Repo } from '../git/git.js';
import { restoreTree } from '../git/tree.js';
import { addWorktree, deleteWorktreeFiles, findWorktree, forgetWorktree, newWorktreePath } from '../git/worktree.js';
import type { Destination } from '../land/destination.js';
import { DIRECT } from '../process/launcher.js';
import { Journal, readJournal } from '../state/local/journal.js';
import { localRoot, type PlanFolder } from '../state/local/folders.js';
import { awaitLock } from '../state/local/lock.js';
import { listSome } from '../text/words.js';
import { prepareWorktree } from '../lane/worktree/prepare.js';
import { packageFolders } from '../lane/worktree/ignored.js';
import { rescueNested } from '../lane/worktree/nested.js';
import { leaveSpare } from '../lane/worktree/spares.js';
import { startJournal, type Ground, type Stage } from './lanes.js';
import { recover } from '../recovery/recover.js';
import type { Session } from '../session/session.js';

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
  const { session, folder, setup } = stage;
  const root = newWorktreePath(repo, `${folder.id}-${number}`);
  const base = await destination.tip(at.base);
  const journal = startJournal(stage, join(folder.lanes, `${number}.json`), {
    root,
    base,
    target,
    commits: true,
    holdsNothing: true,
  });
  try {
    const worktree = await checkOut(session, repo, root, base);
    const { env, afterMove, beforeChecks } = await prepareWorktree({
      launcher: DIRECT,
      checkout: repo,
      worktree,
      workspace: setup.place.workspace,
      usesNx: setup.place.graph !== undefined,
      env: session.env,
      signal: session.signal,
      installMs: setup.settings.verifyTimeout,
      say: (level, message) => session.channel.say(level, message),
    });
    // Commit hooks get the same environment, with the identity that the checkout's has gained.
    const identity = Object.fromEntries(Object.entries(repo.env).filter(([name]) => name.startsWith('GIT_')));
    const inside = { ...worktree, env: { ...env, ...identity } };
    const checkout = await Checkout.open({ repo: inside, base, commits: true, unseen: [] });
    journal.write({ holdsNothing: undefined });
    session.channel.say('info', `Working in ${root}.`);
    const close = (): Promise<void> => dismantle(session, repo, journal, worktree);
    return { checkout, journal, destination, env, onMove: afterMove, beforeChecks, close };
  } catch (error) {
    await dismantle(session, repo, journal);
    throw error;
  }
}

/** Recovers the worktrees that a killed run left of this plan. Each is removed only once its work is parked. */
export async function reclaimWorktrees(
  session: Session,
  { repo, folder, destinationFor }: { repo: Repo; folder: PlanFolder; destinationFor(branch?: string): Destination },
): Promise<boolean> {
  const names = existsSync(folder.lanes) ? readdirSync(folder.lanes).filter((name) => name.endsWith('.json')) : [];
  for (const path of names.map((name) => join(folder.lanes, name))) {
    const data = readJournal(path)?.data;
    if (!data) {
      rmSync(path, { force: true });
      continue;
    }
    const worktree = data.holdsNothing
      ? undefined
      : ((await findWorktree(repo, data.root)) ?? (await replace(session, repo, new Journal(path, data))));
    if (worktree) await recover(session, { repo: worktree, journal: path, destination: destinationFor(data.target) });
    await dismantle(session, repo, new Journal(path, readJournal(path)?.data ?? data), worktree);
  }
  return names.length > 0;
}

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

/** Where the worktree is gone, or git has forgotten it, the journal's state still has to land. */
async function replace(session: Session, repo: Repo, journal: Journal): Promise<Repo> {
  const { root, base } = journal.data;
  if (existsSync(root)) {
    const kept = newWorktreePath(repo, `${basename(root)}.kept`);
    renameSync(root, kept);
    session.channel.say('warn', `Git no longer knows the worktree of a killed run. Its files are kept in ${kept}.`);
  }
  // Half of a checkout must not be taken for an attempt.
  journal.write({ carrying: journal.data.carrying ?? { base, tree: `${base}^{tree}` } });
  return checkOut(session, repo, root, base);
}

async function checkOut(session: Session, repo: Repo, root: string, base: string): Promise<Repo> {
  const worktree = await oneAtATime(session, repo, () => addWorktree(repo, root, base));
  await restoreTree(worktree, base);
  return worktree;
}

/** Removes a worktree whose work is parked. Without `worktree` it is one that was only half made, or half removed. */
async function dismantle(session: Session, repo: Repo, journal: Journal, worktree?: Repo): Promise<void> {
  const { root } = journal.data;
  if (worktree) {
    const shelter = join(localRoot(repo, repo.root), 'kept', `${basename(root)}-${session.runId}`);
    const rescued = await rescueNested(repo, worktree, shelter);
    if (rescued.length > 0) {
      session.channel.say('warn', `No commit can hold the work in ${listSome(rescued)}. It is kept in ${shelter}.`);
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
