import { rmSync } from 'node:fs';
import { RalphError } from '../errors.js';
import { diffTrees, pathsOf } from '../git/change.js';
import { git, tryGit, type Repo } from '../git/git.js';
import { answer, clearStaleLocks, isAncestor, readHead, resolveCommit } from '../git/head.js';
import { NO_HOOKS } from '../git/repo.js';
import { restorePaths, snapshot, withPrivateIndex } from '../git/tree.js';
import type { TreeFolder } from '../state/local.js';
import { readStored } from '../state/stored.js';
import { writeWhole } from '../text/files.js';
import { clip } from '../text/words.js';
import type { Destination } from './destination.js';

export interface BranchSetup {
  /** The user's checkout. */
  repo: Repo;
  /** Absent on a detached head. */
  branch?: string;
  folder: TreeFolder;
  /** Names the plan in the branch on which work waits. */
  id: string;
  /** Runs something while holding the checkout's lock. */
  exclusively: Destination['exclusively'];
}

interface Arrival {
  version: 1;
  commit: string;
  parent: string;
}

/** Lands from a worktree by fast-forwarding the user's branch, and never touches their uncommitted edits. */
export function branchDestination({ repo, branch, folder, id, exclusively }: BranchSetup): Destination {
  const tip = async (base: string): Promise<string> => (await resolveCommit(repo, branch ?? 'HEAD')) ?? base;

  async function forward(commit: string, parent: string): Promise<{ ok: boolean; stderr: string }> {
    if ((await readHead(repo)).branch !== branch) {
      // The user has gone to another branch. Unlike update-ref, fetch refuses one that is checked out elsewhere.
      return branch
        ? tryGit(repo, ['fetch', '-q', '.', `${commit}:${branch}`])
        : { ok: false, stderr: 'HEAD has moved.' };
    }
    writeWhole(folder.arrival, JSON.stringify({ version: 1, commit, parent } satisfies Arrival));
    const merge = [
      'merge',
      '-q',
      '--ff-only',
      '--no-autostash',
      '--no-overwrite-ignore',
      '--no-verify-signatures',
      commit,
    ];
    const result = await tryGit(repo, [...NO_HOOKS, '-c', 'gc.auto=0', '-c', 'maintenance.auto=false', ...merge]);
    rmSync(folder.arrival);
    return result;
  }

  return {
    exclusively,
    tip,
    async publish(commit, parent) {
      const { ok, stderr } = await forward(commit, parent);
      if (ok) return true;
      if ((await tip(parent)) !== parent) return false;
      const name = `ralph/${id}/${commit.slice(0, 7)}`;
      await git(repo, ['branch', '--force', name, commit]);
      throw waitingError(name, `it cannot land in your checkout:\n${clip(stderr.trim(), 1000)}`);
    },
  };
}

/** Work that waits on a branch would be done a second time, so no run starts before it is merged or deleted. */
export async function refuseWhileWorkWaits(repo: Repo, id: string): Promise<void> {
  const names = await answer(repo, [
    'for-each-ref',
    '--format=%(refname:short)',
    '--no-merged=HEAD',
    `refs/heads/ralph/${id}/`,
  ]);
  const [name] = names?.split('\n') ?? [];
  if (name) throw waitingError(name, 'it has not been merged.');
}

/** Takes back the files that a killed fast-forward had already written into the user's checkout. */
export async function undoBrokenArrival(repo: Repo, folder: TreeFolder): Promise<void> {
  const arrival = readStored<Arrival>(folder.arrival);
  if (!arrival) return;
  const head = await readHead(repo);
  await clearStaleLocks(repo, head.branch);
  if (head.commit === arrival.parent && !(await isAncestor(repo, arrival.commit, head.commit))) {
    const now = await snapshot(withPrivateIndex(repo, `${folder.arrival}.index`));
    const { files } = await diffTrees(repo, arrival.commit, now);
    // A file that is neither the commit's nor missing nor empty is the user's.
    const theirs = new Set(files.filter((file) => file.after && !EMPTY_BLOB.test(file.after)).map(({ path }) => path));
    const arriving = pathsOf((await diffTrees(repo, arrival.parent, arrival.commit)).files);
    await restorePaths(
      repo,
      arrival.parent,
      arriving.filter((path) => !theirs.has(path)),
    );
  }
  rmSync(folder.arrival);
}

/** Under SHA-1 and under SHA-256. */
const EMPTY_BLOB = /^(e69de29bb2d1|473a0f4c3be8)/;

function waitingError(name: string, why: string): RalphError {
  return new RalphError(
    `Verified work waits on the branch ${name}, because ${why}`,
    `Commit or stash your edits, run "git merge ${name}", and start Ralph again. "git branch -D ${name}" gives the work up.`,
  );
}
