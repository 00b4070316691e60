import type { CheckResult } from '../events.js';
import { NX_ITSELF, type VerifyRequest } from './verifier.js';

/** Runs a failed check again on the same tree. `mayCache` is false where a pass must not be remembered. */
export type Rerun = (check: CheckResult, mayCache: boolean) => Promise<CheckResult | undefined>;

/** Tools that give the same answer for the same files. */
const STEADY = /\b(\w*lint|tsc|type-?check|check-types|build|prettier|format|sync|ruff|flake8|mypy|vet|clippy)\b/;
const RUNS_TESTS = /test|spec|e2e/;
/** Even those can lose a race for a file, or run out of memory or network. */
const ACCIDENT = /\b(TS6305|EBUSY|EMFILE|ENOTEMPTY|ENOMEM|ECONN\w+|ETIMEDOUT|EAI_AGAIN|SIGKILL)\b|out of memory/;

export function mayBeFlaky({ name, project, output = '' }: CheckResult): boolean {
  const what = project === undefined ? name : name.slice(project.length + 1);
  return name !== NX_ITSELF && (RUNS_TESTS.test(what) || !STEADY.test(what) || ACCIDENT.test(output));
}

/** The failures of one verification: tells the flaky from the real, and knows when the verdict is certain. */
export class Failures {
  /** A check has failed for good, and nothing excuses it. */
  isCertain = false;
  /** Checks were left out because of that. */
  stoppedEarly = false;
  readonly #request: VerifyRequest;
  readonly #signal: AbortSignal;

  constructor(request: VerifyRequest, signal: AbortSignal) {
    this.#request = request;
    this.#signal = signal;
  }

  /** Returns what stands of each failed check. Once a refusal is certain, a rerun could only delay it. */
  async settle(failed: readonly CheckResult[], rerun: Rerun): Promise<CheckResult[]> {
    const { mayFail, stopsEarly, reruns } = this.#request;
    const isWorthRerun = (check: CheckResult): boolean => mayBeFlaky(check) && !reruns?.wasFailing(check);
    const settled = new Map<CheckResult, CheckResult>();
    const barring = failed.filter(({ name }) => !mayFail?.(name));
    for (const check of barring.toSorted((a, b) => Number(isWorthRerun(a)) - Number(isWorthRerun(b)))) {
      const isMoot = this.isCertain && stopsEarly;
      const result = isWorthRerun(check) && !isMoot ? await this.#rerun(check, rerun) : check;
      settled.set(check, result);
      if (result.status !== 'failed') continue;
      this.isCertain = true;
      if (!this.#request.signal.aborted) this.#request.onFailure?.(result);
    }
    return failed.map((check) => settled.get(check) ?? check);
  }

  async #rerun(check: CheckResult, rerun: Rerun): Promise<CheckResult> {
    const { reruns } = this.#request;
    const blocks = reruns?.mustBeSteady(check) ?? false;
    for (let left = reruns?.times ?? 0; left > 0 && !this.#signal.aborted; left--) {
      const again = await rerun(check, !blocks);
      if (again?.status === 'passed') return { ...(blocks ? check : again), ms: check.ms + again.ms, flaky: true };
    }
    return check;
  }
}
