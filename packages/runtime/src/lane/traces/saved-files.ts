import { chmodSync, lstatSync, readFileSync, rmSync, statSync } from 'node:fs';
import { replaceFile } from '../../text/files.js';

/** A file that git cannot put back. */
export interface SavedFile {
  path: string;
  bytes: Buffer;
  mode: number;
}

const MOST_BYTES = 8 * 1024 * 1024;

/** Passes over what is missing, huge or no regular file. */
export function saveFiles(paths: readonly string[]): SavedFile[] {
  return paths.flatMap((path) => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size <= MOST_BYTES ? { path, bytes: readFileSync(path), mode: stats.mode } : [];
  });
}

export function hasChanged({ path, bytes, mode }: SavedFile): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.mode !== mode || stats.size !== bytes.length || !readFileSync(path).equals(bytes);
}

export function putBack({ path, bytes, mode }: SavedFile): void {
  // A link in its place must not be followed.
  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(path);
  replaceFile(path, bytes);
  chmodSync(path, mode);
}
