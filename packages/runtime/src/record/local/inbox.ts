import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent, replaceDurably, replaceFile } from '../../text/files.js';
import type { PlanFolder } from './folders.js';

/** A pause stays until it is lifted; a cancel is for the run in progress. */
export type Request = 'pause' | 'cancel';

export function request(folder: PlanFolder, what: Request): void {
  replaceFile(join(folder.inbox, what), '');
}

export function isRequested(folder: PlanFolder, what: Request): boolean {
  return existsSync(join(folder.inbox, what));
}

export function withdraw(folder: PlanFolder, what: Request): void {
  rmSync(join(folder.inbox, what), { force: true });
}

/** A cancel for a run that has not started yet. */
export function recall(folder: PlanFolder): void {
  replaceFile(join(folder.inbox, 'recall'), String(Date.now()));
}

/** When the plan was last recalled, if no run has heard of that yet. */
export function takeRecall(folder: PlanFolder): number | undefined {
  const at = Number(readIfPresent(join(folder.inbox, 'recall'))?.toString());
  rmSync(join(folder.inbox, 'recall'), { force: true });
  return at || undefined;
}

export function leaveNote(folder: PlanFolder, text: string): void {
  replaceDurably(join(folder.inbox, `${Date.now()}-${randomBytes(3).toString('hex')}.note`), text);
}

export interface Notes {
  /** Oldest first. */
  texts: string[];
  consume(): void;
}

/** The notes that wait. They stay until `consume` is called, so a failed call loses none. */
export function readNotes(folder: PlanFolder): Notes {
  const names = existsSync(folder.inbox) ? readdirSync(folder.inbox).filter((name) => name.endsWith('.note')) : [];
  const paths = names.sort().map((name) => join(folder.inbox, name));
  return {
    texts: paths.map((path) => readFileSync(path, 'utf8')),
    consume: () => paths.forEach((path) => rmSync(path, { force: true })),
  };
}
