import { randomBytes } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { entriesOf, readIfPresent, readText, replaceDurably, replaceFile } from '../../text/files.js';
import type { PlanFolder } from './folders.js';

const ALWAYS = '.always.note';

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

/** One that holds `always` lasts until the plan closes. */
export function leaveNote(folder: PlanFolder, text: string, always = false): void {
  const name = `${Date.now()}-${randomBytes(3).toString('hex')}${always ? ALWAYS : '.note'}`;
  replaceDurably(join(folder.inbox, name), text);
}

/** The notes that one iteration's roles have been told. They stay until `consume` is called, so a failed call loses none. */
export class Notes {
  readonly #inbox: string;
  readonly #told = new Map<string, string>();

  constructor(folder: PlanFolder) {
    this.#inbox = folder.inbox;
  }

  /** Oldest first. */
  get texts(): string[] {
    return [...this.#told.values()];
  }

  get standing(): string[] {
    return [...this.#told].flatMap(([name, text]) => (name.endsWith(ALWAYS) ? text : []));
  }

  areWaiting(): boolean {
    return this.#waiting().length > 0;
  }

  /** For a prompt: all of them, with those that have come meanwhile. */
  tell(): string[] {
    for (const name of this.#waiting()) this.#told.set(name, readText(join(this.#inbox, name)));
    return this.texts;
  }

  consume(): void {
    for (const name of this.#told.keys()) rmSync(join(this.#inbox, name), { force: true });
  }

  #waiting(): string[] {
    const names = entriesOf(this.#inbox).map(({ name }) => name);
    return names.filter((name) => name.endsWith('.note') && !this.#told.has(name)).sort();
  }
}
