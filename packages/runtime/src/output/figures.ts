import { totalTokens, type CheckResult, type Usage } from '../events.js';
import { count } from '../text/words.js';
import prettyMs from 'pretty-ms';

/** `950`, `12.3k`, `4.1M`. */
export function tokens(usage: Usage | undefined): string {
  if (!usage) return '';
  const n = totalTokens(usage);
  return n < 1000 ? String(n) : n < 999_950 ? `${(n / 1000).toFixed(1)}k` : `${(n / 1_000_000).toFixed(1)}M`;
}

export function dollars(usage: Usage | undefined): string {
  const cost = usage?.costUsd;
  return cost === undefined ? '' : `$${cost.toFixed(cost > 0 && cost < 0.01 ? 4 : 2)}`;
}

/** Tokens and dollars, as far as the agent reports them. */
export function spending(usage: Usage | undefined): string {
  return usage ? dotted(`${tokens(usage)} tokens`, dollars(usage)) : '';
}

export type Tally = Record<CheckResult['status'], number>;

export function tally(
  checks: readonly CheckResult[],
  into: Tally = { passed: 0, cached: 0, failed: 0, skipped: 0 },
): Tally {
  return checks.reduce((sum, { status }) => ({ ...sum, [status]: sum[status] + 1 }), into);
}

/** `3 checks run (1 failed), 5 cached`. */
export function checksRun({ passed, cached, failed, skipped }: Tally): string {
  if (passed + cached + failed + skipped === 0) return 'no checks';
  const run = `${count(passed + failed, 'check')} run${failed > 0 ? ` (${failed} failed)` : ''}`;
  return `${run}, ${cached} cached${skipped > 0 ? `, ${skipped} skipped` : ''}`;
}

/** Joins the parts that are there. */
export function dotted(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

/** `0.4s`, `12s`, `3m 5s`, `1h 20m`. */
export function duration(ms: number): string {
  return ms < 9950 ? `${(ms / 1000).toFixed(1)}s` : seconds(Math.round(ms / 1000));
}

export function seconds(whole: number): string {
  return whole < 1 ? '0s' : prettyMs(whole * 1000, { unitCount: 2 });
}
