import { RalphError } from '../errors.js';
import { readIfPresent } from '../text/files.js';
import { isRecord } from '../text/json.js';

/**
 * Reads one of Ralph's local JSON files, in any version up to `newest`. They are replaced whole, so one that doesn't
 * parse is as good as absent.
 */
export function readStored<T extends { version: number }>(path: string, newest = 1): T | undefined {
  return parseStored(readIfPresent(path)?.toString() ?? '', path, newest);
}

/** The same for one line of the file at `path`. */
export function parseStored<T extends { version: number }>(text: string, path: string, newest = 1): T | undefined {
  const value = parseRecord(text);
  if (typeof value?.version !== 'number' || value.version < 1) return undefined;
  if (value.version > newest) throw fromLaterRelease(path, value.version);
  return value as T;
}

export function fromLaterRelease(path: string, version: unknown): RalphError {
  return new RalphError(`${path} has format ${String(version)}, from a later release of Ralph.`, 'Update nx-ralph.');
}

/** Undefined for what a kill has torn, a conflict marker, and anything else that is not a JSON object. */
export function parseRecord(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = text === '' ? undefined : JSON.parse(text);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
