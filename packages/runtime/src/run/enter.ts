import { existsSync } from 'node:fs';
import { RalphError } from '../errors.js';
import type { Repo } from '../git/git.js';
import { readHead } from '../git/head.js';
import { withIdentity } from '../git/repo.js';
import { branchDestination, undoBrokenArrival } from '../land/branch.js';
import { IN_PLACE, type Destination } from '../land/destination.js';
import type { Lane } from '../loop/context.js';
import { holderOf, type Lock } from '../state/local/lock.js';
import { localRoot, PROMPT_LOOP, treeFolder } from '../state/local/folders.js';
import { isClosed } from '../state/progress.js';
import { admit } from './preflight.js';
import { committingGround, openLane, snapshotGround, type Stage } from './lanes.js';
import { lockTree, type Tree } from '../session/locks.js';
import type { Upstream } from './push.js';
import { recover } from '../recovery/recover.js';
import type { Session } from '../session/session.js';
import { reclaimWorktrees, worktreeGround } from './worktrees.js';

export function treeAt(repo: Repo | undefined, root: string, plan?: string): Tree {
  return { repo, folder: treeFolder(localRoot(repo, root), repo), loop: plan ?? PROMPT_LOOP };
}

/** Whether a killed run has left its journal in a tree. */
export function isAbandoned({ folder }: Tree): boolean {
  return existsSync(folder.journal) && !holderOf(folder.lock);
}

/** Takes the user's tree, and puts in order whatever a killed run has left in it. */
export async function takeTree(session: Session, tree: Tree, quietly?: boolean): Promise<Lock> {
  const { repo, folder } = tree;
  const lock = await lockTree(session, tree, quietly);
  try {
    if (repo) await undoBrokenArrival(repo, folder);
    if (repo) await recover(session, { repo, journal: folder.journal });
    return lock;
  } catch (error) {
    lock.release();
    throw error;
  }
}

/** Recovers the plan's worktrees. The caller holds the tree. Tells whether there were any. */
export async function reclaim({ session, folder }: Stage, { repo, folder: tree }: Tree): Promise<boolean> {
  if (!repo || !existsSync(folder.lanes)) return false;
  const destinationFor = (branch?: string): Destination =>
    branchDestination({ repo, branch, folder: tree, id: folder.id, exclusively: IN_PLACE.exclusively });
  return reclaimWorktrees(session, { repo, folder, destinationFor });
}

/** Makes the tree ready for work, and returns how to open a lane. A loop in worktrees then gives the tree up. */
export async function enter(stage: Stage, tree: Tree, lock: Lock, upstream?: Upstream): Promise<() => Promise<Lane>> {
  const { session, setup, folder, style } = stage;
  const { settings, store, mode } = setup;
  const repo = tree.repo && (await withIdentity(tree.repo));
  if (!repo && settings.autoCommit) {
    throw new RalphError('--auto-commit needs a git repository.', 'Run "git init", or leave the option out.');
  }

  // A closed plan is only verified, which needs no clean tree and leaves no trail.
  const onlyLooks =
    mode === 'plan' && isClosed(store.state.progress, store.state.plan) && !settings.repair && !settings.worktree;
  if (!repo || !settings.autoCommit || onlyLooks) {
    return async () => openLane(stage, await snapshotGround(stage, repo, onlyLooks ? undefined : tree.folder.journal));
  }

  const admitted = await admit({ session, setup, repo, folder, style });
  if (upstream) stage = await upstream.sendAll(stage);
  const { branch, commit: base = admitted } = await readHead(repo);
  const onward = (local: Destination): Destination => upstream?.beyond(local) ?? local;
  if (!settings.worktree) {
    session.channel.say(
      'info',
      "This tree is Ralph's until the run stops: an edit is taken for the agent's. --worktree frees it.",
    );
    const at = { repo, base, branch, journal: tree.folder.journal, destination: onward(IN_PLACE) };
    return async () => openLane(stage, await committingGround(stage, at));
  }

  lock.release();
  const exclusively: Destination['exclusively'] = async (landing) => {
    const held = await takeTree(session, tree, true);
    return landing().finally(held.release);
  };
  const destination = onward(branchDestination({ repo, branch, folder: tree.folder, id: folder.id, exclusively }));
  let lanes = 0;
  return async () =>
    openLane(stage, await worktreeGround(stage, { repo, base, target: branch, destination, number: ++lanes }));
}
