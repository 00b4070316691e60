import { Tail } from '../agents/tail.js';
import type { AgentEvent } from '../events.js';
import { readReply } from './reply.js';

export interface LastWord {
  /** Aborts once the agent has been silent for the grace after its last word. */
  signal: AbortSignal;
  hear(event: AgentEvent): void;
  /** All that the agent has said since it last did anything else, if that ends in a claim, a block or a verdict. */
  said(): string | undefined;
  stop(): void;
}

/** Time enough for a program to run its own hooks and report its spending. */
const GRACE_MS = 15_000;
/** An ending of this length that is also the prompt's is an echo. */
const ECHO = 200;

/** Notices an agent that has finished and does not exit, as when a server that it started keeps it alive. */
export function awaitLastWord(prompt: string, phrases: Parameters<typeof readReply>[1], graceMs = GRACE_MS): LastWord {
  const controller = new AbortController();
  const message = new Tail();
  const said = (): string | undefined => {
    const text = message.toString().trimEnd();
    const { claimed, blocked, verdict } = readReply(text, phrases);
    const isEcho = text.length >= ECHO && prompt.trimEnd().endsWith(text.slice(-ECHO));
    return (claimed || blocked !== undefined || verdict !== undefined) && !isEcho ? text : undefined;
  };
  let timer: ReturnType<typeof setTimeout> | undefined;
  return {
    signal: controller.signal,
    hear(event) {
      if (controller.signal.aborted) return;
      clearTimeout(timer);
      if (event.type !== 'agent_text') return message.clear();
      message.add(event.text);
      timer = setTimeout(() => said() !== undefined && controller.abort(), graceMs);
    },
    said,
    stop: () => clearTimeout(timer),
  };
}
