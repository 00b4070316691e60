import type { Stop } from '../events.js';
import { clip } from '../text/words.js';
import type { Entry } from './entries.js';

const STORED = ['stalled', 'max-iterations', 'budget', 'timeout', 'agent-error', 'failed'] as const;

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
