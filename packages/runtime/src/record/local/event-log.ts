import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Emit, RalphEvent } from '../../events.js';
import { readLines } from '../../process/lines.js';
import { parseStored } from '../stored.js';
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
