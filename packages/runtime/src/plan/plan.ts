import type { Tier } from '../events.js';

/** A plan in any format. It is never changed in place: marking a phase gives a new one. */
export interface Plan {
  /** As messages should name it. */
  path: string;
  /** The file, exactly. */
  bytes: Buffer;
  title: string;
  /** The prose that says what the plan is for. Marks and phases are no part of it. */
  goal: string;
  /** In file order. Never empty. */
  phases: readonly Phase[];
  /** What the final review must confirm. */
  checklist: readonly string[];
}

export interface Phase {
  /** The file's own id, or `phase_N`. */
  id: string;
  /** The file's own id, or else the title: unique in the plan, one line, and the same after reordering. */
  key: string;
  /** From 1, in file order. */
  position: number;
  line: number;
  title: string;
  description: string;
  done: boolean;
  optional: boolean;
  criteria: readonly string[];
  steps: readonly { text: string; done: boolean; optional: boolean }[];
  /** Shell checks of this phase alone. */
  verify: readonly string[];
  /** Must exist when the phase is claimed. */
  files: readonly string[];
  /** The keys of the phases that must be done first. */
  dependsOn: readonly string[];
  tier?: Tier;
  allow: { checkChanges: boolean; failingChecks: boolean };
}

/** `doing` and `open` change a file only where it has a word for work in progress. */
export type Mark = 'done' | 'doing' | 'open';
