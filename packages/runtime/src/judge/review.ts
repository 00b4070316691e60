import type { Change } from '../git/change.js';
import { sameEdits } from '../git/patch.js';
import { callRole, consult, objectionsOf, type Answer } from '../roles/call.js';
import { refusalsOf } from '../roles/prompts/history.js';
import { unruledIn } from '../roles/prompts/proof.js';
import { reviewer } from '../roles/reviewer.js';
import { hasRole, isDue } from '../roles/role.js';
import { awaitsTester } from '../roles/tester.js';
import { isAsInherited, type Iteration } from '../work/iteration.js';
import { PASSED, type Gate } from './gate.js';
import { needsExperiments, predictProof } from './proof/gate.js';

/** The latest review that an iteration has paid for, and what the reviewer was shown. */
class Review {
  change?: Change;
  answer?: Answer;
}

/** Has the reviewer read a claimed phase. An approval holds for the edits that were shown, on any base, and for no others. */
export const review: Gate = {
  name: 'review',
  needsAgent: true,
  isFree: (iteration, { change }) => iteration.runs.own(Review).change === change,

  readAhead(iteration, submission, cancel) {
    const { change, claimed } = submission;
    const latest = iteration.runs.own(Review);
    // The tester's work would outdate the reading.
    if (!claimed || !hasRole('reviewer', iteration) || latest.answer || awaitsTester(iteration)) return undefined;
    // The checks will most likely refuse the same files again. If they pass, the reviewer is called then.
    if (isAsInherited(iteration, change) && refusalsOf(iteration).some(({ rule }) => rule === 'checks'))
      return undefined;
    const read = async (): Promise<void> => {
      if (!(await predictProof(iteration, submission)) || !isDue(reviewer, iteration)) return;
      const answer = await callRole(iteration, reviewer, await reviewer.prompt(iteration, change), cancel);
      if (answer.result !== 'cancelled') Object.assign(latest, { change, answer });
    };
    // A reviewer is shown the proof, so it waits for any experiment.
    return needsExperiments(iteration, submission) ? undefined : read();
  },

  async judge(iteration, { change, claimed }) {
    if (!claimed || !isDue(reviewer, iteration)) return PASSED;
    const latest = iteration.runs.own(Review);
    if (!latest.answer || !(await stands(latest, iteration, change))) {
      latest.answer = await ruling(iteration, change);
      latest.change = change;
    }
    return { refusals: objectionsOf(reviewer, latest.answer), undecided: latest.answer.result === 'error' };
  },
};

/** An approval that passes over a changed expectation is asked for once more, and is otherwise none. */
async function ruling(iteration: Iteration, change: Change): Promise<Answer> {
  const lackOf = ({ result, message }: Answer): string | undefined => {
    const open = result === 'approved' ? unruledIn(message, iteration.testing.proof) : [];
    return open.length > 0 ? `had no ruling on changed expectation ${open.join(', ')}.` : undefined;
  };
  const first = await consult(iteration, reviewer, change);
  if (!lackOf(first)) return first;
  const prompt = async (): Promise<string> =>
    `${await reviewer.prompt(iteration, change)}\nYour last answer ${lackOf(first)}\n`;
  const second = await consult(iteration, { ...reviewer, prompt }, change);
  return lackOf(second) ? { ...second, result: 'no verdict', body: `Its answer ${lackOf(second)}` } : second;
}

/** Whether an earlier answer spares a call. A rejection stands whatever a check has rewritten since. */
async function stands({ change: shown, answer }: Review, { lane }: Iteration, change: Change): Promise<boolean> {
  const { repo, store } = lane.copy;
  if (!shown || shown === change || !repo || answer?.result !== 'approved') return true;
  return sameEdits(repo, [shown, change], store.paths);
}
