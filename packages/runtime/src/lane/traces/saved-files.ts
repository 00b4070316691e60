import { chmodSync, copyFileSync, cpSync, mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Repo } from '../../git/git.js';
import { digest, localRoot } from '../../state/local/folders.js';
import { refuseWriteBeyondFence } from '../../text/fences.js';
import { replaceFile } from '../../text/files.js';
import { lookAt } from './touched.js';

/** A file or a link that git cannot put back. Its copy is on disk, and so outlasts a kill. */
export interface SavedFile {
  path: string;
  copy: string;
}

const MOST_BYTES = 8 * 1024 * 1024;

/** Passes over what is missing, huge, or neither a file nor a link. Returns the others. */
export function saveFiles(repo: Repo, paths: readonly string[]): string[] {
  return paths.filter((path) => {
    const stats = lookAt(path);
    if (!stats || !(stats.isFile() || stats.isSymbolicLink()) || stats.size > MOST_BYTES) return false;
    const { copy } = savedFile(repo, path);
    mkdirSync(dirname(copy), { recursive: true });
    rmSync(copy, { force: true });
    if (stats.isFile()) copyFileSync(path, copy);
    else symlinkSync(readlinkSync(path), copy);
    return true;
  });
}

export function dropSavedFiles(repo: Repo): void {
  rmSync(folderOf(repo), { recursive: true, force: true });
}

/** Those of some saved files that differ from their copies. */
export function changedAmong(repo: Repo, paths: readonly string[] = []): SavedFile[] {
  return paths.map((path) => savedFile(repo, path)).filter(hasChanged);
}

/** Copies a file as it is now, if it is there. */
export function keepCopy(path: string, to: string): void {
  if (lookAt(path)) cpSync(path, to, { recursive: true, verbatimSymlinks: true });
}

export function putBack({ path, copy }: SavedFile): void {
  const saved = lookAt(copy);
  refuseWriteBeyondFence(dirname(path));
  // A link in its place must not be followed.
  if (!saved?.isFile() || lookAt(path)?.isSymbolicLink()) rmSync(path, { force: true });
  if (saved?.isFile()) {
    replaceFile(path, readFileSync(copy));
    chmodSync(path, saved.mode);
  } else {
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(readlinkSync(copy), path);
  }
}

function hasChanged({ path, copy }: SavedFile): boolean {
  const [now, saved] = [lookAt(path), lookAt(copy)];
  if (!saved) return false;
  if (now?.mode !== saved.mode || now.size !== saved.size) return true;
  return saved.isFile() ? !readFileSync(path).equals(readFileSync(copy)) : readlinkSync(path) !== readlinkSync(copy);
}

function savedFile(repo: Repo, path: string): SavedFile {
  return { path, copy: join(folderOf(repo), digest(path)) };
}

function folderOf(repo: Repo): string {
  return join(localRoot(repo, repo.root), 'saved', digest(repo.root));
}
