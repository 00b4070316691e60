import { randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, RalphError } from '../../errors.js';
import { system } from '../../system/current.js';
import { readStored } from '../stored.js';
import { treeFolderOf } from './folders.js';

interface Claimant {
  /** The plan, or `prompt`. */
  loop: string;
  /** Marks all of the run's processes. */
  tag: string;
}

export interface Holder extends Claimant {
  version: 1;
  token: string;
  pid: number;
  birth?: string;
  since: string;
}

export interface Lock {
  /** The dead process from which it was taken over. */
  inheritedFrom?: Holder;
  release(): void;
}

/** The living holder of a lock. A lock is as alive as its process, so a dead one is free at once. */
export function holderOf(path: string): Holder | undefined {
  const holder = readStored<Holder>(path);
  return holder && system.isAlive(holder.pid, holder.birth) ? holder : undefined;
}

/** Takes a lock, or returns who holds it. */
export function tryLock(path: string, claimant: Claimant): Lock | Holder {
  const since = new Date().toISOString();
  const me: Holder = {
    version: 1,
    token: randomUUID(),
    pid: process.pid,
    birth: system.birthOf(process.pid),
    since,
    ...claimant,
  };
  let held = true;
  const release = (): void => {
    if (held) rmSync(path, { force: true });
    held = false;
  };
  const draft = `${path}.${me.token}`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, JSON.stringify(me));
    for (;;) {
      if (link(draft, path)) return { release };
      const inode = statSync(path, { throwIfNoEntry: false })?.ino;
      const holder = readStored<Holder>(path);
      if (holder && system.isAlive(holder.pid, holder.birth)) return holder;

      // Several may find the same dead holder. A second lock lets just one of them replace it.
      const right = tryLock(`${path}.heir`, claimant);
      if ('pid' in right) return right;
      const unchanged =
        existsSync(path) && statSync(path).ino === inode && readStored<Holder>(path)?.token === holder?.token;
      if (unchanged) renameSync(draft, path);
      right.release();
      if (unchanged) return { inheritedFrom: holder, release };
    }
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Waits for a lock. `onWait` hears of each new holder. */
export async function awaitLock(
  path: string,
  claimant: Claimant,
  { signal, onWait }: { signal?: AbortSignal; onWait?: (holder: Holder) => void },
): Promise<Lock> {
  for (let last: string | undefined; ; await sleep(50)) {
    const result = tryLock(path, claimant);
    if ('release' in result) return result;
    signal?.throwIfAborted();
    if (result.tag !== last) onWait?.(result);
    last = result.tag;
  }
}

/** A link appears whole or not at all, so nobody ever reads half a lock. */
function link(from: string, to: string): boolean {
  try {
    linkSync(from, to);
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    throw error;
  }
}

/** A loop that works in the user's checkout would take what a command writes there for its agent's work. */
export function refuseWhileHeld(checkout: Parameters<typeof treeFolderOf>[0]): void {
  const holder = holderOf(treeFolderOf(checkout).lock);
  if (!holder) return;
  throw new RalphError(
    `The loop on ${holder.loop} (process ${holder.pid}) is working in this tree.`,
    'Let it finish, or end it with "ralph cancel".',
  );
}
