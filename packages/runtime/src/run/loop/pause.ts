import type { Stop } from '../../events.js';
import { parseContract } from '../../options/contract.js';
import { isOpen, type Phase } from '../../plan/plan.js';
import type { State } from '../../record/entries.js';
import { historyOf } from '../../record/progress.js';
import { listSome, oneLine } from '../../text/words.js';
import type { Lane } from '../../trees/lane.js';
import { quotedCommand } from '../../workspace/program.js';
import { pausedAt, usersPause } from '../../workspace/idle.js';

const MOST_LISTED = 30;

/** Pauses this plan alone, until a person has looked. */
export function pausePlan({ session, job, copy }: Lane, why: string): Stop {
  const reason = session.redactor.text(oneLine(why, 500));
  if (!job.mode.canPause) return { outcome: 'max-failures', message: `Gave up on ${reason}.` };

  const { ownContract } = copy.store.layout;
  const contract =
    ownContract !== undefined && parseContract(copy.store.held.get(ownContract), ownContract).paused !== undefined;
  copy.record({ kind: 'pause', reason, at: session.timestamp(), contract });
  const last = copy.store.state.failure?.lastFailureSummary;
  return {
    outcome: 'max-failures',
    message: `Paused the plan at ${reason}.${last ? ` The last failure: ${last}` : ''}`,
    remedy: `"ralph attempts" lists the parked work. Fix the cause or the plan, then ${quotedCommand(job, 'resume')} and run again.`,
  };
}

/**
 * A pause that the run found at its start has been lifted, or it would not have started. Every lane records
 * that, and whichever lands first makes it so. Any other pause is news from another machine.
 */
export function liftPause({ job, copy }: Lane): void {
  const { paused } = copy.store.state.progress;
  if (paused && paused.at === job.store.state.progress.paused?.at) copy.record({ kind: 'resume', pausedAt: paused.at });
}

/** The user's pause, or one that came in with the branch. */
export function pauseOf({ job, copy }: Lane): Stop | undefined {
  const { paused } = copy.store.state.progress;
  return usersPause(job) ?? (paused && pausedAt(job, paused.reason));
}

/** What a run leaves for people: each phase that it set aside, by key with the reason, and those that wait for it. */
export function describeLeftovers({ plan, progress }: Readonly<State>, setAside: ReadonlyMap<string, string>): string {
  const open = plan.phases.filter(isOpen);
  const lines = [...setAside].slice(0, MOST_LISTED).flatMap(([key, reason]) => {
    const { measure } = historyOf(progress, key) ?? {};
    const waiting = waitingFor(key, open).map(({ project, title }) => project ?? oneLine(title, 60));
    return [
      `- ${oneLine(reason, 400).replace(/\.$/, '')}.${measure ? ` Its measure is ${measure.now}.` : ''}`,
      ...(waiting.length > 0 ? [`  Waiting for it: ${listSome(waiting, 20)}.`] : []),
    ];
  });
  const more = setAside.size > MOST_LISTED ? [`- … and ${setAside.size - MOST_LISTED} more`] : [];
  return ['Left for you:', ...lines, ...more].join('\n');
}

function waitingFor(key: string, open: readonly Phase[]): Phase[] {
  const keys = new Set([key]);
  for (const each of keys) for (const phase of open) if (phase.dependsOn.includes(each)) keys.add(phase.key);
  return open.filter((phase) => phase.key !== key && keys.has(phase.key));
}
