import { RalphError } from '../errors.js';
import { treeFolderOf } from '../record/local/folders.js';
import { holderOf } from '../record/local/lock.js';
import type { Workspace } from '../workspace/workspace.js';

/** A loop that works in the user's checkout would take what a command writes there for its agent's work. */
export function refuseWhileHeld(checkout: Pick<Workspace, 'repo' | 'root'>): void {
  const holder = holderOf(treeFolderOf(checkout).lock);
  if (!holder) return;
  throw new RalphError(
    `The loop on ${holder.loop} (process ${holder.pid}) is working in this tree.`,
    'Let it finish, or end it with "ralph cancel".',
  );
}
