import type { Stop } from '../events.js';
import { clip } from '../text/words.js';
import type { Entry } from './entries.js';

/** What a clone must be told of a run's end. Of any other end, such as a pause or a question, the state tells already. */
export function stopEntry({ outcome, message }: Stop, redact: (text: string) => string): Entry | undefined {
  switch (outcome) {
    case 'stalled':
    case 'max-iterations':
    case 'budget':
    case 'timeout':
      return { kind: 'stop', outcome, message: clip(redact(message), 1000) };
    // These messages may hold a program's raw output.
    case 'agent-error':
      return { kind: 'stop', outcome, message: 'The agent failed.' };
    case 'failed':
      return { kind: 'stop', outcome, message: 'The run failed.' };
    default:
      return undefined;
  }
}
