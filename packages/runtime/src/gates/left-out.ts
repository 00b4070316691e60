import type { Refusal } from '../events.js';
import { pathsOf, type Change } from '../git/change.js';
import { filesIn, listStashes } from '../lane/traces/stashes.js';
import { readTraces } from '../state/local/traces.js';
import { listSome } from '../text/words.js';
import { note, type Iteration } from '../work/iteration.js';
import type { Gate } from './gate.js';

/** Work that the agent did, and that the commit would not hold. */
export const leftOut: Gate = {
  name: 'left out',
  isFree: () => true,
  async judge(iteration, { change, claimed }) {
    return { refusals: [...overlookedEdits(iteration), ...(claimed ? await stashedWork(iteration, change) : [])] };
  },
};

function overlookedEdits({ lane: { traces } }: Iteration): Refusal[] {
  const files = [...(traces?.undone ?? [])];
  traces?.undone.clear();
  const message =
    `Git was told to overlook ${listSome(files)}, so an edit there would never land, and Ralph has undone it. ` +
    'Do the work without that edit, or say that you are blocked.';
  return files.length > 0 ? [{ rule: 'overlooked-files', message, files }] : [];
}

async function stashedWork(iteration: Iteration, attempt: Change): Promise<Refusal[]> {
  const { job, lane, assignment } = iteration;
  const { repo, store } = lane.copy;
  const { stashes } = readTraces(job.folder, assignment.ref.key);
  if (!repo || !stashes) return [];

  const changed = new Set(pathsOf((await lane.copy.changeOfPhase(assignment.ref.key, attempt)).files));
  const refusals: Refusal[] = [];
  for (const stash of (await listStashes(repo)).filter(({ commit }) => stashes.includes(commit))) {
    const held = (await filesIn(repo, stash)).filter((path) => !store.paths.includes(path));
    const files = held.filter((path) => !changed.has(path));
    // A prompt may well ask for a stash.
    if (files.length > 0 && job.mode.demandsChange) {
      const message =
        `You stashed work on ${listSome(files)}, which the commit would lack. Bring it back with ` +
        `"git stash pop ${stash.name}", or use "git stash drop ${stash.name}" if the phase does not need it.`;
      refusals.push({ rule: 'stashed-work', message, files });
    } else if (held.length > 0) {
      note(iteration, `The agent left ${stash.name}, with its own version of ${listSome(held)}.`);
    }
  }
  return refusals;
}
