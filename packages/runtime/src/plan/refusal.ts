import { RalphError } from '../errors.js';

export const LIMITS = { bytes: 10 * 1024 * 1024, phases: 20_000, lines: 300_000, depth: 32 };

export const SPLIT_IT = 'Split it into smaller plans, or move finished phases to another file.';

/** Why a plan cannot be read. `parsePlan` adds the path. */
export class Refusal extends RalphError {
  readonly line: number;

  constructor(line: number, cause: string, remedy: string) {
    super(cause, remedy);
    this.line = line;
  }
}

export function tooLarge(path: string): RalphError {
  return new RalphError(`${path}:1: the plan is larger than ${LIMITS.bytes / 1024 / 1024} MB.`, SPLIT_IT);
}

export function tooManyPhases(line: number): Refusal {
  return new Refusal(line, `more than ${LIMITS.phases.toLocaleString('en-US')} phases`, SPLIT_IT);
}

export function tooDeep(line: number): Refusal {
  return new Refusal(line, `nested more than ${LIMITS.depth} levels deep`, 'Flatten that part of the plan.');
}

export const CONFLICT_MARKER = /^(?:<{7}|>{7})(?: |$)/;

export function conflict(line: number): Refusal {
  return new Refusal(line, 'merge-conflict markers', 'Resolve the conflict, then run again.');
}
