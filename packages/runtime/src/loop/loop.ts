import type { Stop } from '../events.js';
import { WorkWaits } from '../land/destination.js';
import { isFinished } from '../plan/order.js';
import { isClosed } from '../state/progress.js';
import { listSome } from '../text/words.js';
import { closePlan } from './close.js';
import type { Lane, Loop } from './context.js';
import { stopFor } from '../session/halt.js';
import { workThrough } from './schedule.js';
import { leave, liftPause } from './stop.js';
import { checkBaseline, verifyFinally } from './whole.js';

export interface LoopResult extends Stop {
  verified: boolean;
  attempts: string[];
}

/** Works through a plan until it is closed or something stops it. However it ends, every lane is left in order. */
export async function runLoop(loop: Loop): Promise<LoopResult> {
  const lanes: [Lane, ...Lane[]] = [await loop.openLane()];
  const bugs: unknown[] = [];
  const asStop = (error: unknown): Stop => {
    const stop = stopFor(error);
    if (!stop) bugs.push(error);
    return stop ?? { outcome: 'failed', message: 'Ralph has a bug.' };
  };

  // What fails while the run is being cancelled, such as a git command that got the signal too, is part of that.
  let stop = await drive(loop, lanes).catch((error: unknown) =>
    asStop(loop.signal.aborted ? loop.signal.reason : error),
  );
  for (const lane of lanes) {
    await leave(loop, lane, stop).catch((error: unknown) => {
      const fault = asStop(error);
      const kept = error instanceof WorkWaits ? '' : 'Nothing is lost: the next run finishes this stop.';
      stop = {
        ...fault,
        message: fault.message === stop.message ? fault.message : `${stop.message}\n${fault.message}`,
        remedy: `${fault.remedy ?? ''} ${kept}`.trim(),
      };
    });
  }
  if (bugs.length > 0) throw bugs[0];

  const verified = stop.outcome === 'done' && Boolean(loop.tally.lastChecks?.length);
  return { ...stop, verified, attempts: lanes.flatMap(({ site }) => site.parked) };
}

async function drive(loop: Loop, lanes: [Lane, ...Lane[]]): Promise<Stop> {
  const [lane] = lanes;
  await lane.lander.catchUp();
  const { plan, progress } = lane.site.store.state;
  liftPause(loop, lane);

  let stop: Stop | undefined;
  if (isClosed(progress, plan)) stop = await confirmClosed(loop, lane);
  else if (!isFinished(plan) && loop.mode === 'plan') stop = await checkBaseline(loop, lane);

  while (!stop) stop = (await workThrough(loop, lanes)) ?? (await closePlan(loop, lane));
  return stop;
}

/** A closed plan costs no agent call and no commit, unless it no longer verifies and `repair` is set. */
async function confirmClosed(loop: Loop, lane: Lane): Promise<Stop | undefined> {
  const { checks, refusals } = await verifyFinally(loop, lane);
  if (refusals.length === 0) {
    return {
      outcome: 'done',
      message: `The plan was closed already${checks.length > 0 ? ', and the checks pass' : '. No check ran'}.`,
    };
  }
  if (loop.settings.repair) return undefined;
  return {
    outcome: 'failed',
    message: `The plan is closed, but it no longer verifies: ${listSome(refusals.map(({ message }) => message.replace(/\.$/, '')))}.`,
    remedy: 'Mend that, or run again with --repair to have the agent do it.',
  };
}
