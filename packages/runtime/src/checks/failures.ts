import type { CheckResult } from '../events.js';
import type { VerifyRequest } from './verifier.js';

/** The failures of one verification. */
export class Failures {
  /** A check has failed, and nothing excuses it. */
  isCertain = false;
  /** Checks were left out because of that. */
  stoppedEarly = false;
  readonly #request: VerifyRequest;

  constructor(request: VerifyRequest) {
    this.#request = request;
  }

  /** Takes note of the failures among some results, and returns them all. */
  among(results: CheckResult[]): CheckResult[] {
    const { mayFail, signal, onFailure } = this.#request;
    for (const check of results.filter(({ name, status }) => status === 'failed' && !mayFail?.(name))) {
      this.isCertain = true;
      if (!signal.aborted) onFailure?.(check);
    }
    return results;
  }
}
