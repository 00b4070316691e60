import prettyMs from 'pretty-ms';
import { startTimer, type Timer } from '../process/deadline.js';

export interface Watchdog {
  signal: AbortSignal;
  feed(): void;
  stop(): void;
}

/** Aborts, with the reason in words, when a call has run or been silent for too long. */
export function startWatchdog({
  iterationTimeout,
  idleTimeout,
}: {
  iterationTimeout: number;
  idleTimeout: number;
}): Watchdog {
  const controller = new AbortController();
  const after = (ms: number, reason: string): Timer => startTimer(ms, () => controller.abort(reason));
  const whole = after(iterationTimeout, `it ran for ${prettyMs(iterationTimeout)} (--iteration-timeout)`);
  const idle = after(idleTimeout, `it printed nothing for ${prettyMs(idleTimeout)} (--idle-timeout)`);
  return {
    signal: controller.signal,
    feed: idle.restart,
    stop() {
      whole.stop();
      idle.stop();
    },
  };
}
