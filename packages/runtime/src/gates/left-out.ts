import type { Refusal } from '../events.js';
import { pathsOf, type Change } from '../git/change.js';
import type { Repo } from '../git/git.js';
import { filesOn, sideBranches } from '../lane/traces/branches.js';
import { filesIn, listStashes } from '../lane/traces/stashes.js';
import { readTraces } from '../state/local/traces.js';
import { listSome, shellWord } from '../text/words.js';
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
  for (const { name, paths, remedy } of await shelves(repo, stashes)) {
    const held = paths.filter((path) => !store.paths.includes(path));
    const files = held.filter((path) => !changed.has(path));
    // A prompt may well ask for a stash or a branch.
    if (files.length > 0 && job.mode.demandsChange) {
      const message = `You left work on ${listSome(files)} in ${name}, so the commit would lack it. ${remedy}`;
      refusals.push({ rule: 'stashed-work', message, files });
    } else if (held.length > 0) {
      note(iteration, `The agent left ${name}, with its own version of ${listSome(held)}.`);
    }
  }
  return refusals;
}

/** The stashes and side branches that still hold one of these commits. */
async function shelves(repo: Repo, commits: string[]): Promise<{ name: string; paths: string[]; remedy: string }[]> {
  const remedy = (take: string, drop: string): string =>
    `Bring it back with "git ${take}", or use "git ${drop}" if the phase does not need it.`;
  const stashes = (await listStashes(repo)).filter(({ commit }) => commits.includes(commit));
  return Promise.all([
    ...stashes.map(async (stash) => ({
      name: `the stash ${stash.commit.slice(0, 10)}`,
      paths: await filesIn(repo, stash),
      remedy: remedy(`stash pop ${stash.name}`, `stash drop ${stash.name}`),
    })),
    ...(await sideBranches(repo, commits)).map(async (branch) => ({
      name: `the branch ${branch.name}`,
      paths: [...new Set(await filesOn(repo, branch))],
      remedy: remedy(`merge --squash ${shellWord(branch.name)}`, `branch -D ${shellWord(branch.name)}`),
    })),
  ]);
}
