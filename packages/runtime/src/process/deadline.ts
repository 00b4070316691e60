import { clearInterval, setInterval } from 'node:timers';

export interface Timer {
  /** Counts from zero again. */
  restart(): void;
  stop(): void;
}

/**
 * Calls back once `ms` have passed while this process was running, or never for 0. An ordinary timer also
 * counts a laptop's sleep on some systems, and would end an agent that has had no time to work.
 * One that is in the `background` does not keep the process alive.
 */
export function startTimer(ms: number, onTime: () => void, { background = false } = {}): Timer {
  const step = Math.min(Math.max(ms / 20, 10), 1000);
  let [passed, last] = [0, performance.now()];
  const stop = (): void => clearInterval(ticks);
  const tick = (): void => {
    const now = performance.now();
    passed += Math.min(now - last, 4 * step);
    last = now;
    if (passed < ms) return;
    stop();
    onTime();
  };
  const ticks = ms > 0 ? setInterval(tick, step) : undefined;
  if (background) ticks?.unref();
  return { restart: () => void ([passed, last] = [0, performance.now()]), stop };
}

/**
 * Aborts with `signal`, or after `ms` unless that is 0. Inside `AbortSignal.any`,
 * Node 20 lets an `AbortSignal.timeout` be collected as garbage, and it never fires.
 */
export function withDeadline(signal: AbortSignal, ms: number): AbortSignal {
  if (ms === 0) return signal;
  const deadline = new AbortController();
  startTimer(ms, () => deadline.abort(), { background: true });
  return AbortSignal.any([signal, deadline.signal]);
}

/** For a step that even a stop needs. Its signal aborts after `ms`, or `graceMs` after the run has begun to stop. */
export async function withGrace<T>(
  stopping: AbortSignal,
  { ms, graceMs }: { ms: number; graceMs: number },
  step: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const limit = new AbortController();
  const timers: Timer[] = [];
  const endIn = (delay: number): void => void timers.push(startTimer(delay, () => limit.abort()));
  const hurry = (): void => endIn(graceMs);
  endIn(stopping.aborted ? graceMs : ms);
  stopping.addEventListener('abort', hurry);
  try {
    return await step(limit.signal);
  } finally {
    for (const timer of timers) timer.stop();
    stopping.removeEventListener('abort', hurry);
  }
}
