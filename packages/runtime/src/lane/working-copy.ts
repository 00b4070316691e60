import type { PhaseRef, Refusal, Stop } from '../events.js';
import type { Change, ChangedFile } from '../git/change.js';
import type { Repo } from '../git/git.js';
import type { GuardInput, Judgement } from '../guard/guard.js';
import type { Occasion } from '../land/messages.js';
import type { Entry } from '../state/entries.js';
import type { Journal } from '../state/local/journal.js';
import type { PlanStore } from '../state/store.js';
import type { Verdict } from './verdict.js';

/**
 * The files on which a lane works, with the plan's state in them. There are three kinds, in `copies/`: one that
 * commits, one that only takes snapshots, and one outside git. Each sees to it that a kill at any instant loses nothing.
 */
export interface WorkingCopy {
  readonly root: string;
  /** For reading. Absent outside git. */
  readonly repo?: Repo;
  readonly store: PlanStore;
  readonly journal: Journal;
  /** Where accepted work ends: a commit, or a snapshot. */
  readonly base: string;
  /** The unaccepted work, as it was last seen. */
  readonly attempt: readonly ChangedFile[];
  /** The refs of the attempts that were parked here. */
  readonly parked: readonly string[];
  /** How many phases were added to the plan here. */
  readonly phasesAdded: number;
  /** Called when the base has moved, with the files that differ, while the tree holds the new base alone. */
  onMove?: (files: string[], how?: { unverified: boolean }) => Promise<void>;
  /** Asked of commits that others have made, while the tree holds them alone. */
  passesGuards?: (change: Change) => Promise<boolean>;

  /** Notes what is being worked on, and what git ignores. Work that is parked from now on is that phase's to pick up. */
  begin(iteration: number, phase: PhaseRef | undefined): Promise<void>;
  /** Changes the state files. The next commit takes the change along. */
  record(entry: Entry): void;

  /** All that differs from the base, but for Ralph's own files. */
  change(): Promise<Change>;
  /** Whether a change is known to hold nothing. */
  isEmpty(change: Change): boolean;
  writtenSince(tree: string): Promise<ChangedFile[]>;
  /** The attempt together with the phase's, or the plan's, accepted work. */
  changeOfPhase(key: string, attempt: Change): Promise<Change>;
  changeOfPlan(attempt: Change): Promise<Change>;
  /** Whether anything has changed since the phase began. An attempt may just take back its accepted progress. */
  hasWorkOn(key: string, attempt: Change): Promise<boolean>;
  /** Whether two changes make the same edits, be it on different bases. */
  sameEdits(one: Change, other: Change): Promise<boolean>;
  /** A change as people are shown it: with each AGENTS.md whose prose differs from the change's base. */
  withRewording(change: Change): Promise<Change>;
  /** Writes a change that is not empty as a patch. */
  writePatch(change: Change, file: string): Promise<void>;

  /** Takes the ignore rules as they are now for those by which changes are guarded. */
  adoptIgnoreRules(): Promise<void>;
  guard(input: Omit<GuardInput, 'repo' | 'ignores' | 'stranded'>): Promise<Judgement>;
  /** Undoes forbidden edits to this loop's own files, and adopts the rest. Returns what to log. */
  keepOwnFiles(): Promise<string[]>;
  /** The same after anyone has had the tree, with an agent's commits folded into the change. The base may move. */
  reclaim(): Promise<string[]>;
  /** `reclaim`, the same for the files of other loops, and then the change. */
  collect(): Promise<{ change: Change; notes: string[] }>;
  /** Undoes what was written since a snapshot, but for what `allowed` lets stand. Returns what to log, if anything. */
  undoWrites(since: string, writer: string, allowed?: (path: string) => boolean): Promise<string | undefined>;
  /** Notes that what lies beyond git's sight now was written by the checks, and is no agent's work. */
  afterChecks(): Promise<void>;
  /** Sees that what the checks wrote on the bare base is not taken for work. Returns what to log, if anything. */
  clearCheckOutput(): Promise<string | undefined>;
  /** Has the files hold another tree for a while, so that checks can run on it. What is written meanwhile is parked, and undone. */
  withTree<T>(tree: string, use: () => Promise<T>): Promise<T>;

  /** Moves to the tip of the branch on which work lands. */
  catchUp(): Promise<void>;
  /** Makes accepted work the base, together with its tick and its state. */
  land(work: AcceptedWork): Promise<Landing>;
  /** Records that the plan is closed. False where the branch has moved, and the verdict no longer holds. */
  landClosing(closing: AcceptedWork): Promise<boolean>;
  /** Parks the attempt under a ref, which it returns, and takes it out of the tree. */
  setAside(why: string): Promise<string | undefined>;
  /** Brings back the attempt that was parked for a phase, if there is one. */
  pickUp(key: string): Promise<void>;
  /** Takes the lane off its phase. */
  leavePhase(): Promise<void>;
  /** The orderly stop: parks the attempt, commits only state, and gives up the tree. `isLast`: of the run's lanes. */
  leave(stop: Stop, turn?: { isLast: boolean }): Promise<void>;
  /** Gives up a tree that holds no work. */
  close(): Promise<void>;
}

export interface AcceptedWork {
  verdict: Verdict;
  occasion: Occasion;
  /** What to record together with it. */
  entry(): Entry;
  /** Judges the tree as it is now: on a base that has `moved`, or after something has rewritten it. */
  judgeAgain(moved: boolean): Promise<Verdict>;
}

export type Landing =
  | { result: 'landed'; change: Change; commit?: string }
  /** With no refusals, a gate could not decide. */
  | { result: 'refused'; refusals: Refusal[] }
  /** Someone else has finished or removed the phase meanwhile. */
  | { result: 'superseded' };
