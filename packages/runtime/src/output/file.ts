import { appendFileSync, closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorMessage, RalphError } from '../errors.js';
import type { RalphEvent } from '../events.js';
import type { Output } from './output.js';

export interface LineFile {
  path: string;
  /** The option that named the file. */
  flag: string;
  format(event: RalphEvent, time: Date): string;
  warn(message: string): void;
}

/** Appends one line per event. Each is written at once, so a killed run loses none. */
export function openLineFile({ path, flag, format, warn }: LineFile): Output {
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
}

function open(path: string, flag: string): number {
  try {
    mkdirSync(dirname(path), { recursive: true });
    return openSync(path, 'a');
  } catch (error) {
    throw new RalphError(`Cannot write to ${path}: ${errorMessage(error)}`, `Give ${flag} a writable file.`, {
      cause: error,
    });
  }
}
