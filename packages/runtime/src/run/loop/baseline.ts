import type { CheckResult, Stop } from '../../events.js';
import { measureBase } from '../../judge/measure/measure.js';
import { UNCHECKED_REMEDY, uncheckedIn } from '../../judge/unchecked.js';
import { failuresOf, isBarring, isRed, runChecksOnBase } from '../../judge/verification.js';
import { clip, listSome, shellWord } from '../../text/words.js';
import type { Lane } from '../../trees/lane.js';
import { stopForDenial } from '../../checks/denied.js';
import { doubtAbout } from '../../checks/measure.js';
import { dependentsOf } from '../../checks/nx/graph.js';
import { NX_ITSELF } from '../../checks/verifier.js';
import { projectOfPhase, type Assignment } from '../../work/assignment.js';
import { newIteration, type Iteration } from '../../work/iteration.js';
import type { Neighbours } from './neighbours.js';
import { planAssignment } from '../../work/whole-plan.js';

/** Turns a lane to a phase's project, and learns how its checks and its measure stand before any work on it. */
export async function takeUp(lane: Lane, assignment: Assignment, neighbours: Neighbours): Promise<Stop | undefined> {
  const { project, measure } = assignment;
  lane.turnTo(project === undefined ? undefined : [project]);
  const stop = lane.baseline ? undefined : await neighbours.inTurn(() => checkBaseline(lane, assignment));
  if (stop || neighbours.isOver() || measure === undefined) return stop;

  const found = await measureBase(lane, measure);
  if ('value' in found) {
    if (found.missing) lane.session.warn(doubtAbout(assignment.name, found.missing));
    return undefined;
  }
  return {
    outcome: 'failed',
    message: `The measure of ${assignment.name} ${found.fault}:\n${measure}\n${clip(found.output, 2000)}`,
    remedy: 'Have it print one number, run from the workspace root. End a search with "| wc -l" or "| grep -c".',
  };
}

/** The closing answers for the project of every phase. A phase without one has the plan's, which may be all. */
export function turnToWholePlan(lane: Lane): void {
  const { job, copy } = lane;
  const done = copy.store.state.plan.phases.filter((phase) => phase.done);
  const named = done.map((phase) => projectOfPhase(lane, phase) ?? job.project?.name);
  const own = new Set([job.project?.name, ...named].filter((name) => name !== undefined));
  lane.turnTo(named.includes(undefined) || own.size === 0 ? undefined : [...own]);
}

/** The rest of a baseline, which runs in the check tree while the agent works. */
export interface Beside {
  /** Why the run must stop, if it must. No change is judged before this is known. */
  stop: Promise<Stop | undefined>;
  /** Ends it, where it is still running. */
  end(): Promise<void>;
}

export function checkDependents(lane: Lane, assignment: Assignment, neighbours: Neighbours): Beside {
  const unwanted = new AbortController();
  const check = async (): Promise<Stop | undefined> => {
    const signal = AbortSignal.any([lane.session.signal, unwanted.signal]);
    signal.throwIfAborted();
    const checks = await runChecksOnBase(lookAt(lane), { scope: 'baseline', part: 'dependents', files: [], signal });
    const news = checks.filter(({ name }) => !lane.base.failing?.names.includes(name));
    const stop = weighBaseline(lane, assignment, news, { isRest: true });
    lane.isBaselinePartial = stop !== undefined;
    return stop;
  };
  const stop = lane.isBaselinePartial ? neighbours.inTurn(check, 'dependents') : Promise.resolve(undefined);
  // A fault is thrown where `stop` is awaited.
  const settled = stop.catch(() => undefined);
  return {
    stop,
    async end() {
      unwanted.abort();
      await settled;
    },
  };
}

/** Checks the project as it stands, so that no agent is blamed for what was red before it. */
async function checkBaseline(lane: Lane, assignment: Assignment): Promise<Stop | undefined> {
  const { session, job } = lane;
  const { survey } = lane.base;
  const { ownChecks, graph, own } = survey;
  const project = assignment.project ?? job.project?.name;
  if (!job.settings.verify || !job.mode.checksProject) return undefined;
  if (ownChecks.length === 0 && assignment.measure === undefined) {
    session.warn(
      `${project ?? 'This project'} has no checks. The first claim must bring one, or name one with --verify-cmd.`,
    );
  }
  const { tests } = uncheckedIn(lane.cwd, survey);
  if (tests) session.warn(`${tests} ${UNCHECKED_REMEDY}`);

  const dependents = new Set(graph && own && dependentsOf(graph, own));
  lane.isBaselinePartial = lane.checksIn(survey).some((check) => dependents.has(check.project ?? ''));
  const part = lane.isBaselinePartial ? 'own' : undefined;
  return weighBaseline(lane, assignment, await runChecksOnBase(lookAt(lane), { scope: 'baseline', part, files: [] }));
}

function lookAt(lane: Lane): Iteration {
  return newIteration(lane, planAssignment(lane, 'Baseline'));
}

/** Takes note of what is red, and tells whether that stops the run. `isRest` adds to what the own project's checks showed. */
function weighBaseline(
  lane: Lane,
  assignment: Assignment,
  checks: readonly CheckResult[],
  { isRest = false } = {},
): Stop | undefined {
  const { session, job } = lane;
  const { ownChecks } = lane.base.survey;
  const project = assignment.project ?? job.project?.name;
  const before = isRest ? lane.base : undefined;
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
  if (later.length > 0)
    session.say('info', `Red, and left to a later phase: ${listSome(later.map(({ name }) => name))}.`);
  const red = found.filter((check) => !later.includes(check));

  // The own project's tasks include those that its checks depend on.
  const own = red.filter((check) => ownChecks.includes(check.name) || check.project === (project ?? check.project));
  const elsewhere = red.filter((check) => !own.includes(check));
  const failing = [...(before?.failing?.names ?? []), ...checks.filter(isRed).map(({ name }) => name)];
  lane.base = {
    ...lane.base,
    red: [...(before?.red ?? []), ...failuresOf(own)],
    failing: { ...before?.failing, names: failing },
  };
  if (own.length > 0) {
    session.warn(`Red before the first iteration: ${listSome(own.map(({ name }) => name))}. The agent will be told.`);
  }
  if (!elsewhere.some(({ status }) => status === 'failed')) {
    lane.baseline = [...(lane.baseline ?? []), ...found];
    return undefined;
  }

  const names = elsewhere.map(({ name }) => name);
  const setting = shellWord(`--known-failing=${[...job.settings.knownFailing, ...names].join(',')}`);
  const where = assignment.project ?? "the loop's own project";
  return {
    outcome: 'failed',
    message: `${listSome(names)} failed before any change, outside ${where}. That would block every phase.`,
    remedy: `Fix it first, or excuse it with ${setting}`,
  };
}
