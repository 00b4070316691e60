import { Halt, RalphError } from '../errors.js';
import type { Stop } from '../events.js';
import { WorkWaits } from '../deliver/destination.js';
import { stopEntry } from '../record/stop.js';
import type { Lane } from './lane.js';
import { finishMove } from './moved-plan.js';

/** Takes a lane off its phase. Where a later run can pick the work up, it is parked. */
export async function leavePhase({ job, copy }: Lane): Promise<void> {
  const { phase, commits } = copy.journal.data;
  if (phase) copy.store.mark(phase.key, 'open');
  if (commits && job.mode.parksWork) await copy.setAside('attempt', phase);
}

/** The orderly stop: parks the attempt, commits only state, and gives up the trees. `isLast`: of the run's lanes. */
export async function leave(lane: Lane, stop: Stop, { isLast }: { isLast: boolean }): Promise<void> {
  const { copy, session } = lane;
  const { journal } = copy;
  // Git failed with half of the attempt out of the tree. Only the recovery of the next run can be trusted with that.
  if (journal.data.carrying) throw new RalphError(stop.message, stop.remedy ?? '');
  const notes = await lane.keepHead().catch((error: unknown) => {
    if (error instanceof Halt) return [error.message];
    throw error;
  });
  [...notes, ...(await copy.keepOwnFiles())].forEach(session.warn);
  await leavePhase(lane);

  const { pending } = journal.data;
  if (pending.length > 0 && pending.every(({ kind }) => kind === 'context')) {
    journal.write({ pending: [] });
    await copy.own.reload();
  }
  // It goes along with the iterations that led to it, and never makes a commit of its own.
  const entry = pending.some(({ kind }) => kind === 'iteration') && stopEntry(stop, session.redactor.text);
  if (entry) copy.record(entry);
  try {
    await lane.lander.landStop(stop.outcome);
    if (isLast) await finishMove(lane);
  } catch (error) {
    if (error instanceof WorkWaits) await lane.close();
    throw error;
  }
  await lane.close();
}
