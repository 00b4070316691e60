import { isClosing } from '../closing.js';
import { commitsOfPhase, isOfPhase, type RalphCommit } from '../git/history.js';
import type { State } from '../state/entries.js';
import { CLOSING_KEY, historyOf } from '../state/progress.js';
import { identityOf } from '../state/stored-iteration.js';
import { fingerprint } from '../text/fingerprint.js';
import { oneLine } from '../text/words.js';
import type { Commit, PlanReport } from './data.js';
import { totalOf, type PastIteration } from './iteration.js';
import type { LocalRuns } from './local-runs.js';

export interface Sources {
  /** Absent where the plan cannot be read. */
  state?: Pick<State, 'plan' | 'progress'>;
  committed: readonly PastIteration[];
  local: LocalRuns;
  /** Those that hold work, oldest first. */
  commits: readonly RalphCommit[];
}

/**
 * Joins what is known of a plan's past. The committed history says which iterations belong to this
 * branch; local events, where there are any, add their output.
 */
export function joinHistory({
  state,
  committed,
  local,
  commits,
}: Sources): Pick<PlanReport, 'phases' | 'iterations' | 'lastRun'> {
  const richer = new Map(local.iterations.map((each) => [identityOf(each), each]));
  const logged = new Set(committed.map(identityOf));
  const unlogged = local.ofLastRun.filter((each) => !logged.has(identityOf(each)));
  // A commit always holds its own entry, so a run with a commit that this history lacks was on another branch.
  const elsewhere = unlogged.some(({ commit }) => commit);
  // Or a later run took place on another machine, such as in CI.
  const overtaken = committed.some(
    (each) => each.startedAt > (local.lastRun?.startedAt ?? '') && !richer.has(identityOf(each)),
  );
  const isCurrent = !elsewhere && !overtaken;

  const numbered = new Map(
    [...(isCurrent ? unlogged : []), ...committed].map((each) => [
      each.iteration,
      richer.get(identityOf(each)) ?? each,
    ]),
  );
  const place = placer(state);
  const commitOf = commitFinder(commits);
  const iterations = [...numbered.values()]
    .sort((a, b) => a.iteration - b.iteration)
    .map((each) => ({ ...each, key: undefined, position: place(each), commit: commitOf(each) }));

  const byPosition = groupBy(iterations, ({ position }) => position);
  const closing = {
    key: CLOSING_KEY,
    position: 0,
    title: 'Closing: final review and repairs',
    optional: false,
    done: state?.progress.closing?.done ?? false,
  };
  const phases = [...(state?.plan.phases ?? []), ...(state && byPosition.has(closing.position) ? [closing] : [])].map(
    ({ key, position, title, done, optional }) => ({
      position,
      title,
      done,
      optional,
      refusal: state && historyOf(state.progress, key)?.refusal,
      commits: commitsOfPhase(commits, key).map(shown),
      ...totalOf(byPosition.get(position) ?? []),
    }),
  );
  return { phases, iterations, lastRun: isCurrent ? local.lastRun : undefined };
}

/** Finds an iteration's phase in today's plan, which may have been reordered or reworded since. */
function placer(state: Sources['state']): (iteration: PastIteration) => number | undefined {
  const phases = state?.plan.phases ?? [];
  const byKey = new Map(phases.map(({ key, position }) => [fingerprint(key), position]));
  const byTitle = groupBy(phases, ({ title }) => oneLine(title, 500));
  return ({ key, title, position }) => {
    if (isClosing({ position })) return position;
    const namesakes = byTitle.get(oneLine(title, 500)) ?? [];
    const named = namesakes.find((phase) => phase.position === position) ?? namesakes[0];
    // A reworded phase keeps its history in progress.json, and a new one in its place has none.
    return (
      byKey.get(fingerprint(key)) ??
      named?.position ??
      (state?.progress.phases[position - 1]?.iterations ? position : undefined)
    );
  };
}

/** By its number, since a rebase changes hashes. Release 0.1 left that out of a message in the user's own format. */
function commitFinder(commits: readonly RalphCommit[]): (iteration: PastIteration) => Commit | undefined {
  const byNumber = groupBy(commits, ({ iteration }) => iteration);
  const bySha = new Map(commits.map((commit) => [shown(commit).sha, commit]));
  return ({ iteration, key, commit }) => {
    // An earlier plan at the same path had the same numbers.
    const found =
      bySha.get(commit?.sha ?? '') ?? byNumber.get(iteration)?.findLast((each) => key === '' || isOfPhase(each, key));
    return found && shown(found);
  };
}

function shown({ sha, subject }: RalphCommit): Commit {
  return { sha: sha.slice(0, 7), subject };
}

function groupBy<T, K>(items: readonly T[], keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
