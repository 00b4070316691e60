import type { Change } from '../git/change.js';
import type { Evidence } from '../trees/verdict.js';
import type { Iteration } from '../work/iteration.js';
import type { GuardInput, Judgement } from './guards/guard.js';

/** One test that a change must pass. The work tree holds the change while it is asked, and `lane.inCheckTree` runs things on any tree. */
export interface Gate {
  name: string;
  /** It also judges work that is committed already: a plan that is being closed, or commits that are being pushed. */
  judgesCommits?: boolean;
  /** It calls an agent, so it has no part in `ralph check`. */
  needsAgent?: boolean;
  /** Its answer costs nothing, so it is asked even after a refusal, and the agent hears all at once. */
  isFree?(iteration: Iteration, submission: Submission): boolean;
  judge(iteration: Iteration, submission: Submission): Promise<Finding>;
  /** What it finds from the files alone. `ralph guard`, which has no lane and runs nothing, asks only this. */
  inspect?(files: Inspection): Promise<Judgement>;
  /** It takes a while and leaves the work tree alone, so later gates may read ahead meanwhile. */
  allowsReaders?: boolean;
  /** Starts what `judge` will need, if anything, while an earlier gate is at work. What it writes is undone. */
  readAhead?(iteration: Iteration, submission: Submission, cancel: AbortSignal): Promise<unknown> | undefined;
}

export type Inspection = Omit<GuardInput, 'hidden'> & { wasIgnored?(path: string): boolean };

export interface Submission extends Terms {
  change: Change;
  /** Of the gates before this one. */
  evidence: readonly Evidence[];
  /** The gates that have altered the change in this judgement, oldest first. */
  alteredBy: readonly string[];
  /** To be called as soon as a refusal is certain. */
  onRefusal?(): void;
}

/** How a change comes before the gates. */
export interface Terms {
  /** The agent says that its assignment is finished. */
  claimed: boolean;
  /** It was accepted before its base moved, which may have left nothing of it to change. */
  moved?: boolean;
  /** The base holds it already. */
  committed?: boolean;
  /** It is for `ralph check`. No agent is called, and the work tree is not written to. */
  asked?: boolean;
  /** It was asked for outside a loop. The tree is judged as it is, and nothing that rewrites it counts. */
  byHand?: boolean;
  /** It is committed, and waits to be pushed. The failures that were `excused` when it landed still are. */
  pushing?: { excused: readonly string[] };
}

export interface Finding extends Pick<Evidence, 'refusals' | 'undecided'> {
  /** The check tree as it has left it. What it has rewritten there is taken into the change, and all gates start again. */
  left?: string;
  /** It has added to the change, in `left` or in the work tree. All gates start again, as on new work. */
  added?: boolean;
}

export const PASSED: Finding = { refusals: [] };
