import { appendFileSync, mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Emit, RalphEvent } from '../../events.js';
import { readLines } from '../../process/lines.js';
import { parseStored } from '../stored.js';
import { entriesOf, replaceFile } from '../../text/files.js';
import { growingFile } from '../../text/growing-file.js';
import { isRecord } from '../../text/json.js';
import type { PlanFolder } from './folders.js';

/** One line of a plan's events.jsonl. */
export interface LoggedEvent {
  version: 1;
  runId: string;
  timestamp: string;
  event: RalphEvent;
}

/** Room for the output of a few thousand failed checks. */
const LONGEST_LINE = 128 * 1024 * 1024;

const MB = 1024 * 1024;
const LONGEST_MS = 30 * 86_400_000;
const TRANSCRIPTS = { files: 1000, bytes: 200 * MB };
/** The newest, which explain how the last run ended, stay however old or large they are. */
const ALWAYS_KEPT = 10;
const MOST_EVENT_BYTES = 20 * MB;

/** Keeps a run's events for `report` and `log`. What agents say is left to the transcripts. */
export function eventLog(folder: PlanFolder, runId: string): Emit {
  mkdirSync(dirname(folder.events), { recursive: true });
  // A killed run may have left half a line.
  let separator = '\n';
  return (event) => {
    if (event.type.startsWith('agent_')) return;
    const line: LoggedEvent = { version: 1, runId, timestamp: new Date().toISOString(), event };
    try {
      appendFileSync(folder.events, `${separator}${JSON.stringify(line)}\n`);
      separator = '';
    } catch {
      // The state files meet the same fault, and report it.
    }
  };
}

/** Each call hands on the events that were logged since the one before. Blank and torn lines are passed over. */
export function eventReader(folder: PlanFolder, onEvent: (logged: LoggedEvent) => void): () => void {
  const lines = readLines((line) => {
    const logged = parseStored<LoggedEvent>(line, folder.events);
    if (isRecord(logged?.event)) onEvent(logged);
  }, LONGEST_LINE);
  return growingFile(folder.events, lines.add);
}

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
