import type { CheckResult, IterationRecord, Refusal } from '../events.js';
import { clip, count } from '../text/words.js';

/** An iteration as it is committed. `checks` has every one that failed, was skipped or was excused, and a few others. */
export interface StoredIteration extends IterationRecord {
  refusals: StoredRefusal[];
  /** Of all its checks. */
  checkCounts: Record<CheckResult['status'], number>;
  /** Read from a log of release 0.1. That has no phase's id or key, six checks of each status, and tokens only as a sum. */
  migrated?: true;
}

/** `moreFiles` counts those that `files` leaves out. */
export type StoredRefusal = Refusal & { moreFiles?: number };

/** How a question is introduced wherever people read it. */
export const BLOCKED = 'The agent is blocked: ';
/** Of those that passed, and again of those that were cached. */
export const CHECKS_NAMED = 6;
const PATHS_NAMED = 12;
const SURVIVORS_NAMED = 12;
const LONGEST_TEXT = 1000;
const LONGEST_VERDICT = 4000;

/** Drops raw output, and bounds what grows with the workspace. Every other field is kept as it is. */
export function toStored(record: IterationRecord & Partial<StoredIteration>): StoredIteration {
  const { change, summary, question, proof } = record;
  const checkCounts = { passed: 0, cached: 0, failed: 0, skipped: 0 };
  const isNamed = ({ status, excused, flaky }: CheckResult): unknown =>
    ++checkCounts[status] <= CHECKS_NAMED || excused || flaky || status === 'failed' || status === 'skipped';
  const checks = record.checks.filter(isNamed).map(({ output, ...check }) => check);
  return {
    ...record,
    checks,
    checkCounts: record.checkCounts ?? checkCounts,
    roles: record.roles.map((turn) => (turn.words ? { ...turn, words: abridge(turn.words, LONGEST_VERDICT) } : turn)),
    ...(proof?.mutants && {
      proof: { ...proof, mutants: { ...proof.mutants, survivors: proof.mutants.survivors.slice(0, SURVIVORS_NAMED) } },
    }),
    refusals: record.refusals.map(({ detail, files = [], ...refusal }) => ({
      ...refusal,
      message: abridge(refusal.message),
      files: files.length > 0 ? files.slice(0, PATHS_NAMED) : undefined,
      ...(files.length > PATHS_NAMED && { moreFiles: files.length - PATHS_NAMED }),
    })),
    notes: record.notes.map((note) => abridge(note)),
    lessons: record.lessons.map((lesson) => clip(lesson, LONGEST_TEXT)),
    change: change && { ...change, paths: change.paths.slice(0, PATHS_NAMED) },
    summary: summary && abridge(summary),
    question: question && abridge(question),
  };
}

/** Keeps a text's start and its conclusion, and says what lies between and where that is. */
function abridge(text: string, most: number = LONGEST_TEXT): string {
  if (text.length <= most) return text;
  const kept = Math.floor((most - 100) / 2);
  const gap = `[… ${count(text.length - 2 * kept, 'character')} left out. "ralph report" shows all where the loop ran.]`;
  // Half of a surrogate pair is no character.
  return `${text.slice(0, kept)}\n${gap}\n${text.slice(-kept)}`.replace(/\p{Cs}/gu, '');
}

/** Its notes, with its switches of agent and its question among them. */
export function notesOf({ switches = [], question, ...record }: IterationRecord): string[] {
  const notes = [...switches, ...record.notes];
  return question === undefined || notes.some((note) => note.startsWith(BLOCKED))
    ? notes
    : [...notes, BLOCKED + question];
}

/** An iteration once for each of its phases. What it changed and noted is told with the first. */
export function byPhase<T extends Pick<IterationRecord, 'together'>>(iteration: T): T[] {
  const others = (iteration.together ?? []).map((each) => ({ ...iteration, ...each, change: undefined, notes: [] }));
  return [iteration, ...others];
}

/** A number alone may come twice, where a branch was reset or switched. */
export function identityOf({ iteration, startedAt }: Pick<IterationRecord, 'iteration' | 'startedAt'>): string {
  return `${iteration} ${startedAt}`;
}
