import { RalphError } from '../../errors.js';
import { git, tryGit, type Repo } from '../../git/git.js';
import { isAncestor } from '../../git/head.js';
import { fastForward, leaveWaiting, waitingBranch, type Checkout } from '../branch.js';
import { CommitBarred, IN_PLACE, WorkWaits, type Destination } from '../destination.js';
import type { Remote } from './remote.js';
import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { diffTrees } from '../../git/change.js';
import { foldersAbove, ignoredAmong, listIgnored } from '../../git/ignored.js';
import { overlookedPaths } from '../../git/tree.js';
import { lookAt } from '../../text/files.js';
import { listSome } from '../../text/words.js';

/**
 * A commit has landed once the remote has it. Where the remote fails, the landing ends locally and then
 * raises the fault, so that verified work is a commit, and the stop that follows needs no network.
 * `local` is where commits would end up without `push`.
 */
export function remoteDestination(remote: Remote, local: Destination, checkout: Checkout): Destination {
  const { repo, warn } = checkout;
  let fault: RalphError | undefined;
  let isRaised = false;
  let isBehind = false;
  /** The remote's tip as it was last seen. */
  let known: string | undefined;

  async function unlessLost<T>(ask: () => Promise<T>): Promise<T | undefined> {
    try {
      return fault ? undefined : await ask();
    } catch (error) {
      if (!(error instanceof RalphError) || error instanceof CommitBarred) throw error;
      fault = error;
      return undefined;
    }
  }

  async function remoteTip(base: string): Promise<string> {
    const tip = (await remote.tip()) ?? base;
    const before = known ?? base;
    known = tip;
    if (tip === base) return tip;
    if (await isAncestor(repo, base, tip)) {
      if (local === IN_PLACE) await refuseToOverwrite(repo, base, tip);
      return tip;
    }
    if (local !== IN_PLACE || !(await isAncestor(repo, before, tip))) throw rewritten(remote, before);
    // The user has committed in the tree, and that goes out with the next commit.
    if (await isAncestor(repo, tip, base)) return base;
    throw new RalphError(`${remote.name} gained commits while you committed here.`, 'Run again to rebase onto them.');
  }

  /** The remote has the work, so a checkout that cannot follow it is no reason to stop. */
  async function follow(commit: string): Promise<void> {
    const ok = (await fastForward(checkout, commit, await local.tip(commit))) === undefined;
    if (!ok && !isBehind) warn?.(`Your checkout cannot follow ${remote.name}. "git pull --rebase" catches up.`);
    isBehind = !ok;
  }

  return {
    exclusively: local.exclusively,
    async tip(base) {
      const tip = await unlessLost(() => remoteTip(base));
      if (tip !== undefined) return tip;
      const here = await local.tip(base);
      return (await isAncestor(repo, base, here)) ? here : base;
    },
    async publish(commit, parent, prePush) {
      const pushed = await unlessLost(() => remote.push(commit, prePush));
      if (pushed) known = commit;
      if (pushed && local !== IN_PLACE) await follow(commit);
      if (pushed !== undefined) return pushed;
      if (!(await local.publish(commit, parent))) {
        if (await isAncestor(repo, parent, await local.tip(parent))) return false;
        const why = `your checkout cannot take it either. ${fault?.message}`;
        throw await leaveWaiting(repo, commit, waitingBranch(remote.id, commit), why);
      }
      if (isRaised || !fault) return true;
      isRaised = true;
      throw new WorkWaits(fault.message, `${fault.remedy} ${KEPT}`);
    },
  };
}

const KEPT = 'The commits stay in this checkout, and the next run with --push sends them.';

/** Pushing would bring back what someone has taken out, which may have been a secret. */
export function rewritten({ name }: Remote, commit: string): RalphError {
  return new RalphError(
    `${name} has been rewritten: it no longer holds ${commit.slice(0, 7)}, on which this checkout builds.`,
    'Run "git pull --rebase", and start Ralph again.',
  );
}

export async function refuseToOverwrite(repo: Repo, from: string, to: string): Promise<void> {
  const inTheWay = await unseenInTheWay(repo, from, to);
  if (inTheWay.length === 0) return;
  throw new RalphError(
    `Catching up with the remote would overwrite your ${listSome(inTheWay)}, which git ignores or overlooks here.`,
    'Keep a copy, then delete the file or take your edit back, and run again.',
  );
}

/** What git would overwrite without a word on the way between two trees: files that it ignores, and edits that it overlooks. */
export async function unseenInTheWay(repo: Repo, from: string, to: string): Promise<string[]> {
  const { files } = await diffTrees(repo, from, to);
  const statOf = (path: string): Stats | undefined => lookAt(join(repo.root, path));
  const differs = async (path: string, blob: string | undefined): Promise<boolean> =>
    !statOf(path)?.isFile() || (await git(repo, ['hash-object', '--', path])) !== blob;

  // A file may also stand where a folder is to come.
  const arriving = files.filter(({ status }) => status === 'added' || status === 'renamed');
  const folders = arriving.flatMap(({ path }) => foldersAbove(path));
  const taken = [
    ...arriving.map(({ path }) => path).filter(statOf),
    ...[...new Set(folders)].filter((path) => statOf(path)?.isDirectory() === false),
  ];
  const inTheWay: string[] = [];
  for (const path of await ignoredAmong(repo, taken))
    if (await differs(path, arriving.find((file) => file.path === path)?.after)) inTheWay.push(path);
  const doomed = taken.flatMap((path) => (statOf(path)?.isDirectory() ? `${path}/` : []));
  if (doomed.length > 0)
    inTheWay.push(...(await listIgnored(repo)).filter((path) => doomed.some((folder) => path.startsWith(folder))));
  const overlooked = new Set(await overlookedPaths(repo));
  for (const { path, from: old = path, before } of files) {
    if (!overlooked.has(old) || !statOf(old)) continue;
    if (await differs(old, before)) inTheWay.push(old);
    // Git never refreshes what it knows of such a file, and would still object to an edit that was taken back.
    else await tryGit(repo, ['checkout-index', '-q', '-f', '-u', '--', old]);
  }
  return [...new Set(inTheWay)];
}
