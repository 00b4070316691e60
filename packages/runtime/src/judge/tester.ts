import { consult } from '../roles/call.js';
import { isDue } from '../roles/role.js';
import { tester } from '../roles/tester.js';
import { digestOf } from '../work/iteration.js';
import type { Gate } from './gate.js';

/** Has the tester add to a claim, once in an iteration. */
export const testing: Gate = {
  name: 'tester',
  needsAgent: true,
  // Where all that bars the work is a missing proof, that is the tester's to supply.
  isFree: ({ record }, { evidence }) =>
    record.proof?.grade === 'unproven' &&
    evidence.some(({ gate }) => gate === 'proof') &&
    evidence.every(({ gate, refusals }) => gate === 'proof' || refusals.length === 0),
  async judge(iteration, { change: claim, claimed }) {
    const { named, digest } = iteration.testing;
    const isCalled = claimed && digest === undefined && isDue(tester, iteration);
    const { result, change = claim } = isCalled ? await consult(iteration, tester, claim) : {};
    if (result === 'error') return { refusals: [], undecided: true };
    if (claimed && iteration.record.roles.some(({ role }) => role === 'tester'))
      iteration.testing.digest = digestOf(change.files);
    return { refusals: [], added: change.tree !== claim.tree || iteration.testing.named !== named };
  },
};
