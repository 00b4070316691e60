import { statSync, utimesSync } from 'node:fs';
import type { PhaseRef } from '../../events.js';
import { removeDurably, replaceDurably } from '../../text/files.js';
import type { Layout } from '../store.js';
import type { Entry } from '../entries.js';
import { readStored } from '../stored.js';

export const JOURNAL_VERSION = 3;

/** All that the next run needs in order to finish the stop that a killed run never made. */
export interface JournalData {
  version: 1 | 2 | typeof JOURNAL_VERSION;
  /** Marks the run's processes. */
  tag: string;
  /** Under a sandbox: the folders that could be written from inside, as in PATH. */
  untrusted?: string;
  /** The work tree. Before version 3, any but the checkout was a linked worktree. */
  root: string;
  /** Of a clone: the index through which Ralph sees it. */
  index?: string;
  layout: Layout;
  project?: string;
  /** The `autoCommitMessage` option. */
  messageFormat?: string;
  statePrefix?: string;
  commits: boolean;
  branch?: string;
  unseen: readonly string[];
  /** The user's private files, each with a stamp by which it is known after a move. */
  ignored?: Readonly<Record<string, string>>;
  /** The same for those that were there when the run began, with what their folders held. */
  ignoredAtStart?: Readonly<Record<string, string>>;
  base: string;
  /** Where others have made the base: the commit whose ticks count. */
  ticksFrom?: string;
  iteration: number;
  phase?: PhaseRef;
  /** What has been recorded since the base. */
  pending: readonly Entry[];
  /** The commit that is on its way to the branch. */
  publishing?: string;
  /** The attempt, while the work tree holds only part of it. Version 2 also `lent` the tree to an experiment. */
  carrying?: { base: string; tree: string; lent?: { tree: string; head?: string } };
  /** Of a clone: the branch on which it lands. */
  target?: string;
  /** Before version 3: the verified tree that was being committed. */
  committing?: string;
  /** Before version 3: the worktree was being made or removed. */
  holdsNothing?: boolean;
  /** Version 2: the hooks and overlooked files of which copies were made before an agent's call. */
  saved?: { hooks?: readonly string[]; overlooked?: readonly string[] };
}

/** How often a living run stamps its journals. */
export const BEAT_MS = 250;

/** Whether a file with this time was written after the run that last stamped its journal then had died. */
export function isAfterDeath(timeMs: number, lastAliveMs: number): boolean {
  return timeMs > lastAliveMs + 4 * BEAT_MS;
}

/** Written before each step that a kill could leave half done. It exists only while a run holds the tree. */
export class Journal {
  readonly #path: string | undefined;
  #data: JournalData;

  /** Without a path nothing is stored. */
  constructor(path: string | undefined, data: JournalData) {
    this.#path = path;
    this.#data = data;
    this.write({});
  }

  get data(): Readonly<JournalData> {
    return this.#data;
  }

  write(changes: Partial<JournalData>): void {
    this.#data = { ...this.#data, ...changes, version: JOURNAL_VERSION };
    if (this.#path) replaceDurably(this.#path, JSON.stringify(this.#data));
  }

  /** The file's time says when the run was last alive, and so which edits came after its death. */
  beat(): void {
    try {
      if (this.#path) utimesSync(this.#path, new Date(), new Date());
    } catch {
      // The next write reports what is wrong with the file.
    }
  }

  remove(): void {
    if (this.#path) removeDurably(this.#path);
  }
}

export function readJournal(path: string): { data: JournalData; lastAliveMs: number } | undefined {
  const data = readStored<JournalData>(path, JOURNAL_VERSION);
  return data && { data, lastAliveMs: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 };
}
