import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Emit, RalphEvent } from '../events.js';
import type { PlanFolder } from './local.js';

/** One line of a plan's events.jsonl. */
export interface LoggedEvent {
  version: 1;
  runId: string;
  timestamp: string;
  event: RalphEvent;
}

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
