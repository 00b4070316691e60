import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Refusal } from '../../events.js';
import { replaceFile } from '../../text/files.js';
import { digest, type PlanFolder } from './folders.js';
import { readStored } from '../stored.js';

type Feedback = { version: 1; refusals: Refusal[] };

/** Keeps the raw output behind a refusal for the phase's next prompt, in this run or a later one. */
export function writeFeedback(folder: PlanFolder, key: string, refusals: Refusal[]): void {
  if (refusals.length === 0) rmSync(pathOf(folder, key), { force: true });
  else replaceFile(pathOf(folder, key), JSON.stringify({ version: 1, refusals } satisfies Feedback));
}

export function readFeedback(folder: PlanFolder, key: string): Refusal[] | undefined {
  return readStored<Feedback>(pathOf(folder, key))?.refusals;
}

function pathOf(folder: PlanFolder, key: string): string {
  return join(folder.feedback, `${digest(key)}.json`);
}
