import { asRalphError, UsageError } from '../errors.js';
import type { Stop } from '../events.js';

/** Ends the run from within an iteration. It is also the reason of the run's abort signal. */
export class Halt extends Error {
  readonly stop: Stop;

  constructor(stop: Stop) {
    super(stop.message);
    this.stop = stop;
  }
}

/** What an error means for the run. A bug in Ralph means nothing, and is for the caller to throw. */
export function stopFor(error: unknown): Stop | undefined {
  if (error instanceof Halt) return error.stop;
  const fault = asRalphError(error);
  return (
    fault && {
      outcome: fault instanceof UsageError ? 'invalid' : 'failed',
      message: fault.message,
      remedy: fault.remedy,
    }
  );
}
