import { pathsOf, readBlobs, type Change } from '../git/change.js';
import { isOfPhase, type RalphCommit } from '../git/history.js';
import { differInProse } from '../options/contract.js';
import type { Plan } from '../plan/plan.js';
import { historyOf } from '../record/progress.js';
import { belongsToLoop } from '../workspace/own-files.js';
import type { Lane } from './lane.js';

/** The attempt together with the accepted work on its phase. */
export async function changeOfPhase(lane: Lane, key: string, attempt: Change): Promise<Change> {
  return hasProgress(lane, key) ? changeOfPlan(lane, attempt, key) : attempt;
}

/** Whether anything has changed since the phase began. An attempt may just take back its accepted progress. */
export async function hasWorkOn(lane: Lane, key: string, attempt: Change): Promise<boolean> {
  const sinceBegun = await changeOfPhase(lane, key, attempt);
  // Where no commit of its progress is found, as after a squash, the record of it counts.
  if (hasProgress(lane, key) && sinceBegun.base === attempt.base) return true;
  return (await withRewording(lane, sinceBegun)).files.length > 0;
}

/** A change as people are shown it. An AGENTS.md is Ralph's for its terms, but its prose is work like any other. */
export async function withRewording({ copy }: Lane, change: Change): Promise<Change> {
  const { contracts, links = {} } = copy.store.layout;
  const { files } = await copy.diff(change.base, change.tree);
  const edited = files.filter(({ path }) => contracts.some((each) => (links[each] ?? each) === path));
  if (!copy.repo || edited.length === 0) return change;
  const ids = edited.flatMap(({ before, after }) => [before, after].flatMap((id) => id ?? []));
  const blobs = await readBlobs(copy.repo, ids);
  const reworded = edited.filter(({ before = '', after = '' }) => differInProse(blobs.get(before), blobs.get(after)));
  return { ...change, files: [...change.files, ...reworded] };
}

/**
 * Every file that the plan's accepted work has touched, in this run or an earlier one, from the workspace root. Its
 * commits tell. After a squash, in a shallow clone or with no commits, its stored iterations do. Those name only their
 * first files, so the list may be partial.
 */
export async function touchedByPlan({ session, copy, local }: Lane): Promise<{ files: string[]; isPartial: boolean }> {
  const { state, paths: own } = copy.store;
  const keys = new Set(state.plan.phases.map(({ key }) => key));
  const allCommits = await copy.commitsOfPlan();
  const allIterations = copy.store.pastIterations();
  // What came before an earlier closing belongs to an earlier plan in the same file.
  const first = allIterations.find(({ phase }) => keys.has(phase.key))?.iteration ?? 0;
  const start =
    allCommits.find(({ kind, iteration = Infinity }) => kind === 'close' && iteration < first)?.iteration ?? 0;

  const commits = allCommits.filter(({ kind, iteration = Infinity }) => kind === 'work' && iteration > start);
  const committed = new Set(commits.map(({ iteration }) => iteration));
  const began = session.clock.now() - session.elapsedMs;
  const others = allIterations.filter(
    ({ iteration, result }) =>
      iteration > start && ['completed', 'progress'].includes(result) && !committed.has(iteration),
  );
  const paths = [...commits.flatMap(({ paths }) => paths), ...others.flatMap(({ change }) => change?.paths ?? [])];
  return {
    files: [...new Set([...session.touched, ...paths.filter((path) => !own.includes(path)).map(local)])],
    isPartial: others.some(
      ({ change, startedAt }) => change && change.files > change.paths.length && Date.parse(startedAt) < began,
    ),
  };
}

function hasProgress({ copy }: Lane, key: string): boolean {
  return historyOf(copy.store.state.progress, key)?.progressed === true;
}

/** The attempt with the accepted work of the plan, or of one phase. Files that only other people's commits touched are left out. */
export async function changeOfPlan({ copy, start }: Lane, attempt: Change, key?: string): Promise<Change> {
  const { layout, state } = copy.store;
  // With no commits to tell, accepted work is all that this run has changed.
  if (layout.plan === undefined || !copy.journal.data.commits) return copy.between(start, attempt.tree);
  const all = await copy.commitsOfPlan();
  const commits = key === undefined ? ofThisPlan(all, state.plan) : all.filter((commit) => isOfPhase(commit, key));
  const paths = new Set([...commits.flatMap((commit) => commit.paths), ...pathsOf(attempt.files)]);
  const { files, ...range } = await copy.between(commits.at(-1)?.parents[0] ?? attempt.base, attempt.tree);
  return { ...range, files: files.filter(({ path }) => paths.has(path) && !belongsToLoop(layout, path)) };
}

/** An earlier plan in the same file, which was closed before this one's first phase, is not part of it. */
function ofThisPlan(newestFirst: RalphCommit[], { phases }: Plan): RalphCommit[] {
  const oldest = newestFirst.findLastIndex((commit) => phases.some(({ key }) => isOfPhase(commit, key)));
  const closedBefore = newestFirst.findIndex(({ kind }, at) => at > oldest && kind === 'close');
  return newestFirst.slice(0, closedBefore < 0 ? undefined : closedBefore).filter(({ kind }) => kind === 'work');
}
