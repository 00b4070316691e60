import { placer, workOf, type PlanState } from '../description/work.js';
import { commitsOfPhase, isOfPhase, type RalphCommit } from '../../git/history.js';
import { historyOf } from '../progress.js';
import { identityOf, type StoredIteration } from '../stored-iteration.js';
import { groupBy } from '../../text/group.js';
import type { Commit, PlanReport } from './data.js';
import { pastIteration, type KnownIteration } from './iteration.js';
import type { LocalRuns } from './local-runs.js';
import { reviewOf } from './review.js';
import { whyRefused } from './advice.js';
import { totalOf } from '../model.js';

interface Sources {
  /** Absent where the plan cannot be read. */
  state?: PlanState;
  stored: readonly StoredIteration[];
  local?: LocalRuns;
  /** Those that hold work, oldest first. */
  commits: readonly RalphCommit[];
  redact(text: string): string;
}

/**
 * Joins what is known of a plan's past. The committed history says which iterations belong to this
 * branch; local events, where there are any, add their output.
 */
export function joinHistory(sources: Sources): Pick<PlanReport, 'phases' | 'iterations' | 'lastRun'> {
  const { state, stored, commits, redact } = sources;
  const { byIdentity, ofLastRun = [], lastRun } = sources.local ?? {};
  const logged = new Set(stored.map(identityOf));
  const unlogged = ofLastRun.filter((each) => !logged.has(identityOf(each)));
  // A commit always holds its own entry, so a run with a commit that this history lacks was on another branch.
  const elsewhere = unlogged.some(({ local }) => local?.commit);
  // Or a later run took place on another machine, such as in CI.
  const overtaken = stored.some(
    (each) => each.startedAt > (lastRun?.startedAt ?? '') && !byIdentity?.has(identityOf(each)),
  );
  const isCurrent = !elsewhere && !overtaken;

  // The local time goes on through the landing, of which a clone cannot know. Earlier releases showed that one.
  const records = stored.map((each) => ({
    ...(byIdentity?.get(identityOf(each)) ?? each),
    ...(each.times && { ms: each.ms }),
  }));
  const numbered = new Map([...(isCurrent ? unlogged : []), ...records].map((each) => [each.iteration, each]));
  const place = state && placer(state);
  const commitOf = commitFinder(commits);
  const iterations = [...numbered.values()]
    .sort((a, b) => a.iteration - b.iteration)
    .map((each) => ({ ...pastIteration(each), position: place?.(each.phase), commit: commitOf(each) }));

  const byPosition = groupBy(iterations, ({ position }) => position);
  const phases = (state ? workOf(state, records) : []).map((work) => {
    const { key, position, title, done, optional } = work;
    const own = byPosition.get(position) ?? [];
    // The commits of a reworded phase bear its old key.
    const shas = new Set(
      [...commitsOfPhase(commits, key).map(shown), ...own.flatMap(({ commit }) => commit ?? [])].map(({ sha }) => sha),
    );
    const refusal = state && historyOf(state.progress, key)?.refusal;
    const last = own.at(-1);
    return {
      ...{ position, title, done, optional },
      refusal: refusal && (whyRefused(last?.result === 'refused' ? last : undefined) ?? refusal),
      commits: commits.map(shown).filter(({ sha }) => shas.has(sha)),
      ...totalOf(own),
      ...reviewOf(work, redact),
    };
  });
  return { phases, iterations, lastRun: isCurrent ? lastRun : undefined };
}

/** By its number, since a rebase changes hashes. Release 0.1 left that out of a message in the user's own format. */
function commitFinder(commits: readonly RalphCommit[]): (iteration: KnownIteration) => Commit | undefined {
  const byNumber = groupBy(commits, ({ iteration }) => iteration);
  const bySha = new Map(commits.map((commit) => [shown(commit).sha, commit]));
  return ({ iteration, phase: { key }, local }) => {
    // An earlier plan at the same path had the same numbers.
    const found =
      bySha.get(local?.commit ?? '') ?? byNumber.get(iteration)?.findLast((each) => key === '' || isOfPhase(each, key));
    return found && shown(found);
  };
}

function shown({ sha, subject }: RalphCommit): Commit {
  return { sha: sha.slice(0, 7), subject };
}
