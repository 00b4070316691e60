import type { Role } from '../events.js';
import type { Change } from '../git/change.js';
import type { Settings } from '../options/options.generated.js';
import type { Iteration } from '../work/iteration.js';

/** What one agent call is for. `change` is always the tree as the role finds it. */
export interface RoleDefinition {
  name: Role;
  access: 'write' | 'read';
  /** What its final message is read for, beside a summary and lessons. */
  answer: 'claim' | 'verdict' | 'text';
  /** Whether it has anything to do on its turn, and why, for the log. */
  isDue?(iteration: Iteration): { due: boolean; why: string };
  prompt(iteration: Iteration, change: Change): Promise<string>;
  /** Whether its edit to a file, named from the repository's root, stands. Default: all its edits are undone. */
  mayWrite?(path: string, iteration: Iteration, change: Change): boolean;
  /** In place of the model of the iteration's tier. */
  model?(settings: Settings): string | undefined;
}

/** Whether the assignment has a role. A migration or a codemod is not an agent: its work needs the checks alone. */
export function hasRole(name: Role, { assignment, record, isFirstUse }: Iteration): boolean {
  const isGeneratorAlone = record.generated && !record.roles.some(({ role }) => role === 'coder');
  const isSpared = isGeneratorAlone && (name === 'tester' || (name === 'reviewer' && !isFirstUse));
  return assignment.roles.has(name) && !isSpared;
}

/** Whether to call a role now. The reason goes into the record. */
export function isDue(role: RoleDefinition, iteration: Iteration): boolean {
  if (!hasRole(role.name, iteration)) return false;
  const { due = true, why } = role.isDue?.(iteration) ?? {};
  iteration.record.reasons = { ...iteration.record.reasons, [role.name]: why };
  return due;
}
