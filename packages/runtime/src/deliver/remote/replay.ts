import { isDeepStrictEqual } from 'node:util';
import { diffTrees, pathsOf } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import { isOfPlan, readCommits } from '../../git/history.js';
import { ignoredAmong } from '../../git/ignored.js';
import { restorePaths, stage } from '../../git/tree.js';
import { reconcilePlan } from '../../plan/reconcile.js';
import type { Entry, State } from '../../record/entries.js';
import { readIterations } from '../../record/iterations.js';
import { historyOf } from '../../record/progress.js';
import { PlanStore, type Layout } from '../../record/store.js';
import { identityOf, type StoredIteration } from '../../record/stored-iteration.js';
import { belongsToLoop, layoutOf } from '../../workspace/own-files.js';

type Recorded = Pick<State, 'plan' | 'progress'> & { stored: StoredIteration[] };

/**
 * Resolves a rebase that has stopped at a commit of Ralph's, where only a plan's marks and state conflict:
 * what the commit had recorded is recorded again, on the other side's state. Tells whether that was the case.
 */
export async function replayState(worktree: Repo, conflicts: readonly string[], ofThisRun: Layout): Promise<boolean> {
  const [commit] = conflicts.length > 0 ? await readCommits(worktree, ['--max-count=1', 'REBASE_HEAD']) : [];
  const plan = commit && [ofThisRun.plan, commit.plan?.shown].find((path) => path && isOfPlan(commit, path));
  if (!commit || !plan || commit.kind === 'plan') return false;
  const known = plan === ofThisRun.plan ? ofThisRun : layoutOf(worktree.root, plan);
  const layout = { ...known, contracts: [], constraints: [], ownContract: undefined, scratchpad: undefined };
  const isState = (path: string): boolean => belongsToLoop(layout, path) && !known.contracts.includes(path);
  if (!conflicts.every(isState)) return false;

  const parent = `${commit.sha}^`;
  const readAt = async (revision: string): Promise<PlanStore> => {
    const differing = await Promise.all([parent, 'HEAD'].map((other) => diffTrees(worktree, other, commit.sha)));
    const paths = new Set(differing.flatMap(({ files }) => pathsOf(files)));
    await restorePaths(worktree, revision, [...paths].filter(isState));
    return new PlanStore(worktree.root, layout);
  };
  const recordedAt = async (revision: string): Promise<Recorded> => ({
    ...(await readAt(revision)).state,
    stored: readIterations(worktree.root, plan),
  });
  const [before, after] = [await recordedAt(parent), await recordedAt(commit.sha)];
  const store = await readAt('HEAD');
  if (after.plan.phases.length > before.plan.phases.length)
    store.adoptPlan(reconcilePlan(store.state.plan, after.plan.bytes, { onlyAdded: true }).plan);
  for (const entry of entriesBetween(before, after)) store.apply(entry);
  store.save();
  const ignored = await ignoredAmong(worktree, store.paths);
  const tracked = store.paths.filter((path) => !ignored.has(path));
  await stage(worktree, tracked);
  return true;
}

/** A closing and an approval are left out: they were given for another tree. */
function entriesBetween(before: Recorded, after: Recorded): Entry[] {
  const known = new Set(before.stored.map(identityOf));
  const { paused, phases, carried } = after.progress;
  const entries = after.stored.flatMap((record): Entry[] => {
    if (known.has(identityOf(record)) || record.result === 'approved') return [];
    const ofPhase = historyOf(after.progress, record.phase.key)?.carried;
    return [{ kind: 'iteration', record, carried: record.result === 'completed' ? carried : ofPhase }];
  });
  for (const { key, attempt, exchanges = [] } of phases) {
    const earlier = historyOf(before.progress, key);
    if (attempt !== undefined && attempt !== earlier?.attempt) entries.push({ kind: 'parked', key, ref: attempt });
    for (const { note } of exchanges)
      if (note && !earlier?.exchanges?.some((each) => each.note === note)) entries.push({ kind: 'answer', key, note });
  }
  if (isDeepStrictEqual(paused, before.progress.paused)) return entries;
  if (paused)
    return [...entries, { kind: 'pause', reason: paused.reason, at: paused.at, contract: paused.contract ?? false }];
  return [{ kind: 'resume', pausedAt: before.progress.paused?.at }, ...entries];
}
