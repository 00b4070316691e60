import { join } from 'node:path';
import { readText } from '../text/files.js';
import { isRecord } from '../text/json.js';
import { migrateLog } from './migrate-log.js';
import { stateFilesOf } from './names.js';
import { identityOf, type StoredIteration } from './stored-iteration.js';
import { fromLaterRelease, parseRecord } from './stored.js';

/** Of a line. Version 2 only adds keys: times, criteria with their tests, and counts of what was cut. */
const VERSION = 2;
/** Left out of a line while they are empty: the file is hashed at every commit. */
const LISTS = ['roles', 'checks', 'refusals', 'notes', 'lessons'];
const NO_CHECKS = { passed: 0, cached: 0, failed: 0, skipped: 0 };

/** A plan's iterations by number, with those that release 0.1 wrote to ralph_log.md alone. `plan` is a path from `root`. */
export function readIterations(root: string, plan: string): StoredIteration[] {
  const files = stateFilesOf(plan);
  const stored = parseIterations(readText(join(root, files.iterations)), files.iterations);
  const migrated = migrateLog(readText(join(root, files.log)), new Set(stored.map(identityOf)));
  return [...migrated, ...stored].sort((a, b) => a.iteration - b.iteration);
}

export function parseIterations(text: string, path: string): StoredIteration[] {
  return text.split('\n').flatMap((line) => parseLine(line, path) ?? []);
}

/** One line of iterations.jsonl. */
export function formatLine(iteration: StoredIteration): string {
  const fields = Object.entries(iteration).filter(([name, value]) => !LISTS.includes(name) || value.length > 0);
  const checkCounts = Object.fromEntries(Object.entries(iteration.checkCounts).filter(([, count]) => count > 0));
  return `${JSON.stringify({ version: VERSION, ...Object.fromEntries(fields), checkCounts })}\n`;
}

/** A line that is torn or damaged, or a conflict marker, is passed over. */
function parseLine(line: string, path: string): StoredIteration | undefined {
  const parsed = parseRecord(line);
  if (!parsed) return undefined;
  const { version, checkCounts, ...fields } = parsed;
  if (typeof version === 'number' && version > VERSION) throw fromLaterRelease(path, version);
  const found: Record<string, unknown> = { ...Object.fromEntries(LISTS.map((name) => [name, []])), ...fields };
  const { iteration, startedAt, phase } = found;
  const fits =
    Number.isSafeInteger(iteration) &&
    isRecord(phase) &&
    [startedAt, phase.key, phase.title].every((value) => typeof value === 'string') &&
    LISTS.every((name) => Array.isArray(found[name]));
  if (!fits || !isRecord(checkCounts)) return undefined;
  return { ...found, checkCounts: { ...NO_CHECKS, ...checkCounts } } as StoredIteration;
}
