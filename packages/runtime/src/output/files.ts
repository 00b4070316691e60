import { appendFileSync, closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { errorMessage, RalphError } from '../errors.js';
import type { RalphEvent } from '../events.js';
import { defuseJson } from './escape.js';
import type { OpenOutput } from './output.js';
import { writeTo } from './terminal.js';

export const openJsonFile = lineFile('jsonOutput', '--json-output', eventAsJson);
export const openLogFile = lineFile('logFile', '--log-file', eventAsText);

/** Appends one line per event to the file that an option names. Each is written at once, so a killed run loses none. */
function lineFile(option: 'jsonOutput' | 'logFile', flag: string, format: typeof eventAsJson): OpenOutput {
  return ({ settings, cwd }, warn) => {
    if (settings[option] === undefined) return undefined;
    const path = resolve(cwd, settings[option]);
    const file = open(path, flag);
    let failed = false;
    return {
      write(event, time) {
        if (failed) return;
        try {
          appendFileSync(file, `${format(event, time)}\n`);
        } catch (error) {
          failed = true;
          warn(`${path} (${flag}) gets no more events: ${errorMessage(error)}`);
        }
      },
      close: () => closeSync(file),
    };
  };
}

function open(path: string, flag: string): number {
  try {
    mkdirSync(dirname(path), { recursive: true });
    return openSync(path, 'a');
  } catch (error) {
    const message = `Cannot write to ${path}: ${errorMessage(error)}`;
    throw new RalphError(message, `Give ${flag} a writable file.`, { cause: error });
  }
}

/** The time, the type, and its fields as `key=value`. */
function eventAsText({ type, ...fields }: RalphEvent, time: Date): string {
  return defuseJson([time.toISOString(), type, ...pairs(fields, '')].join(' '));
}

function pairs(value: unknown, key: string): string[] {
  if (value === undefined) return [];
  if (typeof value === 'object' && value !== null) {
    return Object.entries(value).flatMap(([name, item]) => pairs(item, key === '' ? name : `${key}.${name}`));
  }
  return [`${key}=${/^[\w./:-]+$/.test(String(value)) ? String(value) : JSON.stringify(value)}`];
}

/** JSON Lines on standard output. */
export const openJson: OpenOutput = ({ settings, terminal }) => {
  if (!settings.json || !terminal) return undefined;
  return { write: (event, time) => writeTo(terminal.stdout, `${eventAsJson(event, time)}\n`) };
};

export function eventAsJson(event: RalphEvent, time: Date): string {
  return defuseJson(JSON.stringify({ type: event.type, timestamp: time.toISOString(), event }));
}
