import type { AgentEvent } from '../events.js';
import { onUpdate } from './acp/updates.js';
import { Call } from './call.js';
import { PROGRAMS } from './choose.js';
import { tolerate } from './program.js';

/** Reads a transcript's lines as the agent's adapter read them live. Lines outside its protocol are text. */
export function replay(agent: string, onEvent: (event: AgentEvent) => void): { add(line: string): void; end(): void } {
  const program = PROGRAMS.find(({ name }) => name === agent);
  const call = new Call({ name: agent, login: '' }, { onEvent });
  let midLine = false;
  return {
    add(line) {
      let understood = false;
      if ((program || agent === 'acp') && line.startsWith('{')) {
        tolerate(() => {
          const message = JSON.parse(line) as { method?: string; params?: unknown };
          understood = true;
          if (program && 'onLine' in program) program.onLine(message as never, call);
          else if (message.method === 'session/update') onUpdate(message.params as never, call);
        });
      }
      if (!understood) onEvent({ type: 'agent_text', text: `${midLine ? '\n' : ''}${line}\n` });
      midLine = understood;
    },
    end: () => void call.close(),
  };
}
