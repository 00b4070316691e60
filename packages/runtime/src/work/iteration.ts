import type { IterationRecord, Refusal, Stop, Tier, Times } from '../events.js';
import type { Change, ChangedFile } from '../git/change.js';
import type { Proof } from '../proof.js';
import { digest } from '../record/local/folders.js';
import { Notes } from '../record/local/inbox.js';
import { provenMeasures } from '../record/measures.js';
import type { PhaseHistory } from '../record/progress.generated.js';
import type { Session } from '../session/session.js';
import { needsCheckTree, type Lane } from '../trees/lane.js';
import { dropCopies, moveIn } from '../trees/moved-plan.js';
import type { Job } from '../workspace/job.js';
import { planAssignment, type Assignment } from './assignment.js';
import { dropLeftovers } from './leftovers.js';

/** One pass over one assignment, as roles and gates see it. Its record is filled in as it goes. */
export interface Iteration {
  readonly session: Session;
  readonly job: Job;
  readonly lane: Lane;
  readonly assignment: Assignment;
  readonly record: IterationRecord;
  /** What the oracle has told the coder. */
  advice?: string;
  /** What its roles were told of `ralph note`. Recording it stores them with the phase. */
  readonly userNotes: Notes;
  /** The unaccepted work that was in the tree when it began. */
  readonly inherited: readonly ChangedFile[];
  /** The checks of the loop's own project that were failing when it began. */
  readonly red: readonly Refusal[];
  /** What it hands on to the next iteration, where it could not judge the coder's claim. */
  unjudged?: PhaseHistory['claim'];
  readonly runs: Runs;
  /** The baseline of the dependents, which may still be running and stop the run. Nothing is judged before it ends. */
  dependents?: Promise<Stop | undefined>;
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
export function newIteration(lane: Lane, assignment: Assignment, number?: number, tier = DEFAULT_TIER): Iteration {
  const { session, job } = lane;
  const record: IterationRecord = {
    iteration: number ?? lane.copy.store.state.progress.iteration,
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
  const found = { userNotes: new Notes(job.folder), inherited: lane.copy.attempt, red: lane.base.red };
  return { session, job, lane, assignment, record, testing: {}, runs: new Runs(), ...found };
}

/** A look at the plan as a whole. */
export function lookAt(lane: Lane): Iteration {
  return newIteration(lane, planAssignment(lane, ''));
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
  return digestOf(inherited) === digestOf(files);
}

export function digestOf(files: readonly ChangedFile[]): string {
  return digest(JSON.stringify(files.map(({ path, after }) => [path, after])));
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

/** What `ralph check` has run during an iteration, so that neither the claim nor a second question runs it again. */
export class Runs {
  readonly #results: Map<string, unknown>;
  readonly #keeps: boolean;
  readonly #times = new Map<string, number>();
  readonly #own = new Map<new () => unknown, unknown>();

  /** Given the iteration's own, it is for one question, and adds to them. */
  constructor(shared?: Runs) {
    this.#results = shared ? shared.#results : new Map();
    this.#keeps = shared !== undefined;
  }

  /** The one object of a class, for a gate that builds on its earlier runs. A question shares none with the claim. */
  own<T>(Kind: new () => T): T {
    if (!this.#own.has(Kind)) this.#own.set(Kind, new Kind());
    return this.#own.get(Kind) as T;
  }

  /** `key` must name the tree. A judgement that runs a thing twice means to, so each time has a result of its own. */
  async once<T>(key: readonly unknown[], run: () => Promise<T>, isWhole?: (result: T) => boolean): Promise<T> {
    const name = JSON.stringify(key);
    const time = (this.#times.get(name) ?? 0) + 1;
    this.#times.set(name, time);
    if (this.#results.has(name + time)) return this.#results.get(name + time) as T;
    const result = await run();
    if (this.#keeps && (isWhole?.(result) ?? true)) this.#results.set(name + time, result);
    return result;
  }
}
