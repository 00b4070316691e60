import prettyMs from 'pretty-ms';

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
  const after = (ms: number, reason: string): NodeJS.Timeout | undefined =>
    ms > 0 ? setTimeout(() => controller.abort(reason), ms) : undefined;
  const startIdle = (): NodeJS.Timeout | undefined =>
    after(idleTimeout, `it printed nothing for ${prettyMs(idleTimeout)} (--idle-timeout)`);
  const whole = after(iterationTimeout, `it ran for ${prettyMs(iterationTimeout)} (--iteration-timeout)`);
  let idle = startIdle();
  return {
    signal: controller.signal,
    feed() {
      clearTimeout(idle);
      idle = startIdle();
    },
    stop() {
      clearTimeout(whole);
      clearTimeout(idle);
    },
  };
}
