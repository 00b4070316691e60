import { isClosed, knownFailuresText } from '../record/progress.js';
import type { Outcome } from '../events.js';
import type { State } from '../record/entries.js';
import { openQuestions } from '../record/exchanges.js';
import type { LastRun } from '../record/local/last-run.js';

/** How a plan's last run ended. */
export interface LastStop {
  outcome: Outcome;
  message: string;
  /** What a blocked agent asked. */
  question?: string;
}

/** This machine knows most, unless another has worked on the plan since. A pause that was lifted is no news. */
export function lastStopOf(state: State, run: LastRun | undefined, isPaused: boolean): LastStop | null {
  const { progress } = state;
  const stop = run?.stop && run.stop.iteration >= progress.iteration ? run.stop : committedStop(state);
  if (!stop) return null;
  const { outcome, message } = stop;
  if ((outcome === 'paused' || outcome === 'max-failures') && !isPaused) return null;
  const question = outcome === 'blocked' ? openQuestions(progress)[0]?.question : undefined;
  return { outcome, message, ...(question !== undefined && { question }) };
}

function committedStop({ plan, progress }: State): LastStop | undefined {
  if (progress.iteration === 0) return undefined;
  if (isClosed(progress, plan)) {
    const known = progress.known_failures;
    const parts = ['Every phase is done.', known && `${knownFailuresText(known)}.`, progress.not_checked];
    return { outcome: 'done', message: parts.filter(Boolean).join(' ') };
  }
  if (progress.paused) return { outcome: 'max-failures', message: progress.paused.reason };
  const [open] = openQuestions(progress);
  if (open) return { outcome: 'blocked', message: `The agent is blocked: ${open.question}` };
  return progress.stop?.iteration === progress.iteration ? progress.stop : undefined;
}
