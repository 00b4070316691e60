import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { annexOf } from '../../git/worktree.js';
import { digest } from '../../state/local/folders.js';
import { entriesOf } from '../../text/folders.js';

const SPARE = 'spare-';
const KEPT_MS = 7 * 86_400_000;

/**
 * Moves the packages of an earlier worktree into a new one, where they only need bringing up to date.
 * Each step is a rename, so two runs never get the same set.
 */
export async function takeSpare(root: string, folders: readonly string[]): Promise<void> {
  if (folders.length === 0) return;
  const taken = stagingFolder(root);
  if (!sparesIn(dirname(root)).some((spare) => move(spare, taken))) return;
  for (const folder of folders) move(join(taken, nameOf(folder)), join(root, folder));
  await rm(taken, { recursive: true, force: true });
}

/** Keeps a worktree's packages for the next one, and removes the sets of any repository that a week has not used. */
export async function leaveSpare(root: string, folders: readonly string[]): Promise<void> {
  const taken = stagingFolder(root);
  const cache = dirname(dirname(root));
  await rm(taken, { recursive: true, force: true });
  for (const spare of entriesOf(cache).flatMap(({ name }) => sparesIn(join(cache, name)))) {
    const age = Date.now() - (statSync(spare, { throwIfNoEntry: false })?.mtimeMs ?? Infinity);
    if (age > KEPT_MS && move(spare, taken)) await rm(taken, { recursive: true, force: true });
  }
  for (const folder of folders) move(join(root, folder), join(taken, nameOf(folder)));
  move(taken, join(dirname(root), `${SPARE}${randomUUID()}`));
}

function sparesIn(folder: string): string[] {
  return entriesOf(folder).flatMap(({ name }) => (/^spare-[\da-f-]{36}$/.test(name) ? join(folder, name) : []));
}

function stagingFolder(root: string): string {
  return join(annexOf(root), 'packages');
}

function nameOf(folder: string): string {
  return digest(dirname(folder));
}

/** A spare only saves time, so a move may fail for any reason. */
function move(from: string, to: string): boolean {
  try {
    mkdirSync(dirname(to), { recursive: true });
    renameSync(from, to);
    return true;
  } catch {
    return false;
  }
}
