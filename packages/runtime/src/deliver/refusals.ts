import type { Refusal } from '../events.js';
import { listSome } from '../text/words.js';
import type { CommitBarred } from './destination.js';

/** Follows the refusals of work that was accepted before the branch moved. */
export const COMBINATION: Refusal = {
  rule: 'conflict',
  message: 'The work was accepted alone, but not together with what has landed meanwhile. The tree now holds both.',
};

export function conflictRefusal(files: string[]): Refusal {
  const message = `The work conflicts with what has landed meanwhile. Resolve the conflict markers in ${listSome(files)}.`;
  return { rule: 'conflict', message, files };
}

export function commitRefusal(output: string): Refusal {
  return { rule: 'commit', message: 'git commit failed: a hook or the signing refused it.', detail: output };
}

export function rewriteRefusal(files: string[]): Refusal {
  return { rule: 'commit', message: `A commit hook rewrites ${listSome(files)} anew at every commit.`, files };
}

/** No agent can fix this one, so it pauses the plan at once. */
export function pushRefusal({ message, remedy }: CommitBarred): Refusal {
  return { rule: 'push', message: `${message} ${remedy}` };
}
