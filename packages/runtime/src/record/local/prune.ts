import { readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { entriesOf, replaceFile } from '../../text/files.js';
import type { PlanFolder } from './folders.js';

const MB = 1024 * 1024;
const LONGEST_MS = 30 * 86_400_000;
const TRANSCRIPTS = { files: 1000, bytes: 200 * MB };
/** The newest, which explain how the last run ended, stay however old or large they are. */
const ALWAYS_KEPT = 10;
const MOST_EVENT_BYTES = 20 * MB;

/** Removes a plan's oldest transcripts. */
export function pruneTranscripts({ transcripts }: PlanFolder, now: number, limits = TRANSCRIPTS): void {
  const files = entriesOf(transcripts).flatMap(({ name }) => {
    const stats = statSync(join(transcripts, name), { throwIfNoEntry: false });
    return stats?.isFile() ? { path: join(transcripts, name), size: stats.size, at: stats.mtimeMs } : [];
  });
  let bytes = 0;
  for (const [rank, { path, size, at }] of files.sort((a, b) => b.at - a.at).entries()) {
    bytes += size;
    const isWanted = rank < limits.files && bytes <= limits.bytes && now - at <= LONGEST_MS;
    if (!isWanted && rank >= ALWAYS_KEPT) rmSync(path, { force: true });
  }
}

/** Drops the older runs from an event log that has grown large. Call it between runs: readers go by their offset. */
export function pruneEvents({ events }: PlanFolder, mostBytes = MOST_EVENT_BYTES): void {
  if ((statSync(events, { throwIfNoEntry: false })?.size ?? 0) <= mostBytes) return;
  const log = readFileSync(events);
  const from = log.length - Math.floor(mostBytes / 2);
  // Each run begins with an empty line.
  const start = [log.indexOf('\n\n', from), log.indexOf('\n', from)].find((at) => at >= 0) ?? log.length;
  replaceFile(events, log.subarray(start));
}
