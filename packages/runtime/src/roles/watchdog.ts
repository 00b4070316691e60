import prettyMs from 'pretty-ms';
import { Tail } from '../agents/tail.js';
import type { AgentEvent } from '../events.js';
import type { Settings } from '../options/options.generated.js';
import { startTimer, type Timer } from '../process/deadline.js';
import { readReply } from './reply.js';

interface Watchdog {
  /** Aborts with the reason in words. */
  signal: AbortSignal;
  feed(): void;
  hear(event: AgentEvent): void;
  /** All that the agent has said since it last did anything else, if that ends in a claim, a block or a verdict. */
  lastWord(): string | undefined;
  stop(): void;
}

const FINISHED = 'it had finished';
/** Time enough for a program to run its own hooks and report its spending. */
const GRACE_MS = 15_000;
/** An ending of this length that is also the prompt's is an echo. */
const ECHO = 200;

/**
 * Ends a call that has run or been silent for too long. It also notices an agent that has finished and does not exit,
 * as when a server that it started keeps it alive.
 */
export function startWatchdog(prompt: string, settings: Settings, graceMs = GRACE_MS): Watchdog {
  const { iterationTimeout, idleTimeout } = settings;
  const controller = new AbortController();
  const after = (ms: number, reason: string): Timer => startTimer(ms, () => controller.abort(reason));
  const whole = after(iterationTimeout, `it ran for ${prettyMs(iterationTimeout)} (--iteration-timeout)`);
  const idle = after(idleTimeout, `it printed nothing for ${prettyMs(idleTimeout)} (--idle-timeout)`);
  const message = new Tail();
  const lastWord = (): string | undefined => {
    const text = message.toString().trimEnd();
    const { claimed, blocked, verdict } = readReply(text, settings);
    const isEcho = text.length >= ECHO && prompt.trimEnd().endsWith(text.slice(-ECHO));
    return (claimed || blocked !== undefined || verdict !== undefined) && !isEcho ? text : undefined;
  };
  let grace: ReturnType<typeof setTimeout> | undefined;
  return {
    signal: controller.signal,
    feed: idle.restart,
    hear(event) {
      if (controller.signal.reason === FINISHED) return;
      idle.restart();
      clearTimeout(grace);
      if (event.type !== 'agent_text') return message.clear();
      message.add(event.text);
      grace = setTimeout(() => lastWord() !== undefined && controller.abort(FINISHED), graceMs);
    },
    lastWord,
    stop() {
      whole.stop();
      idle.stop();
      clearTimeout(grace);
    },
  };
}
