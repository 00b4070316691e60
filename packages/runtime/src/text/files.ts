import { mkdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, isAbsolute, relative, sep } from 'node:path';
import type WriteFileAtomic from 'write-file-atomic';
import { errorCode } from '../errors.js';

export function readIfPresent(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Replaces a file in one step, so that a kill or a full disk never leaves half of it. */
export function writeWhole(path: string, content: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true });
  // Loaded here, so that commands which only read start quickly.
  const writeFileAtomic = createRequire(import.meta.url)('write-file-atomic') as typeof WriteFileAtomic;
  writeFileAtomic.sync(path, Buffer.from(content), { fsync: false });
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
