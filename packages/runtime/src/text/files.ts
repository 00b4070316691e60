import {
  chmodSync,
  chownSync,
  closeSync,
  existsSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
  type Dirent,
  type Stats,
} from 'node:fs';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import { errorCode } from '../errors.js';
import { decode } from './encoding.js';
import { leadsToHidden, refuseWriteBeyondFence } from './fences.js';
import { system } from '../system/current.js';
import type { System } from '../system/system.js';

export function readIfPresent(path: string): Buffer | undefined {
  if (leadsToHidden(path)) return undefined;
  try {
    return readFileSync(path);
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    // Node's own message leaves the path out.
    if (errorCode(error) === 'EISDIR') (error as Error).message += ` '${path}'`;
    throw error;
  }
}

export function readStart(path: string, mostBytes: number): Buffer {
  const [start, descriptor] = [Buffer.allocUnsafe(mostBytes), openSync(path, 'r')];
  try {
    return start.subarray(0, readSync(descriptor, start));
  } finally {
    closeSync(descriptor);
  }
}

/** A file that a person may have saved. Empty where there is none. */
export function readText(path: string): string {
  return decode(readIfPresent(path) ?? Buffer.alloc(0)).text;
}

/**
 * Replaces a file in one step, so that a kill or a full disk never leaves half of it. It keeps the file's
 * mode and owner, and follows a link. write-file-atomic would take a write that was cut short for a whole one.
 */
export function replaceFile(path: string, content: string | Uint8Array, beforeRename?: (draft: string) => void): void {
  refuseWriteBeyondFence(path);
  const before = statSync(path, { throwIfNoEntry: false });
  if (!before) mkdirSync(dirname(path), { recursive: true });
  const target = before ? realpathSync.native(path) : path;
  const draft = `${target}.ralph-draft-${Math.floor(Math.random() * 2 ** 32).toString(16)}`;
  try {
    writeFileSync(draft, content, { mode: before?.mode });
    beforeRename?.(draft);
    if (before) takeAfter(draft, before);
    despiteScanners(() => renameSync(draft, target));
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** The same for a file that must outlast a power cut: its content is on the disk before it has the name, and then the name is. */
export function replaceDurably(path: string, content: string | Uint8Array): void {
  const existing = foldersUp(dirname(path)).find(existsSync);
  replaceFile(path, content, flush);
  foldersUp(dirname(path), existing).forEach(flush);
}

/** Removes a record that must not come back after a power cut. */
export function removeDurably(path: string): void {
  rmSync(path, { force: true, recursive: true });
  flush(dirname(path));
}

/** Puts a file on the disk, or the names in a folder. It may be gone. */
export function flush(path: string): void {
  // Opening a pipe would wait for ever.
  if (!existsSync(path) || statSync(path).isFIFO()) return;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, system.posixFiles ? 'r' : 'r+');
    fsyncSync(descriptor);
  } catch (error) {
    // Windows cannot flush a folder, and some network file systems flush nothing.
    if (!['EISDIR', 'EPERM', 'EACCES', 'EINVAL', 'ENOTSUP'].includes(errorCode(error) ?? '')) throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Whether a file's name is that of a draft, which `replaceFile` leaves when it is killed. */
export function isDraft(name: string): boolean {
  return /\.ralph-draft-[0-9a-f]{1,8}$/.test(name);
}

/** On Windows, a file cannot be replaced while a virus scanner or an indexer has it open. They soon let go. */
export function despiteScanners(replace: () => void, { posixFiles }: System = system): void {
  for (let pause = 10; ; pause *= 2) {
    try {
      return replace();
    } catch (error) {
      const isHeld = !posixFiles && ['EPERM', 'EACCES', 'EBUSY'].includes(errorCode(error) ?? '');
      if (!isHeld || pause > 5000) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
}

/** The way from one path to another, with forward slashes as git and Nx write it. */
export function relativePath(from: string, to: string): string {
  return relative(from, to).split(sep).join('/');
}

/** A folder and those above it, nearest first, up to `top` or the file system's root. */
export function foldersUp(start: string, top?: string): string[] {
  const parent = dirname(start);
  return start === top || parent === start ? [start] : [start, ...foldersUp(parent, top)];
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

function takeAfter(path: string, { mode, uid, gid }: Stats): void {
  const made = statSync(path);
  // Only root may give a file away, and some file systems know no owners or modes.
  unlessFailing(['EPERM', 'EINVAL', 'ENOSYS', 'ENOTSUP'], () => {
    if (made.mode !== mode) chmodSync(path, mode);
    if (made.uid !== uid || made.gid !== gid) chownSync(path, uid, gid);
  });
}

export const MISSING = ['ENOENT', 'ENOTDIR'];
/** Git passes over such a path too. */
const UNREADABLE = [...MISSING, 'EACCES', 'EPERM', 'ELOOP', 'ENAMETOOLONG'];

/** What a call of the file system gives, or nothing where it fails with one of these codes. */
export function unlessFailing<T>(codes: readonly string[], call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    if (codes.includes(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

export function isUnreadable(error: unknown): boolean {
  return UNREADABLE.includes(errorCode(error) ?? '');
}

/** None for a folder that is gone, or closed to this user. */
export function entriesOf(folder: string): Dirent[] {
  return unlessFailing(UNREADABLE, () => readdirSync(folder, { withFileTypes: true })) ?? [];
}

/** Undefined for a path that is not there, as where a file stands in place of its folder. It follows no link. */
export function lookAt(path: string): Stats | undefined {
  return unlessFailing(UNREADABLE, () => lstatSync(path, { throwIfNoEntry: false }));
}

/** Removes a file or folder, even one that a tool has made read-only, as Go does with its modules. */
export function removeAll(path: string): void {
  // In Node 24.12, `rmSync` passes over a link that leads nowhere.
  if (lookAt(path)?.isSymbolicLink()) return unlinkSync(path);
  const unlock = (folder: string): void => {
    chmodSync(folder, 0o700);
    for (const entry of entriesOf(folder)) if (entry.isDirectory()) unlock(join(folder, entry.name));
  };
  try {
    rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  } catch (error) {
    if (!lookAt(path)?.isDirectory()) throw error;
    unlock(path);
    rmSync(path, { recursive: true, force: true });
  }
}
