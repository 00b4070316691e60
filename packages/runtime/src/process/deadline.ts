import { setTimeout } from 'node:timers';

/**
 * Aborts with `signal`, or after `ms` unless that is 0. Inside `AbortSignal.any`,
 * Node 20 lets an `AbortSignal.timeout` be collected as garbage, and it never fires.
 */
export function withDeadline(signal: AbortSignal, ms: number): AbortSignal {
  if (ms === 0) return signal;
  const deadline = new AbortController();
  setTimeout(() => deadline.abort(), Math.min(ms, 2 ** 31 - 1)).unref();
  return AbortSignal.any([signal, deadline.signal]);
}
