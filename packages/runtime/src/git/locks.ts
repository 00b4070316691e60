import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { TAG_VARIABLE } from '../process/end.js';
import { system } from '../system/current.js';
import { isInside } from '../text/files.js';

/** An editor that has git built in starts no process, and lets go of a lock well within this time. */
const BRIEF_MS = 1500;
const LONGEST_PAUSE_MS = 3200;

/** The commands that may hold a lock for long, as `git commit` does while its editor is open. Windows tells only the name. */
const WRITING_GIT =
  /^git\.exe$|^(\/.*?\/|\S*\/)?git( -.*?)? (commit|merge|rebase|pull|am|cherry-pick|revert|checkout|switch|restore|reset|add|stash|rm|mv|apply|read-tree|update-index|pack-refs)( |$)/i;

/**
 * Repeats a git command that fails for a lock file. It outwaits another git, and removes a lock that nobody holds.
 * `faultOf` gives git's message, where the command has failed.
 */
export async function despiteLocks<T>(
  { root, commonDir = root }: { root: string; commonDir?: string },
  command: () => Promise<T>,
  faultOf: (result: T) => string | undefined,
): Promise<T> {
  for (let pause = 25; ; pause *= 2) {
    const result = await command();
    const lock = lockNamedIn(faultOf(result) ?? '', commonDir);
    if (lock === undefined || pause > LONGEST_PAUSE_MS) return result;
    // A hook's output may name any file.
    if (!isInside(commonDir, lock) || !(await removeIfStale(root, lock))) await sleep(pause);
  }
}

/** Removes those of these lock files that killed commands have left. */
export async function removeStaleLocks(root: string, locks: readonly string[]): Promise<void> {
  for (const lock of locks) {
    for (let waited = 0; waited <= BRIEF_MS && ageOf(lock) <= BRIEF_MS; waited += 50) await sleep(50);
    await removeIfStale(root, lock);
  }
}

/** Git names a lock by its whole path, in any language. A full disk names it too, in words that git does not translate. */
function lockNamedIn(message: string, commonDir: string): string | undefined {
  if (message.includes('write error')) return undefined;
  if (message.includes('cannot lock references')) return join(commonDir, 'reftable', 'tables.list.lock');
  const quoted = /(?<=['"«„“]\s?)([A-Za-z]:)?\/.*?\/(index|[A-Z_]{4,}|shallow|packed-refs|refs\/\S+?)\.lock\b/;
  return quoted.exec(message)?.[0];
}

async function removeIfStale(root: string, lock: string): Promise<boolean> {
  if (!(ageOf(lock) > BRIEF_MS)) return false;
  const processes = await system.listProcesses(TAG_VARIABLE);
  // What the system won't tell counts against removing it.
  const mayBeHeld =
    processes?.some((each) => WRITING_GIT.test(each.command()) && isInside(root, each.cwd?.() ?? root)) ?? true;
  if (mayBeHeld || !(ageOf(lock) > BRIEF_MS)) return false;
  rmSync(lock, { force: true });
  return true;
}

/** NaN for a file that is gone. A clock that was set back does not make a file young for ever. */
function ageOf(path: string): number {
  return Math.abs(Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? NaN));
}
