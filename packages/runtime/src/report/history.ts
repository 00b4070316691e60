import { trailerValue } from '../git/history.js';
import type { State } from '../state/entries.js';
import { CLOSING_KEY, historyOf } from '../state/progress.js';
import { oneLine } from '../text/words.js';
import type { RalphCommit } from './commits.js';
import { totalOf, type Logged } from './committed.js';
import type { Commit, PlanReport } from './data.js';
import type { Recorded } from './recorded.js';

export interface Sources {
  /** Absent where the plan cannot be read. */
  state?: Pick<State, 'plan' | 'progress'>;
  committed: readonly Logged[];
  recorded: Recorded;
  commits: readonly RalphCommit[];
}

/**
 * Joins what is known of a plan's past. The committed log says which iterations belong to this
 * branch; local events, where there are any, add their output.
 */
export function joinHistory({
  state,
  committed,
  recorded,
  commits,
}: Sources): Pick<PlanReport, 'phases' | 'iterations' | 'lastRun'> {
  const identity = ({ iteration, startedAt }: Logged): string => `${iteration} ${startedAt}`;
  const richer = new Map(recorded.iterations.map((each) => [identity(each), each]));
  const logged = new Set(committed.map(identity));
  const unlogged = recorded.ofLastRun.filter((each) => !logged.has(identity(each)));
  // A commit always holds its own entry, so a run with a commit that this log lacks was on another branch.
  const elsewhere = unlogged.some(({ commit }) => commit);
  // Or a later run took place on another machine, such as in CI.
  const overtaken = committed.some(
    (each) => each.startedAt > (recorded.lastRun?.startedAt ?? '') && !richer.has(identity(each)),
  );
  const isCurrent = !elsewhere && !overtaken;

  const numbered = new Map(
    [...(isCurrent ? unlogged : []), ...committed].map((each) => [each.iteration, richer.get(identity(each)) ?? each]),
  );
  const place = placer(state);
  const commitOf = commitFinder(commits);
  const iterations = [...numbered.values()]
    .sort((a, b) => a.iteration - b.iteration)
    .map((each) => ({ ...each, key: undefined, position: place(each), commit: commitOf(each) }));

  const byPosition = groupBy(iterations, ({ position }) => position);
  const byPhase = groupBy(commits, ({ phase }) => phase);
  const closing = {
    key: CLOSING_KEY,
    position: 0,
    title: 'Closing: final review and repairs',
    optional: false,
    done: state?.progress.closing?.done ?? false,
  };
  const phases = [...(state?.plan.phases ?? []), ...(state && byPosition.has(0) ? [closing] : [])].map(
    ({ key, position, title, done, optional }) => ({
      position,
      title: oneLine(title, 300),
      done,
      optional,
      refusal: state && historyOf(state.progress, key)?.refusal,
      commits: (byPhase.get(trailerValue(key)) ?? []).map(({ sha, subject }) => ({ sha, subject })),
      ...totalOf(byPosition.get(position) ?? []),
    }),
  );
  return { phases, iterations, lastRun: isCurrent ? recorded.lastRun : undefined };
}

/** Finds an iteration's phase in today's plan, which may have been reordered or reworded since. */
function placer(state: Sources['state']): (iteration: Logged) => number | undefined {
  const phases = state?.plan.phases ?? [];
  const byKey = new Map(phases.map(({ key, position }) => [key, position]));
  const byTitle = groupBy(phases, ({ title }) => oneLine(title, 500));
  return ({ key = '', title, position = 0 }) => {
    if (position === 0) return 0;
    const namesakes = byTitle.get(oneLine(title, 500)) ?? [];
    const named = namesakes.find((phase) => phase.position === position) ?? namesakes[0];
    // A reworded phase keeps its history in progress.json, and a new one in its place has none.
    return (
      byKey.get(key) ?? named?.position ?? (state?.progress.phases[position - 1]?.iterations ? position : undefined)
    );
  };
}

/** By the number in the subject, since a rebase changes hashes. A subject of the user's own format may have none. */
function commitFinder(commits: readonly Commit[]): (iteration: Logged) => Commit | undefined {
  const byNumber = groupBy(commits, ({ subject }) => Number(/^Ralph iter (\d+):/.exec(subject)?.[1]));
  const bySha = groupBy(commits, ({ sha }) => sha);
  return ({ iteration, commit }) => {
    const found = (bySha.get(commit?.sha ?? '') ?? byNumber.get(iteration))?.at(-1);
    return found && { sha: found.sha, subject: found.subject };
  };
}

function groupBy<T, K>(items: readonly T[], keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
