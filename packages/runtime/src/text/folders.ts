import { chmodSync, lstatSync, readdirSync, rmSync, type Dirent, type Stats } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '../errors.js';

/** None for a folder that is gone, or closed to this user. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (isUnreadable(error)) return [];
    throw error;
  }
}

/** Git passes over such a path too. */
export function isUnreadable(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'ELOOP', 'ENAMETOOLONG'].includes(errorCode(error) ?? '');
}

/** Undefined for a path that is not there, as where a file stands in place of its folder. It follows no link. */
export function lookAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (isUnreadable(error)) return undefined;
    throw error;
  }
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
