import { RalphError } from '../errors.js';

/** Where commits end up: the tree in which they are made, the user's branch, or a remote. */
export interface Destination {
  /** Runs a landing while no other can. */
  exclusively<T>(landing: () => Promise<T>): Promise<T>;
  /** The commit on which the next one must be made. `base` is where the caller stands. */
  tip(base: string): Promise<string>;
  /**
   * False where the tip is no longer `parent`. Where the commit cannot arrive for
   * another reason, it is kept on a branch, and a RalphError says which.
   */
  publish(commit: string, parent: string, prePush?: PrePush): Promise<boolean>;
}

/** What the user's pre-push hook says against moving a remote's `ref` from `tip` to `commit`, if anything. */
export type PrePush = (
  push: Record<'commit' | 'remote' | 'url' | 'ref' | 'tip', string>,
) => Promise<string | undefined>;

/** A commit could not arrive, and is safe on the branch that the message names. */
export class WorkWaits extends RalphError {}

/** The remote refuses a commit for what it holds, so it has not landed, and offering it again cannot help. */
export class CommitBarred extends RalphError {}

/** The loop holds the user's tree, so a commit has landed as soon as it is made. */
export const IN_PLACE: Destination = {
  exclusively: (landing) => landing(),
  tip: (base) => Promise.resolve(base),
  publish: () => Promise.resolve(true),
};

/** How often a landing or a push starts again because someone else was quicker. */
export const MOST_RACES = 20;

export function lostEveryRace(branch: string): RalphError {
  return new RalphError(
    `${branch} moved ${MOST_RACES} times while Ralph tried to land.`,
    'Run again when it is quieter.',
  );
}
