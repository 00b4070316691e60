import { totalTokens, type CheckResult, type IterationRecord, type Usage } from '../events.js';
import { tally } from '../output/figures.js';
import { eventReader } from '../state/local/event-log.js';
import type { PlanFolder } from '../state/local/folders.js';
import { plain } from '../text/words.js';
import { totalOf, type Logged } from './committed.js';
import type { NamedCheck, RunReport, Spend } from './data.js';

/** What the runs on this machine recorded of a plan. */
export interface Recorded {
  /** Oldest first. A number may come twice, where a branch was reset or switched. */
  iterations: Logged[];
  lastRun?: RunReport;
  ofLastRun: Logged[];
}

const CHECKS_NAMED = 10;
const PATHS_NAMED = 12;
const LONGEST_OUTPUT = 12_000;
const ORDER: readonly CheckResult['status'][] = ['failed', 'skipped', 'passed', 'cached'];

export function readRecorded(folder: PlanFolder): Recorded {
  const recorded: Recorded = { iterations: [], ofLastRun: [] };
  eventReader(folder, ({ event, timestamp }) => {
    if (event.type === 'run_start') {
      recorded.lastRun = {
        startedAt: timestamp,
        agent: event.agent,
        ms: 0,
        iterations: 0,
        phasesFinished: 0,
        failures: [],
      };
      recorded.ofLastRun = [];
    }
    const run = recorded.lastRun;
    if (!run) return;
    run.ms = Date.parse(timestamp) - Date.parse(run.startedAt);
    if (event.type === 'verify_end' && event.scope !== 'change') run.failures = nameSome(event.checks);
    if (event.type === 'iteration_end') {
      const iteration = fromRecord(event, event.commit);
      recorded.iterations.push(iteration);
      recorded.ofLastRun.push(iteration);
      const { tokens, costUsd } = totalOf([run, iteration]);
      const finished = Number(event.result === 'completed' && event.phase.position > 0);
      Object.assign(run, {
        tokens,
        costUsd,
        iterations: run.iterations + 1,
        phasesFinished: run.phasesFinished + finished,
        failures: [],
      });
    }
    if (event.type === 'run_end')
      Object.assign(run, { outcome: event.outcome, message: event.message, remedy: event.remedy });
  })();
  return recorded;
}

function fromRecord(record: IterationRecord, commit: string | undefined): Logged {
  const { iteration, startedAt, ms, phase, result, checks, checksMs, notes, change, summary } = record;
  const roles = record.roles.map(({ role, result, model, ms, usage }) => ({
    role,
    result,
    model,
    ...spendOf(ms, usage),
  }));
  return {
    iteration,
    startedAt,
    position: phase.position,
    key: phase.key,
    title: phase.title,
    result,
    tier: `${record.tier} (${record.tierReason})`,
    ...totalOf(roles),
    ms,
    roles,
    checks: tally(checks),
    checksMs,
    named: nameSome(checks),
    // The detail of a failed check is its output again.
    refusals: record.refusals.slice(0, 2 * CHECKS_NAMED).map(({ rule, message, detail }) => ({
      rule,
      message,
      detail: rule === 'checks' || !detail ? undefined : shorten(plain(detail).trim(), LONGEST_OUTPUT),
    })),
    notes,
    change: change && { ...change, paths: change.paths.slice(0, PATHS_NAMED) },
    summary,
    commit: commit === undefined ? undefined : { sha: commit.slice(0, 7), subject: '' },
    local: true,
  };
}

function spendOf(ms: number, usage: Usage | undefined): Spend {
  return { ms, tokens: usage && totalTokens(usage), costUsd: usage?.costUsd };
}

function nameSome(checks: readonly CheckResult[]): NamedCheck[] {
  return ORDER.flatMap((wanted) => checks.filter(({ status }) => status === wanted))
    .slice(0, CHECKS_NAMED)
    .map(({ name, status, excused, output }) => ({
      name,
      status,
      excused,
      output: status === 'failed' && output ? shorten(plain(output).trim(), LONGEST_OUTPUT) : undefined,
    }));
}

/** Keeps the start of a text and, mostly, its end. */
export function shorten(text: string, most: number): string {
  if (text.length <= most) return text;
  const start = Math.floor(most / 4);
  return `${text.slice(0, start)}\n[… "ralph log" shows the rest]\n${text.slice(start - most)}`;
}
