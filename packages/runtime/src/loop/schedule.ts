import type { Stop } from '../events.js';
import { canRunBeside, isFinished, readyPhases } from '../plan/order.js';
import type { Phase, Plan } from '../plan/plan.js';
import { count } from '../text/words.js';
import type { Lane, Loop } from './context.js';
import { workOn, type PhaseEnd } from './phase.js';
import { liftPause, pausePlan, setAside } from './stop.js';
import { reached } from './stop-rules.js';

/**
 * Works through the open phases, those that are independent side by side. Returns why the run
 * must stop, or undefined when none is left. Lanes that it opens are added to `lanes`.
 */
export async function workThrough(loop: Loop, lanes: [Lane, ...Lane[]]): Promise<Stop | undefined> {
  const { settings, tally } = loop;
  const running = new Map<Lane, { phase: Phase; ended: Promise<void> }>();
  /** Finished or given up: another lane's copy of the plan may not know yet. */
  const settled = new Set<string>();
  const givenUp: string[] = [];
  const faults: unknown[] = [];
  let stop: Stop | undefined;
  let plan = lanes[0].site.store.state.plan;

  const isOver = (): boolean => stop !== undefined || faults.length > 0;
  const hasRoom = (): boolean =>
    !isOver() &&
    running.size < settings.concurrency &&
    !reached(tally.phasesFinished + running.size, settings.maxPhases);
  const next = (from: Plan): Phase | undefined => {
    const others = [...running.values()].map(({ phase }) => phase);
    return readyPhases(from).find(
      (phase) => !settled.has(phase.key) && (others.length === 0 || canRunBeside(from, phase, others)),
    );
  };

  async function conclude(lane: Lane, phase: Phase, ending: PhaseEnd): Promise<void> {
    settled.add(phase.key);
    if (ending.end === 'stopped') stop ??= ending.stop;
    if (ending.end !== 'given up') return;
    if (!settings.keepGoing || loop.mode === 'prompt') {
      stop ??= pausePlan(loop, lane, ending.reason);
      return;
    }
    givenUp.push(ending.reason);
    loop.emit({ type: 'notice', level: 'warn', message: `Set aside ${ending.reason}.` });
    await setAside(lane);
  }

  async function openLane(): Promise<Lane> {
    const lane = await loop.openLane();
    lanes.push(lane);
    lane.base = { ...lane.base, red: lanes[0].base.red };
    liftPause(loop, lane);
    return lane;
  }

  async function fillLanes(): Promise<void> {
    while (hasRoom()) {
      const idle = lanes.find((each) => !running.has(each));
      if (!idle && !next(plan)) return;
      const taken = idle ?? (await openLane());
      await taken.lander.catchUp();
      ({ plan } = taken.site.store.state);
      const phase = hasRoom() ? next(plan) : undefined;
      if (!phase) return;
      const ended = workOn(loop, taken, phase, isOver)
        .then((ending) => conclude(taken, phase, ending))
        .catch((error: unknown) => void faults.push(error))
        .finally(() => running.delete(taken));
      running.set(taken, { phase, ended });
    }
  }

  // A lane may end while another is being filled, and free a phase that this round did not see.
  for (let seen = -1; running.size > 0 || seen !== settled.size;) {
    seen = settled.size;
    await fillLanes().catch((error: unknown) => void faults.push(error));
    if (running.size > 0 && seen === settled.size) await Promise.race([...running.values()].map(({ ended }) => ended));
  }

  if (faults.length > 0) throw faults[0];
  if (stop) return stop;
  await lanes[0].lander.catchUp();
  if (isFinished(lanes[0].site.store.state.plan)) return undefined;
  if (givenUp.length > 0) return pausePlan(loop, lanes[0], givenUp.join('; '));
  if (!reached(tally.phasesFinished, settings.maxPhases)) return workThrough(loop, lanes);
  return {
    outcome: 'max-phases',
    message: `Finished ${count(tally.phasesFinished, 'phase')}, as asked.`,
    remedy: 'Run again to go on.',
  };
}
