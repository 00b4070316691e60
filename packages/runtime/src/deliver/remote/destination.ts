import { RalphError } from '../../errors.js';
import type { Repo } from '../../git/git.js';
import { isAncestor } from '../../git/head.js';
import { leaveWaiting, waitingBranch } from '../branch.js';
import { CommitBarred, IN_PLACE, WorkWaits, type Destination } from '../destination.js';
import { refuseToOverwrite } from './obstacles.js';
import type { Remote } from './remote.js';

export interface Pushing {
  repo: Repo;
  remote: Remote;
  /** Names the plan in the branch on which work waits. */
  id: string;
  /** Where commits would end up without `push`. It takes those that the remote cannot. */
  local: Destination;
  /** Told of each commit that the remote has taken. */
  onPushed?(commit: string, parent: string): Promise<void>;
}

/**
 * A commit has landed once the remote has it. Where the remote fails, the landing ends locally and then
 * raises the fault, so that verified work is a commit, and the stop that follows needs no network.
 */
export function remoteDestination({ repo, remote, id, local, onPushed }: Pushing): Destination {
  let fault: RalphError | undefined;
  let isRaised = false;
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
      if (pushed) await onPushed?.(commit, parent);
      if (pushed !== undefined) return pushed;
      if (!(await local.publish(commit, parent))) {
        if (await isAncestor(repo, parent, await local.tip(parent))) return false;
        const why = `your checkout cannot take it either. ${fault?.message}`;
        throw await leaveWaiting(repo, commit, waitingBranch(id, commit), why);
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
