import type { RalphEvent } from '../events.js';
import { defuseJson } from './escape.js';
import type { OpenOutput } from './output.js';
import { writeTo } from './terminal.js';

/** JSON Lines on standard output. */
export const openJson: OpenOutput = ({ settings, terminal }) => {
  if (!settings.json || !terminal) return undefined;
  return { write: (event, time) => writeTo(terminal.stdout, `${eventAsJson(event, time)}\n`) };
};

export function eventAsJson(event: RalphEvent, time: Date): string {
  return defuseJson(JSON.stringify({ type: event.type, timestamp: time.toISOString(), event }));
}
