import type { Stop } from '../../events.js';
import { WorkWaits } from '../../deliver/destination.js';
import { countGrades, type GradeCounts } from '../../proof.js';
import { stopFor } from '../../session/halt.js';
import { isClosed } from '../../record/progress.js';
import type { Lane } from '../../trees/lane.js';
import { leave } from '../../trees/leave.js';
import type { Branches } from '../pull-request/branch.js';
import { turnToWholePlan } from './baseline.js';
import { saveCheckpoint } from './checkpoint.js';
import { closePlan, confirmClosed, type Closed } from './close.js';
import { mergeBase } from './merge.js';
import { liftPause } from './pause.js';
import { workThrough } from './schedule.js';

export interface LoopResult extends Closed {
  attempts: string[];
  proof?: GradeCounts;
}

/** Works through a plan until it is closed or something stops it. However it ends, every lane is left in order. */
export async function runLoop(open: () => Promise<Lane>, branches?: Branches): Promise<LoopResult> {
  const lanes: [Lane, ...Lane[]] = [await open()];
  const [first] = lanes;
  const bugs: unknown[] = [];
  const orBug = (stop: Stop | undefined, error: unknown): Stop => {
    if (!stop) bugs.push(error);
    return stop ?? { outcome: 'failed', message: 'Ralph has a bug.' };
  };

  let stop: Closed = await drive(lanes, open, branches).catch((error: unknown) =>
    orBug(first.session.stopFor(error), error),
  );
  for (const lane of lanes) {
    await leave(lane, stop, { isLast: lane === lanes.at(-1) }).catch((error: unknown) => {
      const fault = orBug(stopFor(error), error);
      const kept = error instanceof WorkWaits ? '' : 'Nothing is lost: the next run finishes this stop.';
      stop = {
        ...fault,
        message: fault.message === stop.message ? fault.message : `${stop.message}\n${fault.message}`,
        remedy: `${fault.remedy ?? ''} ${kept}`.trim(),
      };
    });
  }
  if (bugs.length > 0) throw bugs[0];
  saveCheckpoint(first, stop.outcome);
  const proof = first.job.settings.proof === 'off' ? undefined : gradesIn(lanes);
  return { ...stop, attempts: lanes.flatMap(({ copy }) => copy.parked), ...(proof && { proof }) };
}

/** A lane knows only the phases that had landed when it last moved. */
function gradesIn(lanes: readonly Lane[]): GradeCounts | undefined {
  const done = lanes.flatMap(({ copy }) => copy.store.state.progress.phases.filter((phase) => phase.done));
  return countGrades([...new Map(done.map(({ key, proof }) => [key, proof])).values()]);
}

async function drive(lanes: [Lane, ...Lane[]], open: () => Promise<Lane>, branches?: Branches): Promise<Closed> {
  const [lane] = lanes;
  saveCheckpoint(lane);
  await lane.lander.catchUp();
  liftPause(lane);

  const closing = (close: typeof closePlan): Promise<Closed | undefined> => {
    turnToWholePlan(lane);
    return close(lane);
  };
  let stop: Closed | undefined = await mergeBase(lane, branches);
  const { plan, progress } = lane.copy.store.state;
  if (!stop && isClosed(progress, plan)) stop = await closing(confirmClosed);
  while (!stop)
    stop = (await workThrough(lanes, open)) ?? (await mergeBase(lane, branches)) ?? (await closing(closePlan));
  return stop;
}
