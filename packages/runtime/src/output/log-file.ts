import { resolve } from 'node:path';
import type { RalphEvent } from '../events.js';
import { openLineFile } from './file.js';
import { defuseJson } from './escape.js';
import type { OpenOutput } from './output.js';

/** One line of text per event: the time, the type, and its fields as `key=value`. */
export const openLogFile: OpenOutput = ({ settings, cwd }, warn) => {
  if (settings.logFile === undefined) return undefined;
  return openLineFile({ path: resolve(cwd, settings.logFile), flag: '--log-file', format, warn });
};

function format({ type, ...fields }: RalphEvent, time: Date): string {
  return defuseJson([time.toISOString(), type, ...pairs(fields, '')].join(' '));
}

function pairs(value: unknown, key: string): string[] {
  if (value === undefined) return [];
  if (typeof value === 'object' && value !== null) {
    return Object.entries(value).flatMap(([name, item]) => pairs(item, key === '' ? name : `${key}.${name}`));
  }
  return [`${key}=${/^[\w./:-]+$/.test(String(value)) ? String(value) : JSON.stringify(value)}`];
}
