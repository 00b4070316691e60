import type { IterationReport, PlanReport } from './data.js';

const LONG_WAIT_MS = 300_000;

export function sum<T>(items: readonly T[], figure: (item: T) => number): number {
  return items.reduce((total, item) => total + figure(item), 0);
}

/** Undefined where no item has the figure, since an agent that reports no cost is not free. */
export function sumKnown<T>(items: readonly T[], figure: (item: T) => number | undefined): number | undefined {
  return items.some((item) => figure(item) !== undefined) ? sum(items, (item) => figure(item) ?? 0) : undefined;
}

/** Open optional phases are never worked on, so they don't count. */
export function progressOf({ phases }: PlanReport): { done: number; total: number } {
  const counted = phases.filter(({ position, done, optional }) => position > 0 && (done || !optional));
  return { done: counted.filter(({ done }) => done).length, total: counted.length };
}

/** The parts add up to the iteration. Where the reviewer reads while checks run, that time is the checks'. */
export function splitOf({ ms, checksMs, times = {}, roles }: IterationReport): {
  agent: number;
  checks: number;
  other: number;
} {
  const checks = Math.min(ms, checksMs + sum(Object.values(times), (time) => time));
  const agent = Math.min(
    ms - checks,
    sum(roles, (role) => role.ms),
  );
  return { agent, checks, other: ms - checks - agent };
}

/** The time of the checks, and of each other kind of verification that took any. */
export function timesOf(iterations: readonly IterationReport[]): [kind: string, ms: number][] {
  const others = (['experiments', 'mutants', 'hooks'] as const).map((kind): [string, number] => [
    kind,
    sum(iterations, ({ times }) => times?.[kind] ?? 0),
  ]);
  return [['checks', sum(iterations, ({ checksMs }) => checksMs)], ...others.filter(([, ms]) => ms > 0)];
}

/** The longest iteration. One that waited out a rate limit counts without its wait, or it would flatten all the others. */
export function scaleOf(iterations: readonly IterationReport[]): number {
  return iterations.reduce((top, each) => {
    const { other } = splitOf(each);
    return Math.max(top, other > LONG_WAIT_MS ? each.ms - other : each.ms);
  }, 0);
}
