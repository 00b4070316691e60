import { resolve } from 'node:path';
import type { RalphEvent } from '../events.js';
import { openLineFile } from './file.js';
import { defuseJson } from './escape.js';
import type { OpenOutput } from './output.js';
import { writeTo } from './terminal.js';

/** JSON Lines on standard output. */
export const openJson: OpenOutput = ({ settings, terminal }) => {
  if (!settings.json || !terminal) return undefined;
  return { write: (event, time) => writeTo(terminal.stdout, `${eventAsJson(event, time)}\n`) };
};

export const openJsonFile: OpenOutput = ({ settings, cwd }, warn) => {
  if (settings.jsonOutput === undefined) return undefined;
  return openLineFile({ path: resolve(cwd, settings.jsonOutput), flag: '--json-output', format: eventAsJson, warn });
};

export function eventAsJson(event: RalphEvent, time: Date): string {
  return defuseJson(JSON.stringify({ type: event.type, timestamp: time.toISOString(), event }));
}
