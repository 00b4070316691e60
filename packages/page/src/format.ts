import { dotted, duration, sum, totalOf, type IterationReport, type Spend } from './data.js';

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const WHOLE = new Intl.NumberFormat('en');
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

const LONG_WAIT_MS = 300_000;

export function count(n: number, noun: string): string {
  return `${whole(n)} ${noun}${n === 1 ? '' : 's'}`;
}

export function whole(n: number): string {
  return WHOLE.format(n);
}

export function tokens(n: number | undefined): string {
  return n === undefined ? '' : COMPACT.format(n).replace('K', 'k');
}

export function dollars(cost: number | undefined): string {
  if (cost === undefined) return '';
  const digits = cost > 0 && cost < 0.01 ? 4 : 2;
  return `$${cost.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

/** Time, tokens and dollars, as far as they are known. */
export function spent({ ms, tokens: used, costUsd }: Spend): string {
  return dotted(duration(ms), used !== undefined && `${tokens(used)} tokens`, dollars(costUsd));
}

/** In the reader's own time zone. */
export function moment(iso: string): string {
  const time = Date.parse(iso);
  return Number.isNaN(time) ? iso : MOMENT.format(time);
}

export function percent(part: number, total: number): string {
  return `${total > 0 ? ((100 * part) / total).toFixed(2) : 0}%`;
}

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
