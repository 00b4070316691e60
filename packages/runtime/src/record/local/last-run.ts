import type { Outcome } from '../../events.js';
import { replaceFile } from '../../text/files.js';
import { readStored } from '../stored.js';
import type { PlanFolder } from './folders.js';

/** The latest run of a plan on this machine. It holds no secret. */
export interface LastRun {
  version: 1;
  /** Starts the same run again, from the repository's root. */
  command: string;
  /** The options that decided its checks, by flag, where they were not the defaults. */
  checks: Record<string, string>;
  /** Absent while it runs, and after a kill. `iteration` is the plan's count at that moment. */
  stop?: { outcome: Outcome; message: string; iteration: number };
}

export function readLastRun(folder: PlanFolder): LastRun | undefined {
  return readStored<LastRun>(folder.lastRun);
}

export function writeLastRun(folder: PlanFolder, run: Omit<LastRun, 'version'>): void {
  replaceFile(folder.lastRun, JSON.stringify({ version: 1, ...run }));
}
