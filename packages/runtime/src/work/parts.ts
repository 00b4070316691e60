/** Where the parts of a split campaign stand. Git holds all of it: each has a state on the base, and may have a branch. */
import { baseKey, numberOf } from '../deliver/forge/branches.js';
import { answer } from '../git/git.js';
import { readCommitted } from '../record/committed.js';
import type { State } from '../record/entries.js';
import { idOfPlan } from '../record/local/folders.js';
import { PlanStore } from '../record/store.js';
import { layoutOf } from '../workspace/own-files.js';
import type { Workspace } from '../workspace/workspace.js';

export interface Standing {
  base: State;
  /** Its own branch as it was last fetched, where that has come further. */
  ahead?: { ref: string; state: State };
}

/** The base is the checkout, unless `--pr` has switched that to a plan's branch. */
export async function standingsOf({ root, repo }: Workspace, plans: readonly string[]): Promise<Standing[]> {
  const format = '--format=%(HEAD)%(refname)';
  const listed = repo && (await answer(repo, ['for-each-ref', format, 'refs/heads/ralph/*', 'refs/remotes/*/ralph/*']));
  const branches = (listed?.split('\n').filter(Boolean) ?? []).map((line) => ({
    ref: line.replace(/^[* ]/, ''),
    name: line.slice(line.lastIndexOf('/ralph/') + 1),
    isCurrent: line.startsWith('*'),
  }));
  const current = branches.find(({ isCurrent }) => isCurrent);
  const base = repo && current && (await answer(repo, ['config', '--get', baseKey(current.name)]));

  const standings: Standing[] = [];
  for (const plan of plans) {
    const layout = layoutOf(root, plan);
    const stateAt = async (ref: string): Promise<State | undefined> =>
      repo && (await readCommitted(repo, ref, layout))?.state;
    const standing: Standing = { base: (base && (await stateAt(base))) || new PlanStore(root, layout).state };
    const id = idOfPlan(plan);
    for (const { ref } of branches.filter(({ name }) => numberOf(name, id) > 0)) {
      const state = await stateAt(ref);
      const { progress } = standing.ahead?.state ?? standing.base;
      const isAhead = state && (state.progress.iteration - progress.iteration || Number(!!state.progress.paused)) > 0;
      if (isAhead) standing.ahead = { ref, state };
    }
    standings.push(standing);
  }
  return standings;
}
