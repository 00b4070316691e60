import { RalphError } from '../errors.js';
import type { Repo } from '../git/git.js';
import { clearStaleLocks, readHead } from '../git/head.js';
import { endProcesses } from '../process/end.js';
import { awaitLock, tryLock, type Holder, type Lock } from '../record/local/lock.js';
import { PROMPT_LOOP, treeFolderOf, type PlanFolder } from '../record/local/folders.js';
import type { Session } from './session.js';

export const NESTED = new RalphError(
  'Ralph was started from within a Ralph loop.',
  'Do the work of the phase itself. The loop that is running checks and commits it.',
);

/** One loop to a plan, for the rest of the session. Prompts have no plan to share, and wait their turn. */
export async function lockPlan(session: Session, folder: PlanFolder, plan: string | undefined): Promise<void> {
  const claimant = { loop: plan ?? PROMPT_LOOP, tag: session.tag };
  const lock = plan === undefined ? await waitFor(session, folder.lock, PROMPT_LOOP) : tryLock(folder.lock, claimant);
  if ('pid' in lock) {
    throw new RalphError(
      `A loop is already running on ${plan}: process ${lock.pid}, since ${lock.since}.`,
      'Let it finish, or end it with "ralph cancel".',
    );
  }
  session.defer(lock.release);
  if (lock.inheritedFrom) await endProcesses({ tag: lock.inheritedFrom.tag });
}

/** Waits until no other loop uses a working tree. `quietly` is for a landing, which is brief and must not be cancelled. */
export async function lockTree(
  session: Session,
  { repo, root }: { repo?: Repo; root: string },
  { loop = PROMPT_LOOP, quietly = false }: { loop?: string; quietly?: boolean },
): Promise<Lock> {
  const folder = treeFolderOf({ repo, root });
  const lock = await (quietly
    ? awaitLock(folder.lock, { loop, tag: session.tag }, {})
    : waitFor(session, folder.lock, loop));
  if (lock.inheritedFrom && repo) {
    await endProcesses({ tag: lock.inheritedFrom.tag });
    await clearStaleLocks(repo, (await readHead(repo)).branch);
  }
  return lock;
}

function waitFor({ tag, signal, emit }: Session, path: string, loop: string): Promise<Lock> {
  const onWait = (holder: Holder): void => {
    if (tag.startsWith(holder.tag)) throw NESTED;
    const message = `Waiting for the loop on ${holder.loop} (process ${holder.pid}), which has this tree.`;
    emit({ type: 'wait', reason: 'turn', message });
  };
  return awaitLock(path, { loop, tag }, { signal, onWait });
}
