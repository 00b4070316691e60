import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import { stopForDenial } from '../../checks/shell.js';
import { doubtAbout } from '../../checks/measure.js';
import { dependentsOf } from '../../checks/nx/graph.js';
import { tasksAtOnce } from '../../checks/nx/workspace.js';
import { NX_ITSELF } from '../../checks/verifier.js';
import type { BaselinePart, CheckResult, Stop } from '../../events.js';
import { measureBase } from '../../judge/measure/measure.js';
import { UNCHECKED_REMEDY, uncheckedIn } from '../../judge/unchecked.js';
import { failuresOf, isBarring, isRed, runChecksOnBase } from '../../judge/verification.js';
import { clip, listSome, shellWord } from '../../text/words.js';
import type { BaseFacts, Lane } from '../../trees/lane.js';
import { projectOfPhase, type Assignment } from '../../work/assignment.js';
import { lookAt } from '../../work/iteration.js';

/** What a lane shares with those that work beside it. */
export interface Neighbours {
  /** Whether a lane has stopped the run. */
  isOver(): boolean;
  /** Runs a baseline once there are cores for it, unless the run is over by then. No own project waits for dependents. */
  inTurn<T>(baseline: () => Promise<T>, part?: BaselinePart): Promise<T | undefined>;
}

/**
 * Baselines that share the cores all end late, and so do the verifications that follow them. Taken in turn, they
 * let the first agents start early, find common dependents in the cache, and keep the lanes out of step.
 */
export function neighboursOf({ cwd, session }: Lane, isOver: () => boolean): Neighbours {
  const atOnce = Math.max(1, Math.floor(availableParallelism() / tasksAtOnce(cwd, session.env)));
  const queues = { own: pLimit(atOnce), dependents: pLimit(atOnce) };
  return { isOver, inTurn: (baseline, part = 'own') => queues[part](() => (isOver() ? undefined : baseline())) };
}

/** The closing answers for the project of every phase. A phase without one has the plan's, which may be all. */
export function turnToWholePlan(lane: Lane): void {
  const { job, copy } = lane;
  const done = copy.store.state.plan.phases.filter((phase) => phase.done);
  const named = done.map((phase) => projectOfPhase(lane, phase) ?? job.project?.name);
  const own = new Set([job.project?.name, ...named].filter((name) => name !== undefined));
  lane.turnTo(named.includes(undefined) || own.size === 0 ? undefined : [...own]);
}

/** How the checks stand before any work on a phase, so that no agent is blamed for what was red before it. */
export class Baseline {
  readonly neighbours: Neighbours;
  readonly #lane: Lane;
  readonly #unwanted = new AbortController();
  #dependents?: Promise<Stop | undefined>;

  constructor(lane: Lane, neighbours: Neighbours) {
    this.#lane = lane;
    this.neighbours = neighbours;
  }

  /** Turns the lane to the phase's project, and checks and measures that. Returns why there can be no work on it. */
  async takeUp(assignment: Assignment): Promise<Stop | undefined> {
    const lane = this.#lane;
    const { project, measure, name } = assignment;
    lane.turnTo(project === undefined ? undefined : [project]);
    const stop = lane.baseline ? undefined : await this.neighbours.inTurn(() => checkBaseline(lane, assignment));
    if (stop || this.neighbours.isOver() || measure === undefined) return stop;

    const found = await measureBase(lane, measure);
    if ('value' in found) {
      if (found.missing) lane.session.warn(doubtAbout(name, found.missing));
      return undefined;
    }
    const message = `The measure of ${name} ${found.fault}:\n${measure}\n${clip(found.output, 2000)}`;
    const remedy = 'Have it print one number, run from the workspace root. End a search with "| wc -l" or "| grep -c".';
    return { outcome: 'failed', message, remedy };
  }

  /** The rest, which runs once, in the check tree while the agent works. Returns why the run must stop, if it must. */
  ofDependents(assignment: Assignment): Promise<Stop | undefined> | undefined {
    const lane = this.#lane;
    const check = async (): Promise<Stop | undefined> => {
      const signal = AbortSignal.any([lane.session.signal, this.#unwanted.signal]);
      signal.throwIfAborted();
      const checks = await runChecksOnBase(lookAt(lane), { scope: 'baseline', part: 'dependents', files: [], signal });
      const news = checks.filter(({ name }) => !lane.base.failing?.names.includes(name));
      const stop = weigh(lane, assignment, news, lane.base);
      lane.isBaselinePartial = stop !== undefined;
      return stop;
    };
    if (lane.isBaselinePartial) this.#dependents ??= this.neighbours.inTurn(check, 'dependents');
    // A fault is thrown where an iteration waits for it.
    this.#dependents?.catch(() => undefined);
    return this.#dependents;
  }

  async end(): Promise<void> {
    this.#unwanted.abort();
    await this.#dependents?.catch(() => undefined);
  }
}

async function checkBaseline(lane: Lane, assignment: Assignment): Promise<Stop | undefined> {
  const { session, job } = lane;
  const { survey } = lane.base;
  const { ownChecks, graph, own } = survey;
  const project = assignment.project ?? job.project?.name;
  if (!job.settings.verify || !job.mode.checksProject) return undefined;
  const advice = 'The first claim must bring one, or name one with --verify-cmd.';
  if (ownChecks.length === 0 && assignment.measure === undefined)
    session.warn(`${project ?? 'This project'} has no checks. ${advice}`);
  const { tests } = uncheckedIn(lane.cwd, survey);
  if (tests) session.warn(`${tests} ${UNCHECKED_REMEDY}`);

  const dependents = new Set(graph && own && dependentsOf(graph, own));
  lane.isBaselinePartial = lane.checksIn(survey).some((check) => dependents.has(check.project ?? ''));
  const part = lane.isBaselinePartial ? 'own' : undefined;
  return weigh(lane, assignment, await runChecksOnBase(lookAt(lane), { scope: 'baseline', part, files: [] }));
}

/** Takes note of what is red, and tells whether that stops the run. `before` is what the own project's checks showed. */
function weigh(lane: Lane, assignment: Assignment, checks: CheckResult[], before?: BaseFacts): Stop | undefined {
  const { session, job } = lane;
  const { ownChecks } = lane.base.survey;
  const project = assignment.project ?? job.project?.name;
  const namesOf = (some: CheckResult[]): string[] => some.map(({ name }) => name);
  const found = checks.filter(isBarring);
  if (found.some(({ name }) => name === NX_ITSELF)) {
    const remedy =
      'Fix what Nx reports. If it ran out of time, have a target that watches run once, or raise --verify-timeout.';
    return { outcome: 'failed', message: 'Nx could not run the checks, even before any change.', remedy };
  }
  const endless = found.find(({ timedOut }) => timedOut);
  if (endless) {
    const remedy = 'If it watches for changes, have it run once. If it is only slow, raise --verify-timeout.';
    return { outcome: 'failed', message: `${endless.name} timed out, even before any change.`, remedy };
  }
  const denied = stopForDenial(found);
  if (denied) return denied;
  const later = found.filter(assignment.leavesToLater);
  if (later.length > 0) session.say('info', `Red, and left to a later phase: ${listSome(namesOf(later))}.`);
  const red = found.filter((check) => !later.includes(check));

  // The own project's tasks include those that its checks depend on.
  const own = red.filter((check) => ownChecks.includes(check.name) || check.project === (project ?? check.project));
  const elsewhere = red.filter((check) => !own.includes(check));
  const failing = { ...before?.failing, names: [...(before?.failing?.names ?? []), ...namesOf(checks.filter(isRed))] };
  lane.base = { ...lane.base, red: [...(before?.red ?? []), ...failuresOf(own)], failing };
  if (own.length > 0)
    session.warn(`Red before the first iteration: ${listSome(namesOf(own))}. The agent will be told.`);
  if (!elsewhere.some(({ status }) => status === 'failed')) {
    lane.baseline = [...(lane.baseline ?? []), ...found];
    return undefined;
  }

  const names = namesOf(elsewhere);
  const setting = shellWord(`--known-failing=${[...job.settings.knownFailing, ...names].join(',')}`);
  const where = assignment.project ?? "the loop's own project";
  const message = `${listSome(names)} failed before any change, outside ${where}. That would block every phase.`;
  return { outcome: 'failed', message, remedy: `Fix it first, or excuse it with ${setting}` };
}
