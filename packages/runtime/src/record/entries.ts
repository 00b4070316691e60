import { addByAgent, addUsage, isClosing, usageOf, type IterationRecord, type Usage } from '../events.js';
import { markPhase } from '../plan/mark.js';
import { isFinished, type Plan } from '../plan/plan.js';
import { fingerprint } from '../text/fingerprint.js';
import { clip } from '../text/words.js';
import { answered, openQuestions, withNotes, withQuestion } from './exchanges.js';
import type { Failure } from './failure.generated.js';
import { formatLine } from './iterations.js';
import { addLessons, lessonsOf } from './lessons.js';
import { formatFlaky, formatIteration } from './log.js';
import { hasFallen, measureAfter } from './measures.js';
import { hasLanded } from './model.js';
import type { PhaseHistory, Progress } from './progress.generated.js';
import { alignWithPlan, CLOSING_KEY, historyOf } from './progress.js';
import { toStored } from './stored-iteration.js';

export interface State {
  plan: Plan;
  progress: Progress;
  failure?: Failure;
  lessons: string;
  /** What to append to ralph_log.md. */
  log: string;
  /** What to append to iterations.jsonl. */
  iterations: string;
}

/**
 * One change to the state. What a run records is a list of these, so it can be
 * written again on a branch that has moved, or after a kill, and never conflicts.
 */
export type Entry =
  | {
      kind: 'iteration';
      record: IterationRecord;
      /** What the phase's next prompt holds of this reply or, where that completes it, the next phase's. */
      carried?: string;
      /** What its roles were told of `ralph note`, and of that, what holds for the plan. */
      userNotes?: string[];
      standingNotes?: string[];
      failedBefore?: string[];
      /** The files that it edited, where it went on from a refused attempt. */
      edited?: string[];
      flaky?: string[];
      claim?: PhaseHistory['claim'];
      /** A digest of the change, where the tester has seen it. */
      tested?: string;
      runUrl?: string;
      runUsage?: Usage;
      approval?: Progress['approval'];
      moved?: Progress['moved'];
    }
  | { kind: 'answer'; key: string; note: string }
  | { kind: 'aside'; key: string; reason: string }
  | { kind: 'parked'; key: string; ref: string }
  | { kind: 'context'; file: string; goal: string; text: string; replaces: boolean }
  | { kind: 'pause'; reason: string; at: string; contract: boolean }
  | { kind: 'resume'; pausedAt?: string }
  | ({ kind: 'stop' } & Omit<NonNullable<Progress['stop']>, 'iteration'>)
  | { kind: 'reopen'; refusal: string }
  /** Tests from the plan's start fail, and these phases had edited them. */
  | { kind: 'regrade'; keys: string[]; tests: string[] }
  | { kind: 'close'; verified: boolean; at: string; flaky?: string[]; knownFailures?: string[]; notChecked?: string };

type Changes = Partial<PhaseHistory>;
type IterationEntry = Extract<Entry, { kind: 'iteration' }>;

const LOGS_KEPT = 20;
const FLAKY_KEPT = 20;
const CLOSING: PhaseHistory = { id: 'closing', key: CLOSING_KEY, title: 'Close the plan', done: false };

export function applyEntry(state: State, entry: Entry): State {
  const { progress } = state;
  const amend = (changes: Partial<Progress>, log = ''): State => ({
    ...state,
    progress: { ...progress, ...changes },
    log: state.log + log,
  });

  switch (entry.kind) {
    case 'iteration':
      return applyIteration(state, entry);
    case 'answer':
      return amend(withNotesFor(progress, entry.key, [entry.note]));
    case 'aside':
      return amend(withHistory(progress, keyInPlan(state.plan, entry.key), { aside: clip(entry.reason, 800) }));
    case 'parked':
      return amend(
        withHistory(progress, keyInPlan(state.plan, entry.key), { attempt: entry.ref }),
        `\nParked the attempt as \`${entry.ref}\`.\n`,
      );
    case 'context':
      if (progress.context?.goal === entry.goal && !entry.replaces) return state;
      return amend({ context: { file: entry.file, goal: entry.goal } });
    case 'pause':
      return amend(
        { paused: { reason: entry.reason, at: entry.at, contract: entry.contract } },
        `\nPaused: ${entry.reason}\n`,
      );
    case 'resume': {
      if (entry.pausedAt !== undefined && entry.pausedAt !== progress.paused?.at) return state;
      const afresh = (history: PhaseHistory): PhaseHistory => ({ ...history, ...UNTRIED, aside: undefined });
      const closing = progress.closing && afresh(progress.closing);
      const resumed = amend({ paused: undefined, rejections: undefined, phases: progress.phases.map(afresh), closing });
      return { ...resumed, failure: state.failure && { ...state.failure, consecutiveFailures: 0 } };
    }
    case 'stop':
      return amend({ stop: { outcome: entry.outcome, message: entry.message, iteration: progress.iteration } });
    case 'reopen':
      return amend({
        ...withHistory(progress, CLOSING_KEY, { done: false, refusal: clip(entry.refusal, 1500) }),
        verification_passed: false,
      });
    case 'regrade': {
      const regraded = (history: PhaseHistory): PhaseHistory =>
        entry.keys.includes(history.key) ? { ...history, proof: 'changed-expectations' } : history;
      const log = entry.tests.map((test) => `- No longer holds, since the plan began: ${test}\n`).join('');
      return amend({ phases: progress.phases.map(regraded) }, `\n${log}`);
    }
    case 'close': {
      if (!isFinished(state.plan) || progress.closing?.done) return state;
      const closed = withHistory(progress, CLOSING_KEY, { ...SETTLED, exchanges: undefined, done: true });
      const log = `\n## Plan closed, ${entry.verified ? 'verified' : 'unverified'} - ${entry.at}\n`;
      const flaky = withFlaky(progress, entry.flaky);
      const known = entry.knownFailures?.length ? entry.knownFailures : undefined;
      return amend(
        {
          ...closed,
          verification_passed: entry.verified,
          known_failures: known,
          not_checked: entry.notChecked,
          carried: undefined,
          standingNotes: undefined,
          flaky,
        },
        log + formatFlaky(entry.flaky),
      );
    }
  }
}

const UNTRIED: Changes = { tries: undefined, refused: undefined };
const SETTLED: Changes = {
  generated: undefined,
  ...UNTRIED,
  progressed: undefined,
  refusal: undefined,
  attempt: undefined,
  carried: undefined,
  blocked: undefined,
};

function applyIteration(state: State, entry: IterationEntry): State {
  const { record } = entry;
  const { iteration, phase, result } = record;
  const key = keyInPlan(state.plan, phase.key);
  const stored = toStored(record);
  const finished = result === 'completed' && state.plan.phases.some((each) => each.key === key);
  const accepted = hasLanded(record);
  const why = clip(record.refusals.map(({ message }) => message).join(' '), 1500);

  const others = (record.together ?? []).reduce((sum, each) => withFinished(sum, { ...record, ...each }), state);
  const plan = finished ? markPhase(others.plan, key, 'done') : others.plan;
  const before = withAnswers(others.progress, key, entry.userNotes);
  const successes = before.auto_improve_counter + Number(accepted);
  const detail = clip(why || record.summary || '', 300);
  const history = historyOf(before, key);
  const carried = history?.done && !isClosing(phase) ? undefined : (entry.carried ?? history?.carried);
  const progress: Progress = {
    ...withHistory(before, key, {
      carried,
      ...historyAfter(history, record, why),
      ...toldAfter(history, entry, finished),
      ...provedAfter(history, entry),
    }),
    iteration: Math.max(before.iteration, iteration),
    stop: undefined,
    auto_improve_counter: successes,
    logs: [
      ...before.logs.slice(1 - LOGS_KEPT),
      { iteration, timestamp: record.startedAt, phase: phase.id, key, title: phase.title, result, detail },
    ],
    results: { ...before.results, [result]: (before.results?.[result] ?? 0) + 1 },
    usage: addUsage(before.usage, usageOf(record)),
    flaky: withFlaky(before, entry.flaky),
    usageByAgent: addByAgent(before.usageByAgent, record.roles),
    carried: finished ? entry.carried : before.carried,
    standingNotes: entry.standingNotes
      ? [...new Set([...(before.standingNotes ?? []), ...entry.standingNotes])]
      : before.standingNotes,
    approval: entry.approval ?? before.approval,
    moved: entry.moved ?? before.moved,
    rejections: rejectionsAfter(before.rejections, record),
  };

  let { failure } = state;
  const fell = hasFallen(history, record);
  if (result === 'refused') {
    failure = {
      ...failure,
      version: 1,
      consecutiveFailures: fell ? 0 : (failure?.consecutiveFailures ?? 0) + 1,
      lastFailureSummary: why,
      lastFailureRunUrl: entry.runUrl ?? null,
      lastFailureAt: record.startedAt,
    };
  } else if (failure && (finished || fell || result === 'approved')) {
    failure = { ...failure, consecutiveFailures: 0 };
  }

  const milestone = accepted && successes % 10 === 0;
  const mended =
    accepted && history?.refusal && entry.edited ? { refusal: history.refusal, by: entry.edited } : undefined;
  return {
    plan,
    progress: finished || record.together ? alignWithPlan(progress, plan) : progress,
    failure,
    lessons: addLessons(state.lessons, iteration, lessonsOf(record, { milestone, mended })),
    log: state.log + formatIteration(stored, { phase: historyOf(progress, key)?.usage, run: entry.runUsage }),
    iterations: state.iterations + formatLine(stored),
  };
}

/** Ticks a phase that was finished together with another, which has the iteration's time to its name. */
function withFinished(state: State, record: IterationRecord): State {
  const key = keyInPlan(state.plan, record.phase.key);
  const history = historyOf(state.progress, key);
  if (!history) return state;
  const changes = { ...historyAfter(history, { ...record, ms: 0 }, ''), proof: record.proof?.grade };
  return { ...state, plan: markPhase(state.plan, key, 'done'), progress: withHistory(state.progress, key, changes) };
}

/** An entry is redacted, so it may hold a stand-in for the key. */
function keyInPlan({ phases }: Plan, key: string): string {
  if (key === CLOSING_KEY || phases.some((phase) => phase.key === key)) return key;
  const wanted = fingerprint(key);
  return phases.find((phase) => fingerprint(phase.key) === wanted)?.key ?? key;
}

/** A note is for the phase that reads it, and for any other that waits for an answer. */
function withAnswers(progress: Progress, key: string, notes: readonly string[] = []): Progress {
  if (notes.length === 0) return progress;
  const keys = new Set([key, ...openQuestions(progress).map((open) => open.key)]);
  return [...keys].reduce((sum, each) => withNotesFor(sum, each, notes), progress);
}

function withNotesFor(progress: Progress, key: string, notes: readonly string[]): Progress {
  return withHistory(progress, key, { exchanges: withNotes(historyOf(progress, key)?.exchanges, notes) });
}

/** What every later role on the phase must be told. */
function toldAfter(before: PhaseHistory | undefined, entry: IterationEntry, finished: boolean): Changes {
  const { record, claim, failedBefore } = entry;
  return {
    exchanges: finished ? answered(before?.exchanges) : withQuestion(before?.exchanges, record.question),
    claim,
    failedBefore: before?.failedBefore ?? failedBefore,
  };
}

/** What the tester has seen, and what the proof gate has found. */
function provedAfter(before: PhaseHistory | undefined, { record: { result, proof }, tested }: IterationEntry): Changes {
  if (result === 'completed') return { proof: proof?.grade, tested: undefined, mended: undefined };
  return { tested: tested ?? before?.tested, mended: (result === 'progress' && proof?.mended) || before?.mended };
}

function historyAfter(before: PhaseHistory | undefined, record: IterationRecord, why: string): Changes {
  const { result, phase } = record;
  const spent = {
    iterations: (before?.iterations ?? 0) + 1,
    ms: (before?.ms ?? 0) + record.ms,
    usage: addUsage(before?.usage, usageOf(record)),
    measure: measureAfter(before, record),
    generated: record.generated ?? before?.generated,
    aside: undefined,
  };
  // An outage or a Ctrl+C says nothing about the phase, and must not bring it nearer to a pause.
  if (result === 'error' || result === 'interrupted' || result === 'dropped') return spent;
  if (result === 'approved' || (result === 'completed' && (!isClosing(phase) || before?.done)))
    return { ...spent, ...SETTLED };

  const blocked = result === 'blocked' || undefined;
  // A falling measure is progress, so the counts that would give the phase up start again.
  const fell = hasFallen(before, record);
  const tried = fell
    ? { ...spent, blocked, tries: 0, refused: 0 }
    : { ...spent, blocked, tries: (before?.tries ?? 0) + 1 };
  if (result === 'refused') return { ...tried, refused: fell ? 0 : (before?.refused ?? 0) + 1, refusal: why };
  if (result === 'unchanged' || result === 'blocked') return tried;
  // A repair in progress still answers to the same findings.
  if (isClosing(phase) && result === 'progress') return { ...tried, attempt: undefined };
  return { ...tried, progressed: true, refusal: undefined, attempt: undefined };
}

function rejectionsAfter(before: Progress['rejections'], record: IterationRecord): Progress['rejections'] {
  if (record.result === 'approved') return undefined;
  const objection = record.refusals.find(({ rule }) => rule === 'architect');
  if (objection) {
    // A missing verdict gives the coder nothing to repair, so the architect is asked again.
    const unanswered = record.roles.some(({ result }) => result === 'rejected');
    return { count: (before?.count ?? 0) + 1, tier: record.tier, unanswered, findings: objection.message };
  }
  return before && record.result === 'completed' ? { ...before, unanswered: false } : before;
}

function withFlaky({ flaky = [] }: Progress, names: readonly string[] = []): string[] | undefined {
  const all = [...new Set([...flaky, ...names])];
  return all.length > 0 ? all.slice(-FLAKY_KEPT) : undefined;
}

function withHistory(progress: Progress, key: string, changes: Changes): Progress {
  if (key === CLOSING_KEY) return { ...progress, closing: { ...CLOSING, ...progress.closing, ...changes } };
  return { ...progress, phases: progress.phases.map((each) => (each.key === key ? { ...each, ...changes } : each)) };
}
