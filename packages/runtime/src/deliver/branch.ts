import { join, posix } from 'node:path';
import { RalphError } from '../errors.js';
import { diffTrees, isEmptyBlob, pathsOf } from '../git/change.js';
import { fields, git, holds, tryGit, type Repo } from '../git/git.js';
import { clearStaleLocks, isAncestor, listRefs, openOperation, readHead, resolveCommit } from '../git/head.js';
import { coverAgain, ignoredAmong, listIgnored } from '../git/ignored.js';
import { despiteLocks } from '../git/locks.js';
import { overlookedPaths, restorePaths, snapshot } from '../git/tree.js';
import { withPrivateIndex } from '../git/view.js';
import { treeFolderOf, type TreeFolder } from '../record/local/folders.js';
import { readStored } from '../record/stored.js';
import { flush, lookAt, removeDurably, replaceDurably } from '../text/files.js';
import { clip } from '../text/words.js';
import type { Destination } from './destination.js';

export interface Checkout {
  repo: Repo;
  /** The run's. Absent on a detached head. */
  branch?: string;
  warn?(message: string): void;
}

interface BranchSetup extends Checkout, Pick<Destination, 'exclusively'> {
  /** Names the plan in the branch on which work waits. */
  id: string;
  /** Commits what it can of the edits that are in the way. */
  clear?(): Promise<void>;
}

type Step = Record<'commit' | 'parent', string>;

interface Arrival extends Step {
  version: 1;
  /** What git ignored in the checkout, where the commit changes the rules for that. */
  ignored?: string[];
}

const MOVED = 'The branch has moved.';

/**
 * Lands from a clone by fast-forwarding the user's branch, and never touches their uncommitted edits.
 * Once a commit has had to wait, the rest of the run follows it, so that the user has one branch to merge.
 */
export function branchDestination({ id, exclusively, clear, ...checkout }: BranchSetup): Destination {
  const { repo, branch } = checkout;
  let waiting: { name: string; why: string } | undefined;

  async function tip(base: string): Promise<string> {
    if (waiting) return (await resolveCommit(repo, `refs/heads/${waiting.name}`)) ?? base;
    const head = await readHead(repo);
    return (head.branch === branch ? head.commit : branch && (await resolveCommit(repo, branch))) ?? base;
  }

  return {
    exclusively,
    tip,
    async publish(commit, parent) {
      if (!waiting) {
        // A fast-forward from an older commit would bring back what the user has just reset away.
        const forward = async (): Promise<string | undefined> =>
          (await tip(parent)) === parent ? fastForward(checkout, commit, parent) : MOVED;
        const fault = await despiteLocks(repo, forward, (said) => said);
        if (fault === undefined || fault === MOVED) return fault === undefined;
        await clear?.();
        if ((await tip(parent)) !== parent) return isAncestor(repo, commit, await tip(parent));
        waiting = { name: waitingBranch(id, commit), why: `it cannot land in your checkout:\n${fault}` };
      }
      throw await leaveWaiting(repo, commit, waiting.name, waiting.why);
    },
  };
}

/** Moves the user's branch ahead. Returns what is in the way, if anything. */
export async function fastForward(checkout: Checkout, commit: string, parent: string): Promise<string | undefined> {
  const { repo, branch } = checkout;
  if ((await readHead(repo)).branch !== branch) {
    if (branch === undefined) return 'You have left the detached head on which the run began.';
    // Unlike update-ref, fetch refuses a branch that is checked out elsewhere, or being rebased.
    return obstacle(repo, ['fetch', '--no-write-fetch-head', '--no-recurse-submodules', '.', `${commit}:${branch}`]);
  }
  const operation = openOperation(repo);
  if (operation) return `A ${operation} is open.`;

  return asArrival(checkout, { commit, parent }, async () => {
    const whateverIsConfigured = ['--no-squash', '--no-autostash', '--no-overwrite-ignore', '--no-verify-signatures'];
    const fault = await obstacle(repo, ['merge', '-q', '--ff-only', ...whateverIsConfigured, commit]);
    // Git writes the index and the files before it moves the branch, which may then fail.
    if (fault && (await holds(repo, ['diff-index', '--cached', '--quiet', commit]))) {
      // Whether or not this works, the first fault is the one to report.
      await tryGit(repo, ['read-tree', '-m', '-u', commit, 'HEAD']);
    }
    return fault;
  });
}

/** Has git `move` the user's checkout, such that a kill halfway can be undone, and their ignored files stay ignored. */
export async function asArrival<T>({ repo, warn }: Checkout, step: Step, move: () => Promise<T>): Promise<T> {
  const folder = treeFolderOf({ repo, root: repo.root });
  const arriving = fields(await git(repo, ['diff-tree', '-r', '-z', '--name-only', step.parent, step.commit]));
  const ignored = arriving.some((path) => posix.basename(path) === '.gitignore') ? await listIgnored(repo) : [];
  replaceDurably(folder.arrival, JSON.stringify({ version: 1, ...step, ignored } satisfies Arrival));
  const result = await move();
  await coverAgain(repo, ignored, warn);
  flushFiles(repo, arriving);
  removeDurably(folder.arrival);
  return result;
}

async function obstacle(repo: Repo, args: string[]): Promise<string | undefined> {
  const { ok, stderr } = await tryGit(repo, args);
  return ok ? undefined : clip(stderr.trim(), 1000);
}

/** Keeps a commit that cannot land on a branch of its own. Returns the error that says so. */
export async function leaveWaiting(repo: Repo, commit: string, name: string, why: string): Promise<RalphError> {
  await git(repo, ['update-ref', '-m', 'ralph', `refs/heads/${name}`, commit]);
  return waitingError(name, why);
}

export function waitingBranch(id: string, commit: string): string {
  return `ralph/${id}/${commit.slice(0, 7)}`;
}

/** Whether some branch holds a commit: the one on which it landed, or one on which it waits. */
export async function isOnABranch(repo: Repo, commit: string): Promise<boolean> {
  return (await listRefs(repo, '--count=1', `--contains=${commit}`, 'refs/heads/')).length > 0;
}

/** Work that waits on a branch would be done a second time, so no run starts before it is merged or deleted. */
export async function refuseWhileWorkWaits(repo: Repo, id: string): Promise<void> {
  const { commit } = await readHead(repo);
  const unmerged = commit === undefined ? [] : [`--no-merged=${commit}`];
  const [ref] = await listRefs(repo, ...unmerged, `refs/heads/ralph/${id}/`);
  if (ref) throw waitingError(ref.replace('refs/heads/', ''), 'it has not been merged.');
}

/** Takes back what a killed fast-forward had written into the user's checkout, or writes again what a power cut emptied. */
export async function undoBrokenArrival(repo: Repo, folder: TreeFolder): Promise<void> {
  const arrival = readStored<Arrival>(folder.arrival);
  if (!arrival) return;
  const head = await readHead(repo);
  await clearStaleLocks(repo, head.branch);
  await coverAgain(repo, arrival.ignored ?? []);
  if (head.commit !== undefined && (await resolveCommit(repo, arrival.commit))) {
    const now = await snapshot(withPrivateIndex(repo, `${folder.arrival}.index`));
    const { files } = await diffTrees(repo, arrival.commit, now);
    const arriving = pathsOf((await diffTrees(repo, arrival.parent, arrival.commit)).files);
    const emptied = new Set(files.flatMap(({ path, after }) => (isEmptyBlob(after) ? path : [])));
    // A file that is neither the commit's nor missing nor empty is the user's.
    const theirs = new Set(files.flatMap(({ path, after }) => (after && !emptied.has(path) ? path : [])));
    // So is one that git ignores or overlooks, which the snapshot cannot show.
    for (const path of [...(await ignoredAmong(repo, arriving)), ...(await overlookedPaths(repo))]) theirs.add(path);
    const hasLanded = await isAncestor(repo, arrival.commit, head.commit);
    const broken = arriving.filter((path) => !theirs.has(path) && (!hasLanded || emptied.has(path)));
    await restorePaths(repo, head.commit, broken);
    flushFiles(repo, arriving);
  }
  removeDurably(folder.arrival);
}

/** Git flushes no file of a working tree, and an emptied one would pass for the user's edit. */
function flushFiles({ root }: Repo, paths: readonly string[]): void {
  for (const path of paths) if (lookAt(join(root, path))?.isFile()) flush(join(root, path));
}

function waitingError(name: string, why: string): RalphError {
  return new RalphError(
    `Verified work waits on the branch ${name}, because ${why}`,
    `Commit or stash your edits, run "git merge ${name}", and start Ralph again. "git branch -D ${name}" gives the work up.`,
  );
}
