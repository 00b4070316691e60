import { digest } from '../../record/local/folders.js';
import { historyOf } from '../../record/progress.js';
import type { Iteration } from '../../work/iteration.js';

/** Keeps a claim that could not be judged for want of an agent or a budget, so that the coder is not paid to repeat it. */
export function keepClaim(iteration: Iteration): void {
  const { record, testing } = iteration;
  iteration.unjudged.claim = { digest: digestOf(iteration), summary: record.summary, tests: testing.named };
}

/** Such a claim, while the work and the task are as they were and the user has said nothing since. */
export function keptClaim(iteration: Iteration): { summary?: string; tests?: string } | undefined {
  const { lane, assignment, userNotes } = iteration;
  const claim = historyOf(lane.copy.store.state.progress, assignment.ref.key)?.claim;
  return !userNotes.areWaiting() && claim?.digest === digestOf(iteration) ? claim : undefined;
}

function digestOf({ lane, assignment: { ref, description, criteria, steps } }: Iteration): string {
  const files = lane.copy.attempt.map(({ path, after }) => [path, after]);
  return digest(JSON.stringify([ref.title, description, criteria, steps, files]));
}
