import type { Iteration } from '../work/iteration.js';
import { architect } from './architect.js';
import { coder } from './coder.js';
import { deslop } from './deslop.js';
import { oracle } from './oracle.js';
import { reviewer } from './reviewer.js';
import type { RoleDefinition } from './role.js';
import { tester } from './tester.js';

/** The roles of a run, in the order in which they are called. */
export const ROLES: readonly RoleDefinition[] = [oracle, coder, tester, reviewer, architect, deslop];

/** The run's roles that have a turn, whether or not they are due. */
export function rolesOn(turn: RoleDefinition['turn'], { assignment, record, isFirstUse }: Iteration): RoleDefinition[] {
  // A migration or a codemod is not an agent: its work needs the checks alone.
  const isGeneratorAlone = record.generated && !record.roles.some(({ role }) => role === 'coder');
  if (isGeneratorAlone && turn !== 'before-coder' && !(turn === 'review' && isFirstUse)) return [];
  return ROLES.filter((role) => role.turn === turn && assignment.roles.has(role.name));
}

/** The reason goes into the record. */
export function isDue(role: RoleDefinition, iteration: Iteration): boolean {
  const { record } = iteration;
  const { due = true, why } = role.isDue?.(iteration) ?? {};
  record.reasons = { ...record.reasons, [role.name]: why };
  return due;
}
