/** The facts that every view of the record shares. The report's page runs this file too, so it imports nothing of Node's. */
import { totalTokens, type IterationRecord, type Role, type Usage } from '../events.js';

type Result = Pick<IterationRecord, 'result'>;

export interface Spend {
  ms: number;
  tokens?: number;
  costUsd?: number;
}

/** Unaccepted work under an attempt ref, as `ralph attempts` and the report list it. */
export interface ParkedAttempt {
  /** The start of its commit's hash. */
  id: string;
  ref: string;
  /** From the repository's root, or `prompt`. */
  plan: string;
  iteration: number;
  /** Such as `attempt on phase 3 - Title`. */
  what: string;
  parkedAt: string;
  /** It holds something that looks like a secret, and is never pushed. */
  secret: boolean;
}

export interface Running {
  pid: number;
  since: string;
  /** The ids of those being worked on. */
  phases: string[];
  elapsedMs: number;
  /** Of this run's finished calls. */
  usage: Usage | null;
  /** What Ralph does outside any iteration, such as the baseline or a wait. */
  step: string | null;
  lanes: RunningLane[];
}

export interface RunningLane {
  /** Where its agent works. */
  folder: string;
  /** Null between iterations, like `phase`, which is a title. */
  iteration: number | null;
  phase: string | null;
  /** Those that are at work now. */
  roles: Role[];
  /** Such as "checks running · task 12 of 44, app:test". */
  step: string | null;
  /** The iteration's latest call. */
  call: { role: Role; agent: string; transcript: string } | null;
}

/** Its work was accepted, whether or not that finished the phase. */
export function hasLanded({ result }: Result): boolean {
  return result === 'completed' || result === 'progress';
}

/** The results that bring a plan nearer to its end or to its pause. An outage is not among them. */
export const JUDGED: readonly IterationRecord['result'][] = ['completed', 'progress', 'approved', 'refused'];

/** The closing, at position 0, is not a phase. Open optional phases are never worked on, so they don't count. */
export function progressOf(plan: { phases: readonly { position?: number; done: boolean; optional: boolean }[] }): {
  done: number;
  total: number;
} {
  const counted = plan.phases.filter(({ position, done, optional }) => position !== 0 && (done || !optional));
  return { done: counted.filter(({ done }) => done).length, total: counted.length };
}

export function phasesFinishedBy(iterations: readonly (Result & { position?: number; together?: number })[]): number {
  return sum(
    iterations,
    ({ result, position, together = 0 }) => Number(result === 'completed' && position !== 0) + together,
  );
}

export function spendOf({ ms, usage }: { ms: number; usage?: Usage | null }): Spend {
  return { ms, tokens: usage ? totalTokens(usage) : undefined, costUsd: usage?.costUsd };
}

/** A figure that no part has stays unknown, since an agent that reports no cost is not free. */
export function totalOf(parts: readonly Spend[]): Spend {
  const known = (key: keyof Spend): number | undefined =>
    parts.some((part) => part[key] !== undefined) ? sum(parts, (part) => part[key] ?? 0) : undefined;
  return { ms: known('ms') ?? 0, tokens: known('tokens'), costUsd: known('costUsd') };
}

export function sum<T>(items: readonly T[], figure: (item: T) => number): number {
  return items.reduce((total, item) => total + figure(item), 0);
}
