import { EXIT_CODES, system } from 'nx-ralph/internal';
import { run, type RunRequest, type RunResult } from 'nx-ralph/runtime';
import { warn } from './print.js';

/** npm and its like pass a Ctrl+C on to a program that already got it from the terminal. */
const ECHO_MS = 2000;

/** Runs a loop in this terminal, steered by its signals, and returns the exit code. */
export function runInForeground(
  request: RunRequest,
  start: (request: RunRequest) => Promise<RunResult> = run,
): Promise<number> {
  return withSignals(async (signals) => (await start({ ...request, ...signals, terminal: process })).exitCode);
}

/** Turns this terminal's signals into a cancel and a pause, which give the work time to end its processes. */
export async function withSignals<T>(
  work: (signals: { signal: AbortSignal; pauseSignal: AbortSignal }) => Promise<T>,
): Promise<T> {
  const cancel = new AbortController();
  const pause = new AbortController();
  let cancelledAt: number | undefined;

  const onInterrupt = (): void => {
    cancelledAt ??= Date.now();
    if (Date.now() - cancelledAt < ECHO_MS) return cancel.abort();
    warn('Stopped without saving. The next run recovers the work.');
    process.exit(EXIT_CODES.cancelled);
  };
  const listeners = Object.entries({
    SIGINT: onInterrupt,
    SIGTERM: () => cancel.abort(),
    SIGHUP: () => cancel.abort(),
    [system.pauseSignal]: () => pause.abort(),
  });

  for (const [signal, listener] of listeners) process.on(signal, listener);
  try {
    return await work({ signal: cancel.signal, pauseSignal: pause.signal });
  } finally {
    for (const [signal, listener] of listeners) process.off(signal, listener);
  }
}
