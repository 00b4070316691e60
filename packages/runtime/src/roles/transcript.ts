import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { AgentEvent } from '../events.js';
import type { EventStream, Redactor } from '../output/redact.js';
import { clip } from '../text/words.js';

/** The prompt, then all that the agent prints. Writes are synchronous, so that a fast agent cannot fill memory. */
export function openTranscript(path: string, prompt: string): { write(text: string): void; close(): void } {
  mkdirSync(dirname(path), { recursive: true });
  const file = openSync(path, 'a', 0o600);
  const write = (text: string): void => writeFileSync(file, text);
  write(`=== prompt (format 1) ===\n${prompt}\n=== output ===\n`);
  return { write, close: () => closeSync(file) };
}

/** More than a person reads, and little enough for every output to hold. */
const MOST_STREAMED = 1_000_000;

/** Passes one call's events on, redacted and up to a limit. */
export function relay(redactor: Redactor, emit: (event: AgentEvent) => void): EventStream {
  let streamed = 0;
  const events = redactor.stream((event) => {
    if ('text' in event) emit(event);
    else if ('input' in event) emit({ ...event, input: clip(event.input, 4000) });
    else emit({ ...event, output: clip(event.output, 4000) });
  });
  const add = (event: AgentEvent): void => {
    if (streamed > MOST_STREAMED) return;
    events.add(event);
    if ('text' in event && (streamed += event.text.length) > MOST_STREAMED)
      emit({ ...event, text: '\n[The rest is in the transcript.]\n' });
  };
  return { add, end: events.end };
}
