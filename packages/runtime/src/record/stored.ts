import { RalphError } from '../errors.js';
import { readIfPresent } from '../text/files.js';
import { isRecord } from '../text/json.js';

/**
 * Reads one of Ralph's local JSON files, in any version up to `newest`. They are replaced whole, so one that doesn't
 * parse is as good as absent.
 */
export function readStored<T extends { version: number }>(path: string, newest = 1): T | undefined {
  let value: unknown;
  try {
    value = JSON.parse(readIfPresent(path)?.toString() ?? 'null');
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  if (!isRecord(value) || typeof value.version !== 'number' || value.version < 1) return undefined;
  if (value.version > newest) throw fromLaterRelease(path, value.version);
  return value as T;
}

export function fromLaterRelease(path: string, version: unknown): RalphError {
  return new RalphError(`${path} has format ${String(version)}, from a later release of Ralph.`, 'Update nx-ralph.');
}
