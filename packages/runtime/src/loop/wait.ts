import type { Loop } from './context.js';

/** Waits on the loop's clock. A cancel or the run's timeout ends the wait, and the run. */
export async function wait(
  loop: Loop,
  ms: number,
  why?: { reason: 'rate-limit' | 'back-off'; message: string },
): Promise<void> {
  if (ms === 0) return;
  if (why) loop.emit({ type: 'wait', ...why, until: new Date(loop.clock.now() + ms).toISOString() });
  await loop.clock.sleep(ms, loop.signal).catch(() => undefined);
  loop.signal.throwIfAborted();
}
