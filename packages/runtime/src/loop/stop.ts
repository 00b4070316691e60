import { RalphError } from '../errors.js';
import type { Stop } from '../events.js';
import { WorkWaits } from '../land/destination.js';
import { parseContract } from '../options/contract.js';
import { oneLine } from '../text/words.js';
import type { Lane, Loop } from './context.js';
import { Halt } from '../session/halt.js';
import { keepHead, keepOwnFiles } from './take.js';

/** The orderly stop: parks the attempt, commits only state, and leaves a clean tree. */
export async function leave(loop: Loop, lane: Lane, stop: Stop): Promise<void> {
  const { site, lander } = lane;
  const say = (message: string): void => loop.emit({ type: 'notice', level: 'warn', message });
  // Git failed with half of the attempt out of the tree. Only the recovery of the next run can be trusted with that.
  if (site.journal.data.carrying) throw new RalphError(stop.message, stop.remedy ?? '');
  await keepHead(site).catch((error: unknown) =>
    error instanceof Halt ? say(error.message) : Promise.reject(error as Error),
  );
  // A landing that was cut short has written a tick that no commit holds.
  if (site.journal.data.committing !== undefined) await lander.takeBack();
  (await keepOwnFiles(site)).forEach(say);

  await setAside(lane);
  const { pending, iteration } = site.journal.data;
  if (pending.length > 0 && pending.every(({ kind }) => kind === 'context')) {
    site.journal.write({ pending: [] });
    await site.reloadStore();
  }
  await lander
    .landState({ kind: 'stop', iteration, what: `stopped - ${stop.outcome}` })
    .catch(async (error: unknown) => {
      if (error instanceof WorkWaits) await lane.close();
      throw error;
    });
  await lane.close();
}

/** Takes a lane off its phase. Where nothing is committed, nothing is reset either. */
export async function setAside(lane: Lane): Promise<void> {
  const { site } = lane;
  const { phase } = site.journal.data;
  if (phase) site.store.mark(phase.key, 'open');
  if (!site.checkout?.commits || site.store.layout.plan === undefined) return;
  await site.setAside('attempt', phase);
  lane.attempt = undefined;
}

/** A plan that is being run has been resumed. Every lane records that, and whichever lands first makes it so. */
export function liftPause({ resumed }: Loop, { site }: Lane): void {
  const { paused } = site.store.state.progress;
  if (paused && paused.at === resumed) site.record({ kind: 'resume', pausedAt: paused.at });
}

/** Pauses this plan alone, until a person has looked. */
export function pausePlan(loop: Loop, { site }: Lane, why: string): Stop {
  const reason = loop.redactor.text(oneLine(why, 500));
  if (loop.mode === 'prompt') return { outcome: 'max-failures', message: `Gave up on ${reason}.` };

  const { ownContract } = site.store.layout;
  const contract =
    ownContract !== undefined && parseContract(site.store.held.get(ownContract), ownContract).paused !== undefined;
  site.record({ kind: 'pause', reason, at: new Date(loop.clock.now()).toISOString(), contract });
  const last = site.store.state.failure?.lastFailureSummary;
  return {
    outcome: 'max-failures',
    message: `Paused the plan at ${reason}.${last ? ` The last failure: ${last}` : ''}`,
    remedy: '"ralph attempts" lists the parked work. Mend the cause or the plan, then "ralph resume" and run again.',
  };
}
