import { sum, totalOf, type IterationReport } from './data.js';
import { duration } from './format.js';

const LONG_WAIT_MS = 300_000;

/** The parts add up to the iteration. Where the reviewer reads while checks run, that time is the checks'. */
export function splitOf(iteration: IterationReport): Record<'agent' | 'checks' | 'other', number> {
  const { ms, checksMs, times = {}, roles } = iteration;
  const checks = Math.min(ms, checksMs + sum(Object.values(times), Number));
  const agent = Math.min(ms - checks, totalOf(roles).ms);
  return { agent, checks, other: ms - checks - agent };
}

/** The time of the checks, and of each other kind of verification that took any. */
export function timesOf(iterations: readonly IterationReport[]): string[] {
  const others = (['experiments', 'mutants', 'hooks'] as const).flatMap((kind) => {
    const ms = sum(iterations, ({ times }) => times?.[kind] ?? 0);
    return ms > 0 ? `${kind} ${duration(ms)}` : [];
  });
  return [`checks ${duration(sum(iterations, ({ checksMs }) => checksMs))}`, ...others];
}

/** The longest iteration. One that waited out a rate limit counts without its wait, or it would flatten all the others. */
export function scaleOf(iterations: readonly IterationReport[]): number {
  return iterations.reduce((top, each) => {
    const { other } = splitOf(each);
    return Math.max(top, other > LONG_WAIT_MS ? each.ms - other : each.ms);
  }, 0);
}
