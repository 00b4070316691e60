import { consult } from '../roles/call.js';
import { isDue, rolesOn } from '../roles/roles.js';
import { digestOf } from '../roles/tester.js';
import { PASSED, type Gate } from './gate.js';

/** Has the roles that follow a claim add to it, once in an iteration. */
export const tester: Gate = {
  name: 'tester',
  needsAgent: true,
  // Where all that bars the work is a missing proof, that is the tester's to supply.
  isFree: ({ record }, { evidence }) =>
    record.proof?.grade === 'unproven' &&
    evidence.some(({ gate }) => gate === 'proof') &&
    evidence.every(({ gate, refusals }) => gate === 'proof' || refusals.length === 0),
  async judge(iteration, { change: claim, claimed }) {
    const { testing } = iteration;
    if (!claimed) return PASSED;
    const { named } = testing;
    let change = claim;
    for (const role of testing.digest === undefined ? rolesOn('after-claim', iteration) : []) {
      if (!isDue(role, iteration)) continue;
      const answer = await consult(iteration, role, change);
      if (answer.result === 'error') return { refusals: [], undecided: true };
      ({ change } = answer);
    }
    if (iteration.record.roles.some(({ role }) => role === 'tester')) testing.digest = digestOf(change.files);
    return { refusals: [], added: change.tree !== claim.tree || testing.named !== named };
  },
};
