import type { Refusal } from '../events.js';
import type { Change } from '../git/change.js';

/** What one gate found. */
export interface Evidence {
  gate: string;
  /** The tree that it saw. */
  tree: string;
  refusals: Refusal[];
  /** The gate could not do its work, as when the reviewer cannot be reached. */
  undecided?: boolean;
}

/** What the gates found of a change. */
export interface Verdict {
  change: Change;
  /** The names of the gates that must accept it. After a refusal, the later ones have no evidence. */
  gates: readonly string[];
  evidence: readonly Evidence[];
}

export function refusalsIn({ evidence }: Pick<Verdict, 'evidence'>): Refusal[] {
  return evidence.flatMap(({ refusals }) => refusals);
}

/** Whether every gate has accepted this very tree. Nothing lands otherwise, so a verdict cannot outlive what it judged. */
export function accepts({ gates, evidence }: Verdict, tree: string): boolean {
  const passed = evidence.filter((each) => each.tree === tree && each.refusals.length === 0 && !each.undecided);
  return gates.every((name) => passed.some(({ gate }) => gate === name));
}

export function isAccepted(verdict: Verdict): boolean {
  return accepts(verdict, verdict.change.tree);
}
