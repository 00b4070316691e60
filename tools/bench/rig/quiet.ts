import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from './figures.js';

const WINDOW_MS = 200;
const MOST_WINDOWS = 25;
const IDLE_SHARE = 0.85;

/** Waits until the cores idle, or five seconds. After a write, an Nx daemon rebuilds its graph in the background. */
export async function untilQuiet(): Promise<void> {
  for (let window = 0; window < MOST_WINDOWS; window++) {
    const before = coreTimes();
    await sleep(WINDOW_MS);
    const after = coreTimes();
    if (after.idle - before.idle >= IDLE_SHARE * (after.all - before.all)) return;
  }
}

function coreTimes(): { idle: number; all: number } {
  const times = cpus().map((core) => core.times);
  return { idle: sum(times.map(({ idle }) => idle)), all: sum(times.flatMap((each) => Object.values(each))) };
}
