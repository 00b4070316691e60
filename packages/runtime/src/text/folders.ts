import { chmodSync, lstatSync, readdirSync, rmSync, type Dirent, type Stats } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '../errors.js';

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
