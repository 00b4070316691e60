import type { Agent } from '../agents/agent.js';
import type { Emit, IterationRecord, Mode, Refusal, Role } from '../events.js';
import type { Change } from '../git/change.js';
import type { Constraints } from '../guard/constraints.js';
import type { IgnoreRules } from '../guard/ignores.js';
import type { Lander } from '../land/land.js';
import type { Site } from '../land/site.js';
import type { Settings } from '../options/options.generated.js';
import type { Redactor } from '../output/redact.js';
import type { Phase } from '../plan/plan.js';
import type { PlanFolder } from '../state/local/folders.js';
import type { Survey, Verifier } from '../verify/verifier.js';
import type { Clock } from '../session/clock.js';
import type { Tally } from '../session/tally.js';

/** All that is handed to the loop. */
export interface Loop {
  readonly runId: string;
  readonly mode: Mode;
  readonly settings: Readonly<Settings>;
  readonly project?: string;
  readonly roles: ReadonlySet<Role>;
  /** False runs the reviewer after the checks. */
  readonly reviewsInParallel: boolean;
  /** The `systemPrompt` and `promptStack` options, with their files read. */
  readonly systemPrompt?: string;
  readonly stack: readonly string[];
  /** The CI run, for failure.json. */
  readonly runUrl?: string;
  readonly agent: Agent;
  readonly clock: Clock;
  readonly emit: Emit;
  readonly redactor: Redactor;
  /** Aborts, with a `Halt`, on a cancel or at the run's timeout. */
  readonly signal: AbortSignal;
  readonly folder: PlanFolder;
  readonly tally: Tally;
  /** The time of the pause that the start found lifted. Any other is news from another machine. */
  readonly resumed?: string;
  /** Why the user wants the loop to pause, if they do. */
  pauseReason(): string | undefined;
  openLane(): Promise<Lane>;
  /** Writes the checkpoint, if one is wanted. */
  save(): void;
}

/** One working tree in which phases are worked on, one at a time. */
export interface Lane {
  /** The workspace root within the tree, and the way to it from the repository's root. */
  readonly cwd: string;
  readonly workspace: string;
  readonly site: Site;
  readonly lander: Lander;
  readonly verifier: Verifier;
  readonly constraints?: Constraints;
  /** The base at the start of the run. */
  readonly start?: string;
  /** What is known of the base. It is replaced whenever the base moves. */
  base: Base;
  /** The unaccepted work in the tree, as it was last seen. */
  attempt?: Change;
  /** Gives up the tree. Its work must have been parked. */
  close(): Promise<void>;
}

export interface Base {
  readonly survey: Survey;
  readonly ignores?: IgnoreRules;
  /** The checks of the loop's own project that fail. */
  readonly red: readonly Refusal[];
  /** Files that were committed without passing, which every verification must cover until one passes. */
  readonly suspect: readonly string[];
}

/** One pass over one phase. Its record is filled in as it goes. */
export interface Iteration {
  readonly loop: Loop;
  readonly lane: Lane;
  readonly phase: Phase;
  readonly record: IterationRecord;
}
