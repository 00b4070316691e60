import type { Refusal } from '../events.js';
import type { Change } from '../git/change.js';
import type { Merge } from '../deliver/merge.js';
import type { Occasion } from '../deliver/messages.js';
import type { Entry } from '../record/entries.js';
import { listSome } from '../text/words.js';
import { isAccepted, refusalsIn, type Verdict } from './verdict.js';
import type { WorkingCopy } from './working-copy.js';

/** Makes accepted work the base of a working copy: as a commit, or as a mere snapshot. */
export interface Lander {
  /** Moves to the tip of the branch on which work lands. */
  catchUp(): Promise<unknown>;
  /** Makes a merge the base. Work that lands on it is that merge, and `catchUp` gives it up. Absent without commits. */
  standOn?(merge: Merge): Promise<void>;
  /** Lands work together with its tick and its state. */
  land(work: AcceptedWork): Promise<Landing>;
  /** Records that the plan is closed. False where the branch has moved, and the verdict no longer holds. */
  landClosing(closing: AcceptedWork): Promise<boolean>;
  /** Commits what has been recorded, and no work. The `removed` files of Ralph's go with it. */
  landStop(outcome: string, removed?: readonly string[]): Promise<void>;
}

export interface AcceptedWork {
  verdict: Verdict;
  occasion: Occasion;
  /** What to record together with it. */
  entry(): Entry;
  /** Hears how long the commit hooks took. */
  onHooks?(ms: number): void;
  /** Judges the tree as it is now: on a base that has `moved`, or after a hook has rewritten it. */
  judgeAgain(moved: boolean): Promise<Verdict>;
}

export type Landing =
  | { result: 'landed'; change: Change; commit?: string }
  /** With no refusals, a gate could not decide. */
  | { result: 'refused'; refusals: Refusal[] }
  /** Someone else has finished or removed the phase meanwhile. */
  | { result: 'superseded' };

/** Accepted work stays in the tree. The user's index and their branch stay as they are. */
export function withoutCommits(copy: WorkingCopy): Lander {
  return {
    catchUp: async () => {},
    async land({ verdict: given, entry, judgeAgain }) {
      const isStale = (await copy.since(given.change.tree)).files.length > 0;
      const verdict = isStale ? await judgeAgain(false) : given;
      if (!isAccepted(verdict)) return { result: 'refused', refusals: refusalsIn(verdict) };
      copy.record(entry());
      copy.settle((await copy.change()).tree);
      return { result: 'landed', change: verdict.change };
    },
    async landClosing({ entry }) {
      copy.record(entry());
      return true;
    },
    landStop: async () => {},
  };
}

export function conflictRefusal(files: string[]): Refusal {
  const message = `The work conflicts with what has landed meanwhile. Resolve the conflict markers in ${listSome(files)}.`;
  return { rule: 'conflict', message, files };
}
