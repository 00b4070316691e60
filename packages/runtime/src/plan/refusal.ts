import { RalphError } from '../errors.js';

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

export function tooMany(things: string, limit: number, line: number): Refusal {
  return new Refusal(line, `more than ${limit.toLocaleString('en-US')} ${things}`, SPLIT_IT);
}

export function tooManyPhases(line: number): Refusal {
  return tooMany('phases', LIMITS.phases, line);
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
  if (lines.length > LIMITS.lines + 1) throw tooMany('lines', LIMITS.lines, LIMITS.lines + 1);
  return lines;
}
