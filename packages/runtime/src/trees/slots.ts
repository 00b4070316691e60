import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { errorCode, RalphError } from '../errors.js';
import type { Repo } from '../git/git.js';
import { withPrivateIndex } from '../git/view.js';
import { endProcesses } from '../process/end.js';
import type { Session } from '../session/session.js';
import { treesHomeOf } from '../record/local/folders.js';
import { readJournal } from '../record/local/journal.js';
import { tryLock, type Lock } from '../record/local/lock.js';
import { readStored } from '../record/stored.js';
import { entriesOf, isInside, lookAt, removeAll, replaceDurably } from '../text/files.js';

/** A folder with one work tree and one check tree. A lane has it to itself, and leaves it for a later one. */
export interface Slot {
  checkout: Repo;
  folder: string;
  /** Notes the journal that knows of work in its work tree. Until that is recovered, no other lane gets the slot. */
  reserve(journal: string | undefined): void;
  release(): void;
}

interface SlotNote {
  version: 1;
  /** The user's git folder. */
  gitDir: string;
  journal?: string;
}

const KEPT_MS = 7 * 86_400_000;

/** The first slot of this checkout that is free. So there are only as many as lanes have ever worked at once. */
export async function takeSlot(session: Session, checkout: Repo): Promise<Slot> {
  const home = makeHome(treesHomeOf(checkout));
  await pruneSlots(dirname(home), session.tag);
  for (let number = 1; ; number++) {
    const folder = join(home, String(number));
    const lock = await lockIfFree(folder, session.tag);
    if (!lock) continue;
    session.defer(lock.release);
    const note: SlotNote = { version: 1, gitDir: checkout.gitDir };
    const reserve = (journal?: string): void => replaceDurably(notePath(folder), JSON.stringify({ ...note, journal }));
    reserve();
    return { checkout, folder, reserve, release: lock.release };
  }
}

/** Where a slot has one of its trees. It bears the checkout's name, from which some tools take the project's. */
export function placeIn({ folder, checkout }: Slot, kind: 'work' | 'check'): { root: string; index: string } {
  return { root: join(folder, kind, basename(checkout.root) || 'root'), index: join(folder, `${kind}.index`) };
}

/** The user's checkout, through an index of the slot's own. */
export function viewOfCheckout({ folder, checkout }: Slot): Repo {
  return withPrivateIndex(checkout, join(folder, 'checkout.index'));
}

function makeHome(folder: string): string {
  try {
    // It will hold copies of .env files.
    mkdirSync(join(folder, '1'), { recursive: true, mode: 0o700 });
    return realpathSync(folder);
  } catch (error) {
    if (!errorCode(error)) throw error;
    throw new RalphError(
      `Ralph cannot keep its trees in ${folder} (${errorCode(error)}).`,
      'Set XDG_CACHE_HOME to a folder outside the repository that you can write to.',
    );
  }
}

async function lockIfFree(folder: string, tag: string): Promise<Lock | undefined> {
  const lock = tryLock(join(folder, 'lock'), { loop: 'trees', tag });
  if ('pid' in lock) return undefined;
  if (lock.inheritedFrom) await endProcesses({ tag: lock.inheritedFrom.tag });
  const { journal, gitDir = '' } = readStored<SlotNote>(notePath(folder)) ?? {};
  // A repository that is not there may only have been moved, together with its journal.
  const holdsWork =
    journal !== undefined && (!existsSync(gitDir) || isInside(folder, readJournal(journal)?.data.root ?? gitDir));
  if (!holdsWork) return lock;
  lock.release();
  return undefined;
}

/** Removes the slots, of any checkout, that no lane has taken for a week. */
async function pruneSlots(cache: string, tag: string): Promise<void> {
  const foldersIn = (folder: string): string[] => entriesOf(folder).map(({ name }) => join(folder, name));
  for (const folder of foldersIn(cache).flatMap(foldersIn)) {
    const isOld = Date.now() - (lookAt(notePath(folder))?.mtimeMs ?? Infinity) > KEPT_MS;
    const lock = isOld && (await lockIfFree(folder, tag));
    if (!lock) continue;
    for (const path of foldersIn(folder)) if (basename(path) !== 'lock') removeAll(path);
    lock.release();
  }
}

function notePath(folder: string): string {
  return join(folder, 'slot.json');
}
