import type { Change } from '../git/change.js';
import { sameEdits } from '../git/patch.js';
import { refusalsOf } from '../roles/briefing.js';
import { callRole, consult, objectionsOf, type Answer } from '../roles/call.js';
import { unruledIn } from '../roles/prompts/proof.js';
import type { RoleDefinition } from '../roles/role.js';
import { isDue, rolesOn } from '../roles/roles.js';
import { awaitsTester } from '../roles/tester.js';
import { isAsInherited, type Iteration } from '../work/iteration.js';
import type { Finding, Gate, Terms } from './gate.js';
import { predictProof, needsExperiments } from './proof/gate.js';

interface Review {
  role: RoleDefinition;
  /** What it was shown. */
  change: Change;
  answer: Answer;
}

/** The latest review by each role that an iteration has paid for. */
class Reviews extends Map<RoleDefinition, Review> {}

/** The roles that read a claimed phase. An approval holds for the edits that were shown, on any base, and for no others. */
export const review: Gate = {
  name: 'review',
  needsAgent: true,

  isFree: (iteration, submission) =>
    reviewersOf(iteration, submission).every((role) => latestBy(role, iteration)?.change === submission.change),

  readAhead(iteration, submission, cancel) {
    const { change } = submission;
    // The tester's work would outdate the reading.
    if (awaitsTester(iteration)) return undefined;
    // The checks will most likely refuse the same files again. If they pass, the reviewer is called then.
    if (isAsInherited(iteration, change) && refusalsOf(iteration).some(({ rule }) => rule === 'checks'))
      return undefined;
    const read = async (role: RoleDefinition): Promise<void> => {
      if (!(await predictProof(iteration, submission)) || !isDue(role, iteration)) return;
      const answer = await callRole(iteration, role, await role.prompt(iteration, change), cancel);
      if (answer.result !== 'cancelled') remember(iteration, { role, change, answer });
    };
    const [first] = reviewersOf(iteration, submission).filter((role) => !latestBy(role, iteration));
    // A reviewer is shown the proof, so it waits for any experiment.
    return first && !needsExperiments(iteration, submission) ? read(first) : undefined;
  },

  async judge(iteration, submission) {
    const { change } = submission;
    for (const role of reviewersOf(iteration, submission)) {
      if (!isDue(role, iteration)) continue;
      const answer =
        (await standingAnswer(role, iteration, change)) ??
        remember(iteration, { role, change, answer: await rulingBy(role, iteration, change) });
      if (answer.result !== 'approved') return findingOf(role, answer);
    }
    return { refusals: [] };
  },
};

export function reviewersOf(iteration: Iteration, { claimed }: Terms): RoleDefinition[] {
  return claimed ? rolesOn('review', iteration) : [];
}

/** An approval that passes over a changed expectation is asked for once more, and is otherwise none. */
async function rulingBy(role: RoleDefinition, iteration: Iteration, change: Change): Promise<Answer> {
  const lackOf = ({ result, message }: Answer): string | undefined => {
    const open = result === 'approved' ? unruledIn(message, iteration.testing.proof) : [];
    return open.length > 0 ? `had no ruling on changed expectation ${open.join(', ')}.` : undefined;
  };
  const first = await consult(iteration, role, change);
  if (!lackOf(first)) return first;
  const prompt = async (): Promise<string> =>
    `${await role.prompt(iteration, change)}\nYour last answer ${lackOf(first)}\n`;
  const second = await consult(iteration, { ...role, prompt }, change);
  return lackOf(second) ? { ...second, result: 'no verdict', body: `Its answer ${lackOf(second)}` } : second;
}

/** An earlier answer that spares a call. A rejection stands whatever a check has rewritten since. */
async function standingAnswer(role: RoleDefinition, iteration: Iteration, change: Change): Promise<Answer | undefined> {
  const earlier = latestBy(role, iteration);
  if (!earlier) return undefined;
  const { repo, store } = iteration.lane.copy;
  const stands =
    earlier.answer.result !== 'approved' ||
    earlier.change === change ||
    !repo ||
    (await sameEdits(repo, [earlier.change, change], store.paths));
  return stands ? earlier.answer : undefined;
}

function findingOf(role: RoleDefinition, answer: Answer): Finding {
  return { refusals: objectionsOf(role, answer), undecided: answer.result === 'error' };
}

function latestBy(role: RoleDefinition, iteration: Iteration): Review | undefined {
  return iteration.runs.own(Reviews).get(role);
}

function remember(iteration: Iteration, made: Review): Answer {
  iteration.runs.own(Reviews).set(made.role, made);
  return made.answer;
}
