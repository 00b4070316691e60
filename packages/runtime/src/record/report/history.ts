import { placer, workOf, type PlanState } from '../description/work.js';
import type { CheckResult } from '../../events.js';
import { commitsOfPhase, isOfPhase, type RalphCommit } from '../../git/history.js';
import { eventReader } from '../local/event-log.js';
import type { PlanFolder } from '../local/folders.js';
import { phasesFinishedBy, spendOf, totalOf } from '../model.js';
import { historyOf } from '../progress.js';
import { identityOf, notesOf, toStored, type StoredIteration } from '../stored-iteration.js';
import { groupBy } from '../../text/group.js';
import { plain } from '../../text/words.js';
import type { Commit, IterationReport, NamedCheck, PlanReport, RunReport } from './data.js';
import { reviewOf, splitRefusal } from './review.js';
import { whyRefused } from './advice.js';

interface Sources {
  /** Absent where the plan cannot be read. */
  state?: PlanState;
  stored: readonly StoredIteration[];
  local?: LocalRuns;
  /** Those that hold work, oldest first. */
  commits: readonly RalphCommit[];
  redact(text: string): string;
}

/** What the runs on this machine recorded of a plan, with the texts and the output that a commit leaves out. */
interface LocalRuns {
  byIdentity: Map<string, KnownIteration>;
  lastRun?: RunReport;
  ofLastRun: KnownIteration[];
}

const MOST_ERRORS = 5;

/** An iteration, with what is known only where it ran. */
type KnownIteration = StoredIteration & { local?: { commit?: string; errors: string[] } };

const CHECKS_NAMED = 10;
const LONGEST_OUTPUT = 12_000;
const ORDER: readonly CheckResult['status'][] = ['failed', 'skipped', 'passed', 'cached'];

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
  const since = lastRun?.startedAt ?? '';
  const overtaken = stored.some((each) => each.startedAt > since && !byIdentity?.has(identityOf(each)));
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
    const named = [...commitsOfPhase(commits, key).map(shown), ...own.flatMap(({ commit }) => commit ?? [])];
    const shas = new Set(named.map(({ sha }) => sha));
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

export function readLocalRuns(folder: PlanFolder): LocalRuns {
  const runs: LocalRuns = { byIdentity: new Map(), ofLastRun: [] };
  const errors = new Map<number, string[]>();
  let justFailed: number | undefined;
  let run: Omit<RunReport, 'iterations' | 'phasesFinished'> | undefined;
  eventReader(folder, ({ event, timestamp }) => {
    // What the agent said as it failed comes right after the end of its turn.
    if (justFailed !== undefined && (event.type === 'notice' || event.type === 'wait'))
      errors.set(justFailed, [...(errors.get(justFailed) ?? []), event.message].slice(-MOST_ERRORS));
    justFailed = event.type === 'role_end' && event.result === 'error' ? event.iteration : undefined;
    if (event.type === 'iteration_start') errors.delete(event.iteration);

    if (event.type === 'run_start') {
      run = { startedAt: timestamp, agent: event.agent, ms: 0, failures: [] };
      runs.ofLastRun = [];
    }
    if (!run) return;
    run.ms = Date.parse(timestamp) - Date.parse(run.startedAt);
    if (event.type === 'verify_end' && event.scope !== 'change') run.failures = nameSome(event.checks);
    if (event.type === 'iteration_end') {
      const { change, checkCounts } = toStored(event);
      const local = { commit: event.commit?.slice(0, 7), errors: errors.get(event.iteration) ?? [] };
      const iteration = { ...event, change, checkCounts, local };
      runs.byIdentity.set(identityOf(iteration), iteration);
      runs.ofLastRun.push(iteration);
      if (event.result !== 'interrupted') run.failures = [];
    }
    if (event.type === 'run_end')
      run = { ...run, outcome: event.outcome, message: event.message, remedy: event.remedy };
  })();
  const shown = runs.ofLastRun.map(pastIteration);
  const figures = { ...totalOf(shown), iterations: shown.length, phasesFinished: phasesFinishedBy(shown) };
  return { ...runs, lastRun: run && { ...figures, ...run } };
}

/** An iteration as the page shows it, with as much output as the record has. */
export function pastIteration(record: KnownIteration): IterationReport {
  const { iteration, startedAt, ms, phase, result, checksMs, times, change, summary } = record;
  const roles = record.roles.map(({ role, result, model, ...turn }) => ({ role, result, model, ...spendOf(turn) }));
  const refusals = record.refusals.map((refusal) => splitRefusal(refusal, record.roles));
  return {
    ...totalOf(roles),
    ...{ iteration, startedAt, ms, result, roles, checksMs, times, change, summary },
    position: phase.position,
    title: phase.title,
    ...(record.together && { together: record.together.length }),
    tier: `${record.tier} (${record.tierReason})`,
    checks: record.checkCounts,
    named: nameSome(record.checks),
    // The detail of a failed check is its output again.
    refusals: refusals.map((each) => ({ ...each, detail: each.rule === 'checks' ? undefined : excerpt(each.detail) })),
    errors: record.local?.errors ?? [],
    notes: notesOf(record),
    local: record.local !== undefined,
  };
}

function nameSome(checks: readonly CheckResult[]): NamedCheck[] {
  return ORDER.flatMap((wanted) => checks.filter(({ status }) => status === wanted))
    .slice(0, CHECKS_NAMED)
    .map(({ ms, output, ...check }) => ({ ...check, output: check.status === 'failed' ? excerpt(output) : undefined }));
}

/** Keeps the start of a text and, mostly, its end. */
export function shorten(text: string, most: number): string {
  if (text.length <= most) return text;
  const start = Math.floor(most / 4);
  return `${text.slice(0, start)}\n[… "ralph log" shows the rest]\n${text.slice(start - most)}`;
}

function excerpt(output: string | undefined): string | undefined {
  return output ? shorten(plain(output).trim(), LONGEST_OUTPUT) : undefined;
}
