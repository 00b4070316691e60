import { replay } from '../agents/replay.js';
import type { AgentEvent } from '../events.js';
import type { Redactor } from '../output/redact.js';
import { readLines } from '../process/lines.js';
import { growingFile } from '../text/growing-file.js';

export interface TranscriptView {
  agent: string;
  redactor: Redactor;
  /** Also what the agent was told. */
  prompt?: boolean;
  /** The program's own output, where it would be read through its adapter. */
  raw?: boolean;
}

export interface TranscriptReader {
  /** Hands on the whole lines that have arrived. */
  read(): void;
  /** Hands on the rest. */
  finish(): void;
}

/** A call that was repeated after a rate limit starts again in the same file. */
const PROMPT_MARK = /=== prompt \(format \d+\) ===$/;
const OUTPUT_MARK = '=== output ===';

/** Reads a transcript, which is raw on disk, as redacted events. The prompt comes as reasoning, to set it apart. */
export function transcriptReader(
  path: string,
  { agent, redactor, prompt, raw }: TranscriptView,
  emit: (event: AgentEvent) => void,
): TranscriptReader {
  let type: 'agent_text' | 'agent_reasoning' = 'agent_text';
  const pieces = redactor.stream((text) => emit({ type, text }));
  const onEvent = (event: AgentEvent): void => {
    if (event.type !== type) pieces.end();
    if (!('text' in event)) return emit(redactor.data(event));
    type = event.type;
    pieces.add(event.text);
  };

  const output = replay(raw ? '' : agent, onEvent);
  let inPrompt = false;
  const lines = readLines((line) => {
    const ofPrompt = inPrompt || PROMPT_MARK.test(line);
    inPrompt = ofPrompt && line !== OUTPUT_MARK;
    if (!ofPrompt) output.add(line);
    else if (prompt) onEvent({ type: 'agent_reasoning', text: `${line}\n` });
  });
  const read = growingFile(path, lines.add);
  return {
    read,
    finish() {
      read();
      lines.end();
      output.end();
      pieces.end();
    },
  };
}
