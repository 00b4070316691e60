import type { NamedCheck } from '../../../checks/verifier.js';
import type { Step } from '../../../events.js';
import type { Experiments, Result } from '../experiments.js';
import type { Candidate } from './choose.js';

/** One that does not load or compile has met no test, and is `void`. */
export type Fate = 'killed' | 'survived' | 'void';

/** What mutants are tried with. */
export interface Bench {
  experiments: Experiments;
  checks: readonly NamedCheck[];
  /** The changed files, where only a test that imports one can be affected. */
  related?: string[];
  fates: Map<Candidate, Fate>;
  timeLeft(): number;
  tell(step: Step): void;
}

/** A mutant with the tests that reach it. Without `files`, it is not known which of a check's tests do. */
export interface Job {
  id: string;
  checks: NamedCheck[];
  files?: string[];
}

/** A mutant has hung once it takes this long, where `control` is the run without one. */
export function patienceAfter(control: Result): number {
  return control.ms * 3 + 2000;
}
