import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from '../../text/files.js';
import { readStored } from '../stored.js';
import { digest, type PlanFolder } from './folders.js';

/** What is known of a phase's agent calls and shows in no diff. It outlasts a run, as the phase's attempt does. */
export interface StoredTraces {
  version: 1;
  /** When the first call since the last passing verification began. */
  since?: number;
  /** The commits of the stashes that the calls made, and the tips of their side branches. */
  stashes?: string[];
  /** `core.hooksPath` by scope, while a call runs. */
  hooksPath?: Record<string, string>;
}

export function readTraces(folder: PlanFolder, key: string): StoredTraces {
  return readStored<StoredTraces>(pathOf(folder, key)) ?? { version: 1 };
}

export function updateTraces(folder: PlanFolder, key: string, changes: Partial<StoredTraces>): void {
  const before = readTraces(folder, key);
  const text = JSON.stringify({ ...before, ...changes });
  if (text === JSON.stringify(before)) return;
  if (text === JSON.stringify({ version: 1 })) rmSync(pathOf(folder, key), { force: true });
  else replaceFile(pathOf(folder, key), text);
}

/** The tasks that failed without the cache, which may still hold a pass for them. All loops share it, and so these. */
export function doubtedTasks(
  localRoot: string,
): { has(task: string): boolean } & Record<'add' | 'delete', (task: string) => void> {
  const fileOf = (task: string): string => join(localRoot, 'doubted', digest(task));
  return {
    has: (task) => existsSync(fileOf(task)),
    add: (task) => replaceFile(fileOf(task), task),
    delete: (task) => rmSync(fileOf(task), { force: true }),
  };
}

function pathOf(folder: PlanFolder, key: string): string {
  return join(folder.feedback, `${digest(key)}.traces.json`);
}
