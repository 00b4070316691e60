import type { IterationRecord, Refusal, Role, Tier, Times } from '../events.js';
import type { Change, ChangedFile } from '../git/change.js';
import type { Proof } from '../proof.js';
import type { Session } from '../session/session.js';
import { provenMeasures } from '../record/measures.js';
import { Notes } from '../record/local/inbox.js';
import type { PhaseHistory } from '../record/progress.generated.js';
import { needsCheckTree, type Lane } from '../trees/lane.js';
import { dropCopies, moveIn } from '../trees/moved-plan.js';
import type { Job } from '../workspace/job.js';
import type { Assignment } from './assignment.js';
import { dropLeftovers } from './leftovers.js';
import { Runs } from './runs.js';

/** One pass over one assignment, as roles and gates see it. Its record is filled in as it goes. */
export interface Iteration {
  readonly session: Session;
  readonly job: Job;
  readonly lane: Lane;
  readonly assignment: Assignment;
  readonly record: IterationRecord;
  /** What the roles before the coder have told it. */
  readonly advice: { from: Role; text: string }[];
  /** What its roles were told of `ralph note`. Recording it stores them with the phase. */
  readonly userNotes: Notes;
  /** The unaccepted work that was in the tree when it began. */
  readonly inherited: readonly ChangedFile[];
  /** The checks of the loop's own project that were failing when it began. */
  readonly red: readonly Refusal[];
  /** What it hands on to the next iteration, where it could not judge the coder's claim. */
  readonly unjudged: Pick<PhaseHistory, 'claim'>;
  readonly runs: Runs;
  /** Answers `ralph check` during a call. */
  check?(): Promise<{ passed: boolean; text: string }>;
  /** Set once its migration or codemod has run. Empty where an earlier iteration ran it. */
  generatorOutput?: string;
  /** Its codemod has yet to be accepted anywhere, so the reviewer reads what that has done. */
  isFirstUse?: boolean;
  /** Set where the reviewer was asked to sign off the whole plan too: the tier of that reading. */
  signOff?: Tier;
  readonly testing: {
    /** Of the change with the tester's work, once it has had its turn. */
    digest?: string;
    /** The lines of the `<tests>` blocks that it has been given. */
    named?: string;
    /** For the reviewer, who may begin before the checks have passed. */
    proof?: Proof;
  };
}

export type TierChoice = Pick<IterationRecord, 'tier' | 'tierReason'>;

export const DEFAULT_TIER: TierChoice = { tier: 'standard', tierReason: 'the default' };

/** Without a `number`, it bears that of the last one: it is a look at the tree, which nothing records. */
export function newIteration(
  lane: Lane,
  assignment: Assignment,
  { number = lane.copy.store.state.progress.iteration, tier = DEFAULT_TIER } = {},
): Iteration {
  const { session, job } = lane;
  const record: IterationRecord = {
    iteration: number,
    startedAt: session.timestamp(),
    ms: 0,
    phase: assignment.ref,
    result: 'interrupted',
    ...tier,
    roles: [],
    checks: [],
    checksMs: 0,
    times: {},
    refusals: [],
    notes: [],
    lessons: [],
  };
  const found = {
    userNotes: new Notes(job.folder),
    inherited: lane.copy.attempt,
    red: lane.base.red,
    runs: new Runs(),
  };
  return { session, job, lane, assignment, record, advice: [], unjudged: {}, testing: {}, ...found };
}

/** Whether the roles that write get `ralph check`. */
export function offersCheck({ job }: Iteration): boolean {
  return job.settings.verify && needsCheckTree(job);
}

/** Whether the phase has a measure whose 0 would show that its work is done. */
export function hasProvenMeasure({ lane, assignment: { measure }, record }: Iteration): boolean {
  if (measure === undefined) return false;
  return Boolean(record.measure?.before) || provenMeasures(lane.copy.store.state).has(measure);
}

/** Whether a change is just the attempt that the iteration found in the tree. */
export function isAsInherited({ inherited }: Iteration, { files }: Change): boolean {
  const contentOf = (some: readonly ChangedFile[]): string =>
    some.map(({ path, after }) => `${path} ${after}`).join('\n');
  return contentOf(inherited) === contentOf(files);
}

export function addTime({ record }: Iteration, kind: keyof Times, ms: number): void {
  const times = (record.times ??= {});
  times[kind] = Math.round((times[kind] ?? 0) + ms);
}

/** Puts something in the log, and on the screen at once. */
export function note({ session, record }: Iteration, message: string | undefined): void {
  if (message === undefined || record.notes.includes(message)) return;
  record.notes.push(message);
  session.warn(message);
}

/** The change after anyone has had the tree: all since the base, with commits folded in and forbidden edits undone. */
export async function collectChange(iteration: Iteration): Promise<Change> {
  const { lane, assignment } = iteration;
  for (const message of await lane.keepHead()) note(iteration, message);
  const { change, notes } = await lane.copy.collect();
  const move = await moveIn(lane, change);
  if (move) await dropCopies(lane, change, move);
  const dropped = await dropLeftovers(lane.copy, change, assignment);
  // To move a project with its plan is no forbidden edit, although Ralph puts its files back for now.
  for (const message of [...(move ? [] : notes), ...dropped]) note(iteration, message);
  return move || dropped.length > 0 ? lane.copy.change() : change;
}
