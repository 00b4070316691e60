import type { Role, Tier } from '../events.js';
import type { Change } from '../git/change.js';
import type { Settings } from '../options/options.generated.js';
import type { Iteration } from '../work/iteration.js';

export interface Due {
  due: boolean;
  why: string;
}

/** What one agent call is for. `change` is always the tree as the role finds it. */
export interface RoleDefinition {
  name: Role;
  access: 'write' | 'read';
  /** What its final message is read for, beside a summary and lessons. */
  answer: 'claim' | 'verdict' | 'text';
  /**
   * When the loop calls it, in a run that has the role. Without one, the code that needs it calls it by name.
   * - `before-coder`: its reply goes into the coder's prompt as advice.
   * - `after-claim`: what it may write becomes part of the change.
   * - `review`: it is asked by the review gate, and anything but an approval refuses the work.
   */
  turn?: 'before-coder' | 'after-claim' | 'review';
  /** Whether it has anything to do on its turn, and why, for the log. */
  isDue?(iteration: Iteration): Due;
  prompt(iteration: Iteration, change: Change): Promise<string>;
  /** Whether its edit to a file, named from the repository's root, stands. Default: all its edits are undone. */
  mayWrite?(path: string, iteration: Iteration, change: Change): boolean;
  /** In place of the iteration's. */
  tier?(iteration: Iteration): Tier | undefined;
  /** In place of the model of the iteration's tier. */
  model?(settings: Settings): string | undefined;
}
