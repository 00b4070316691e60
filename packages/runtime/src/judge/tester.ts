import type { Change } from '../git/change.js';
import { consult } from '../roles/call.js';
import { isDue, rolesOn } from '../roles/roles.js';
import { digest } from '../record/local/folders.js';
import { historyOf } from '../record/progress.js';
import type { Iteration } from '../work/iteration.js';
import { PASSED, type Finding, type Gate } from './gate.js';
import { survivorsOf } from './proof/gate.js';

/** Has the roles that follow a claim add to it, once. Work that they have seen before costs no second call. */
export const tester: Gate = {
  name: 'tester',
  needsAgent: true,
  async judge(iteration, { change, claimed }) {
    const { lane, assignment, testing } = iteration;
    if (!claimed || assignment.forWholePlan || rolesOn('after-claim', iteration).length === 0) return PASSED;
    const hasSeen = historyOf(lane.copy.store.state.progress, assignment.ref.key)?.tested === digestOf(change);
    if (testing.digest === undefined && !hasSeen) return addTests(iteration, change);
    testing.digest = digestOf(change);
    return PASSED;
  },
};

async function addTests(iteration: Iteration, claimed: Change): Promise<Finding> {
  let change = claimed;
  for (const role of rolesOn('after-claim', iteration)) {
    if (!(await isDue(role, iteration, change))) continue;
    iteration.testing.survivors = await survivorsOf(iteration, change);
    const answer = await consult(iteration, role, change);
    if (answer.result === 'error') return { refusals: [], undecided: true };
    ({ change } = answer);
  }
  iteration.testing.digest = digestOf(change);
  return { refusals: [], added: change.tree !== claimed.tree };
}

function digestOf({ files }: Change): string {
  return digest(JSON.stringify(files.map(({ path, after }) => [path, after])));
}
