import { planCommits, type RalphCommit } from '../git/history.js';
import { readIterations, type StoredIteration } from '../state/iterations.js';
import type { Lane } from './lane.js';

export interface Touched {
  /** From the workspace root. */
  files: string[];
  /** Some of the plan's work is known to have touched more than these. */
  isPartial: boolean;
}

/**
 * Every file that the plan's accepted work has touched, in this run or an earlier one. Its commits tell. After
 * a squash, in a shallow clone or with no commits, its stored iterations do, which name only their first files.
 */
export async function touchedByPlan({ session, copy, local }: Lane): Promise<Touched> {
  const { layout, state, paths: own } = copy.store;
  if (layout.plan === undefined || !copy.repo) return { files: [...session.touched], isPartial: false };

  const keys = new Set(state.plan.phases.map(({ key }) => key));
  const allCommits = await planCommits(copy.repo, layout.plan, { since: state.progress.created_at });
  const allIterations = readIterations(copy.root, layout.plan);
  const start = lastClosingBefore(allIterations.find(({ phase }) => keys.has(phase.key))?.iteration ?? 0, allCommits);
  const commits = allCommits.filter(({ kind, iteration = Infinity }) => kind === 'work' && iteration > start);
  const committed = new Set(commits.map(({ iteration }) => iteration));
  const began = session.clock.now() - session.elapsedMs;
  const others = allIterations.filter(
    (each) => each.iteration > start && hasLanded(each) && !committed.has(each.iteration),
  );

  const paths = [...commits.flatMap(({ paths }) => paths), ...others.flatMap(({ change }) => change?.paths ?? [])];
  return {
    files: [...new Set([...session.touched, ...paths.filter((path) => !own.includes(path)).map(local)])],
    isPartial: others.some(
      ({ change, startedAt }) => change && change.files > change.paths.length && Date.parse(startedAt) < began,
    ),
  };
}

/** What came before it belongs to an earlier plan in the same file. */
function lastClosingBefore(first: number, newestFirst: readonly RalphCommit[]): number {
  return newestFirst.find(({ kind, iteration = Infinity }) => kind === 'close' && iteration < first)?.iteration ?? 0;
}

function hasLanded({ result }: StoredIteration): boolean {
  return result === 'completed' || result === 'progress';
}
