import type { Stop } from '../../events.js';
import { canRunBeside, isFinished, readyPhases, type Phase, type Plan } from '../../plan/plan.js';
import { reached, RUN_AGAIN } from '../../session/tally.js';
import { count } from '../../text/words.js';
import type { Lane } from '../../trees/lane.js';
import { leavePhase } from '../../trees/leave.js';
import { phaseAssignment, type Assignment } from '../../work/assignment.js';
import { overBudget } from '../../work/budget.js';
import { runsAlone } from '../../work/campaign.js';
import { Baseline, neighboursOf } from './baseline.js';
import { workTogether } from './batch.js';
import { describeLeftovers, liftPause, pausePlan } from './pause.js';
import { workOnPhase, type PhaseEnd } from './phase.js';

/** `number` counts a run's lanes from 1. */
export type OpenLane = (number: number) => Promise<Lane>;

/**
 * Works through the open phases, those that are independent side by side. Returns why the run
 * must stop, or undefined when none is left. Lanes that it opens are added to `lanes`.
 */
export async function workThrough(lanes: [Lane, ...Lane[]], open: OpenLane): Promise<Stop | undefined> {
  const { session, job } = lanes[0];
  const { settings } = job;
  const { tally } = session;
  const running = new Map<Lane, { phase: Phase; ended: Promise<void> }>();
  /** Finished or given up: another lane's copy of the plan may not know yet. */
  const settled = new Set<string>();
  const givenUp = new Map<string, string>();
  /** No codemod finishes these beside others. */
  const alone = new Set<string>();
  const faults: unknown[] = [];
  let stop: Stop | undefined;
  let plan = lanes[0].copy.store.state.plan;

  const isOver = (): boolean => stop !== undefined || faults.length > 0;
  const neighbours = neighboursOf(lanes[0], isOver);
  const hasRoom = (): boolean =>
    !isOver() &&
    running.size < settings.concurrency &&
    !reached(tally.phasesFinished + running.size, settings.maxPhases);
  const busy = (): Phase[] => [...running.values()].map(({ phase }) => phase);
  const next = (from: Plan): Phase | undefined => {
    const others = busy();
    if (others.some((other) => runsAlone(from, other))) return undefined;
    return readyPhases(from).find(
      (phase) => !settled.has(phase.key) && (others.length === 0 || canRunBeside(from, phase, others)),
    );
  };

  async function conclude(lane: Lane, phase: Phase, { stop: halt, givenUp: reason }: PhaseEnd): Promise<void> {
    settled.add(phase.key);
    alone.add(phase.key);
    stop ??= halt;
    if (reason === undefined) return;
    if (phase.project !== undefined)
      lane.copy.record({ kind: 'aside', key: phase.key, reason: session.redactor.text(reason) });
    if (!settings.keepGoing || !job.mode.canPause) {
      stop ??= pausePlan(lane, reason);
      return;
    }
    givenUp.set(phase.key, reason);
    session.warn(`Set aside ${reason}.`);
    await leavePhase(lane);
  }

  async function openLane(): Promise<Lane> {
    const lane = await open(lanes.length + 1);
    lanes.push(lane);
    lane.turnTo(lanes[0].base.survey.own);
    const { red, failing } = lanes[0].base;
    lane.base = { ...lane.base, red, failing: failing && { ...failing, stale: true } };
    lane.baseline = lanes[0].baseline;
    lane.isBaselinePartial = lanes[0].isBaselinePartial;
    liftPause(lane);
    return lane;
  }

  async function fillLanes(): Promise<void> {
    while (hasRoom()) {
      const idle = lanes.find((each) => !running.has(each));
      if (!idle && !next(plan)) return;
      const lane = idle ?? (await openLane());
      await lane.lander.catchUp();
      const halt = hasRoom() ? await workTogether(lane, busy(), alone) : undefined;
      stop ??= halt;
      ({ plan } = lane.copy.store.state);
      const phase = hasRoom() ? next(plan) : undefined;
      if (!phase) return;
      // Lanes that open later share the plan's baseline, so the first takes it before any other is opened.
      const first = assignmentOf(lane, phase);
      if (lanes.length === 1 && first.project === undefined)
        stop ??= overBudget(lane) ?? (await new Baseline(lane, neighbours).takeUp(first));
      if (isOver()) return;
      const ended = workOnPhase(lane, () => assignmentOf(lane, phase), neighbours)
        .then((ending) => conclude(lane, phase, ending))
        .catch((error: unknown) => void faults.push(error))
        .finally(() => running.delete(lane));
      running.set(lane, { phase, ended });
    }
  }

  // A lane may end while another is being filled, and free a phase that this round did not see.
  for (let seen = -1; running.size > 0 || seen !== settled.size;) {
    seen = settled.size;
    await fillLanes().catch((error: unknown) => void faults.push(error));
    if (running.size > 0 && seen === settled.size) await Promise.race([...running.values()].map(({ ended }) => ended));
  }

  const withLeftovers = (ending: Stop): Stop => {
    if (givenUp.size === 0) return ending;
    return { ...ending, message: `${ending.message}\n${describeLeftovers(lanes[0].copy.store.state, givenUp)}` };
  };
  if (faults.length > 0) throw faults[0];
  if (stop) return withLeftovers(stop);
  await lanes[0].lander.catchUp();
  if (isFinished(lanes[0].copy.store.state.plan)) return undefined;
  if (givenUp.size > 0) return withLeftovers(pausePlan(lanes[0], [...givenUp.values()].join('; ')));
  if (!reached(tally.phasesFinished, settings.maxPhases)) return workThrough(lanes, open);
  const message = `Finished ${count(tally.phasesFinished, 'phase')}, as asked.`;
  return { outcome: 'max-phases', message, remedy: RUN_AGAIN };
}

/** As the plan has it now: phases that were added above it have moved it. */
function assignmentOf(lane: Lane, phase: Phase): Assignment {
  return phaseAssignment(lane, lane.copy.store.state.plan.phases.find(({ key }) => key === phase.key) ?? phase);
}
