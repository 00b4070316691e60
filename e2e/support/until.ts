import { setTimeout as sleep } from 'node:timers/promises';

/** Waits for something that another process will bring about. The limit only keeps a broken test from hanging. */
export async function until(condition: () => unknown, limitMs = 120_000): Promise<void> {
  const began = Date.now();
  while (!(await condition())) {
    if (Date.now() - began > limitMs) throw new Error(`Never came true: ${String(condition)}`);
    await sleep(20);
  }
}
