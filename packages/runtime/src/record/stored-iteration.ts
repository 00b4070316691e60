import type { CheckResult, IterationRecord } from '../events.js';
import { clip } from '../text/words.js';

/** An iteration as it is committed. `checks` has every one that failed, was skipped or was excused, and a few others. */
export interface StoredIteration extends IterationRecord {
  /** Of all its checks. */
  checkCounts: Record<CheckResult['status'], number>;
  /** Read from a log of release 0.1. That has no phase's id or key, six checks of each status, and tokens only as a sum. */
  migrated?: true;
}

/** How a question is introduced wherever people read it. */
export const BLOCKED = 'The agent is blocked: ';
/** Of those that passed, and again of those that were cached. */
export const CHECKS_NAMED = 6;
const PATHS_NAMED = 12;
const LONGEST_TEXT = 1000;

/** Drops raw output, and bounds what grows with the workspace. Every other field is kept as it is. */
export function toStored(record: IterationRecord & Partial<StoredIteration>): StoredIteration {
  const { change, summary, question } = record;
  const checkCounts = { passed: 0, cached: 0, failed: 0, skipped: 0 };
  const checks = record.checks.flatMap(({ output, ...check }) => {
    const isAmongFirst = ++checkCounts[check.status] <= CHECKS_NAMED;
    return isAmongFirst || check.excused || check.flaky || check.status === 'failed' || check.status === 'skipped'
      ? check
      : [];
  });
  return {
    ...record,
    checks,
    checkCounts: record.checkCounts ?? checkCounts,
    refusals: record.refusals.map(({ detail, ...refusal }) => ({
      ...refusal,
      message: clip(refusal.message, LONGEST_TEXT),
      files: refusal.files?.slice(0, PATHS_NAMED),
    })),
    notes: record.notes.map((note) => clip(note, LONGEST_TEXT)),
    lessons: record.lessons.map((lesson) => clip(lesson, LONGEST_TEXT)),
    change: change && { ...change, paths: change.paths.slice(0, PATHS_NAMED) },
    summary: summary && clip(summary, LONGEST_TEXT),
    question: question && clip(question, LONGEST_TEXT),
  };
}

/** Its notes, with its switches of agent and its question among them. */
export function notesOf({ switches = [], question, ...record }: IterationRecord): string[] {
  const notes = [...switches, ...record.notes];
  return question === undefined || notes.includes(BLOCKED + question) ? notes : [...notes, BLOCKED + question];
}

/** A number alone may come twice, where a branch was reset or switched. */
export function identityOf({ iteration, startedAt }: Pick<IterationRecord, 'iteration' | 'startedAt'>): string {
  return `${iteration} ${startedAt}`;
}
