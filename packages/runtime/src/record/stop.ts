import { isClosed, knownFailuresText } from './progress.js';
import type { Outcome, Stop } from '../events.js';
import { replaceFile } from '../text/files.js';
import { clip } from '../text/words.js';
import type { Entry, State } from './entries.js';
import { openQuestions } from './exchanges.js';
import type { PlanFolder } from './local/folders.js';
import { readStored } from './stored.js';

const STORED = ['stalled', 'max-iterations', 'budget', 'timeout', 'agent-error', 'failed'] as const;

export interface LastStop {
  outcome: Outcome;
  message: string;
  question?: string;
}

/** The latest run of a plan on this machine. It holds no secret. */
interface LastRun {
  version: 1;
  /** Starts the same run again, from the repository's root. */
  command: string;
  /** The options that decided its checks, by flag, where they were not the defaults. */
  checks: Record<string, string>;
  /** Absent while it runs, and after a kill. `iteration` is the plan's count at that moment. */
  stop?: Omit<LastStop, 'question'> & { iteration: number };
}

/** What a clone must be told of a run's end. Of any other end, such as a pause or a question, the state tells already. */
export function stopEntry(stop: Stop, redact: (text: string) => string): Entry | undefined {
  const outcome = STORED.find((each) => each === stop.outcome);
  return outcome && { kind: 'stop', outcome, message: clip(redact(publicWords(stop)), 1000) };
}

/** What a commit or a pull request may say of a run's end. The message of a fault may hold a program's raw output. */
export function publicWords({ outcome, message }: Stop): string {
  if (outcome === 'agent-error') return 'The agent failed.';
  return outcome === 'failed' || outcome === 'invalid' ? 'The run failed.' : message;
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

export function readLastRun(folder: PlanFolder): LastRun | undefined {
  return readStored<LastRun>(folder.lastRun);
}

export function writeLastRun(folder: PlanFolder, run: Omit<LastRun, 'version'>): void {
  replaceFile(folder.lastRun, JSON.stringify({ version: 1, ...run }));
}
