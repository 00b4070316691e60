import type { Phase, PhaseSpan, Source, Summary } from './plan.js';
import type { State } from './status.js';
import { RalphError } from '../errors.js';

export const LONGEST_GOAL = 4000;
export const DEFAULT_TAG = 'master';

/** What a dialect gives. Keys and dependencies are worked out afterwards, in the same way for all. */
export interface Reading {
  format: Source['format'];
  title: string;
  /** In lines, as `prose` is. */
  goal: string[];
  prose: string[];
  checklist: string[];
  /** Never empty. */
  entries: Entry[];
  summaries?: Summary[];
  warnings: Warning[];
}

export interface Warning {
  line: number;
  text: string;
}

export interface Entry {
  state: State;
  content: Pick<Phase, 'line' | 'title' | 'description'> & Partial<Phase>;
  /** The file's own name for the phase. */
  id?: string;
  /** The number written before it. Numbers change when a phase is put in, so an id that is one makes no key. */
  number?: string;
  numberedId?: boolean;
  /** What its key is made of, where that is not its id or its title. `detail` tells it from a namesake. */
  key?: { name: string; detail: string };
  /** The names of the summaries over it. To depend on a summary is to depend on all its phases. */
  partOf?: string[];
  needs?: Need[];
  span: PhaseSpan;
}

/** A dependency as it is written. */
export interface Need {
  /** One phase, or in Markdown a list of them. */
  text: string;
  line: number;
  /** What to do where it names no phase, in place of refusing the plan: the field may mean something else. */
  unknown?: 'warn' | 'ignore';
}

export const LIMITS = { bytes: 10 * 1024 * 1024, phases: 20_000, depth: 32, lines: 300_000, values: 500_000 };

const SPLIT_IT = 'Split it into smaller plans, or move finished phases to another file.';

/** Why a plan cannot be read. `located` adds the path. */
export class Refusal extends RalphError {
  readonly line: number;

  constructor(line: number, cause: string, remedy: string) {
    super(cause, remedy);
    this.line = line;
  }
}

export function located<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof Refusal) throw new RalphError(`${path}:${error.line}: ${error.message}.`, error.remedy);
    throw error;
  }
}

export function tooLarge(path: string): RalphError {
  return new RalphError(`${path}:1: the plan is larger than ${LIMITS.bytes / 1024 / 1024} MB.`, SPLIT_IT);
}

export function tooMany(limit: 'phases' | 'lines' | 'values', line: number, things: string = limit): Refusal {
  return new Refusal(line, `more than ${LIMITS[limit].toLocaleString('en-US')} ${things}`, SPLIT_IT);
}

export function tooDeep(line: number): Refusal {
  return new Refusal(line, `nested more than ${LIMITS.depth} levels deep`, 'Flatten that part of the plan.');
}

export function refuseConflictMarker(text: string, line: number): void {
  if (/^(?:<{7}|>{7})(?:\s|$)/.test(text))
    throw new Refusal(line, 'merge-conflict markers', 'Resolve the conflict, then run again.');
}

export function splitLines(text: string): string[] {
  const lines = text.split(/\r\n?|\n/, LIMITS.lines + 2);
  if (lines.length > LIMITS.lines + 1) throw tooMany('lines', LIMITS.lines + 1);
  return lines;
}
