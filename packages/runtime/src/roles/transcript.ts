import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { AgentEvent } from '../events.js';
import type { Redactor } from '../output/redact.js';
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

/** Passes one call's events on, up to a limit. Text is held back while it may be the first half of a secret. */
export function relay(
  redactor: Redactor,
  emit: (event: AgentEvent) => void,
): { add(event: AgentEvent): void; end(): void } {
  let streamed = 0;
  let type: 'agent_text' | 'agent_reasoning' = 'agent_text';
  const pieces = redactor.stream((text) => emit({ type, text }));
  const shorten = (text: string): string => clip(redactor.text(text), 4000);
  return {
    add(event) {
      if (streamed > MOST_STREAMED) return;
      if (event.type !== type) pieces.end();
      if ('text' in event) {
        type = event.type;
        pieces.add(event.text);
        streamed += event.text.length;
      } else if ('input' in event) emit({ ...event, input: shorten(event.input) });
      else emit({ ...event, output: shorten(event.output) });
      if (streamed > MOST_STREAMED) emit({ type, text: '\n[The rest is in the transcript.]\n' });
    },
    end: pieces.end,
  };
}
