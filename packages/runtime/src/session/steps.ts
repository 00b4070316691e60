import type { Emit, Step } from '../events.js';

const EVERY_MS = 1000;

/** Runs work that may be slow. Of the steps that it tells, the latest is emitted once a second, so quick work says nothing. */
export async function withSteps<T>(
  emit: Emit,
  iteration: number,
  work: (tell: (step: Step) => void) => Promise<T>,
): Promise<T> {
  let latest: Step | undefined;
  let told: Step | undefined;
  const timer = setInterval(() => {
    if (latest !== told) emit({ type: 'progress', iteration, ...(told = latest) });
  }, EVERY_MS).unref();
  try {
    return await work((step) => (latest = step));
  } finally {
    clearInterval(timer);
    if (told) emit({ type: 'progress', iteration });
  }
}
