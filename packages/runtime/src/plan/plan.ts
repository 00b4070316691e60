import type { Tier } from '../events.js';
import type { Decoded } from '../text/encoding.js';

/** A plan in any format. It is never changed in place: marking a phase gives a new one. */
export interface Plan {
  /** As messages should name it. */
  path: string;
  /** The file, exactly. */
  bytes: Buffer;
  title: string;
  /** The prose that holds for every phase. Marks and phases are not part of it, and it is of bounded size. */
  goal: string;
  /** In file order. Never empty. */
  phases: readonly Phase[];
  /** What the final review must confirm. */
  checklist: readonly string[];
  /** What looks like work and was not read as such, each as `path:line: what`. */
  warnings: readonly string[];
  /** What it takes to edit the file. */
  source: Source;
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
  /** Open, and never worked on. Unless it was cancelled, a phase that a required one depends on is not optional. */
  optional: boolean;
  /** The file says that work on it has begun. */
  doing?: boolean;
  /** Lowest first. */
  priority?: number;
  /** Tagged `[P]`. */
  parallel?: boolean;
  /** The file says what it depends on, be that nothing. */
  statesDependencies?: boolean;
  criteria: readonly string[];
  steps: readonly { text: string; done: boolean; optional: boolean }[];
  /** Its lines as written, where text, criteria and steps take turns. A number stands for that step. */
  flow?: readonly (string | number)[];
  /** The prose of the sections that it stands under, or that bear its name. It is of bounded size. */
  section?: string;
  /** Shell checks of this phase alone. */
  verify: readonly string[];
  /** Must exist when the phase is claimed. */
  files: readonly string[];
  /** The keys of the phases that must be done first. */
  dependsOn: readonly string[];
  tier?: Tier;
  /** What `project:` names. Only the workspace knows whether that is a project, so the bullet is a criterion too. */
  project?: string;
  /** A command that prints a number, which must reach 0. */
  measure?: string;
  /** An Nx migration, as `package:name`, whose generator Ralph runs before any agent. */
  migration?: string;
  /** A command that Ralph runs before any agent. */
  codemod?: string;
  allow: { checkChanges: boolean; failingChecks: boolean; noProof?: boolean };
}

/** `doing` and `open` change a file only where it has a word for work in progress. */
export type Mark = 'done' | 'doing' | 'open';

/** The edits that give something each mark. Without `doing`, the file has no word for that. */
export type Marks = { done: readonly Edit[]; open: readonly Edit[]; doing?: readonly Edit[] };

/** The file as it was parsed, and the marks made since. Offsets into it stay true however often the plan is marked. */
export interface Source extends Decoded {
  /** What the phases are written in. */
  format: 'markdown' | 'json' | 'yaml';
  /** The tag of a Task Master file that was asked for. */
  tag?: string;
  /** All text that is neither a phase nor the checklist. */
  prose: readonly string[];
  phases: readonly Phase[];
  spans: readonly PhaseSpan[];
  summaries: readonly Summary[];
  /** By index in `phases`. */
  marks: ReadonlyMap<number, Mark>;
}

/** A box that is no phase, and is ticked when some phases are. */
export interface Summary {
  line: number;
  /** By index in `phases`. */
  members: readonly number[];
  done: boolean;
  marks: Marks;
}

/** Where a phase stands in the text, and how to change it there. */
export interface PhaseSpan {
  start: number;
  end: number;
  marks: Marks;
  /** The edits that take out the directives that run a command or lift a limit. */
  disarm?: readonly Edit[];
  /** Whether it is optional while it is open. */
  optional?: boolean;
}

/** Replaces a stretch of a text. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** The phases that can be worked on now, best first. Empty only when the plan is finished. */
export function readyPhases(plan: Plan): Phase[] {
  // What an open phase depends on is optional only if it was cancelled.
  const settled = new Set(plan.phases.filter((phase) => !isOpen(phase)).map((phase) => phase.key));
  const rank = (phase: Phase): number => phase.priority ?? Number.MAX_SAFE_INTEGER;
  return plan.phases
    .filter((phase) => isOpen(phase) && phase.dependsOn.every((key) => settled.has(key)))
    .sort((a, b) => Number(b.doing ?? false) - Number(a.doing ?? false) || rank(a) - rank(b));
}

export function isFinished(plan: Plan): boolean {
  return !plan.phases.some(isOpen);
}

/** Whether the plan declares a phase independent of all that are running. Silence means one after another. */
export function canRunBeside(plan: Plan, phase: Phase, running: readonly Phase[]): boolean {
  const firstSerial = plan.phases.find((other) => isOpen(other) && !other.parallel)?.position ?? Infinity;
  const overtakes = (later: Phase): boolean =>
    later.parallel ? later.position < firstSerial : later.statesDependencies === true;
  return running.every((other) => {
    if (other.key === phase.key || phase.dependsOn.includes(other.key) || other.dependsOn.includes(phase.key)) {
      return false;
    }
    return overtakes(phase.position > other.position ? phase : other);
  });
}

/** Whether Ralph still has to work on it. */
export function isOpen(phase: Partial<Pick<Phase, 'done' | 'optional'>>): boolean {
  return !phase.done && !phase.optional;
}
