import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { isOutputFolder } from '../workspace/kinds/output.js';
import { entriesOf, isUnreadable, lookAt } from '../text/files.js';

const MOST_ENTRIES = 5000;
const MAY_HOLD_DATA = /secret|credential|data|cert|key|ssh|aws|private/i;
/** Shorter files are alike by chance. */
const COMPARED_BYTES = { least: 8, most: 64 * 1024 * 1024 };

/** An inode, the time of its last write and, for a file, that of its birth. A move changes none. */
export function stampOf(path: string): string {
  const stats = lookAt(path);
  if (!stats) return '';
  return `${stats.ino} ${stats.mtimeMs}${stats.isFile() && stats.birthtimeMs > 0 ? ` ${stats.birthtimeMs}` : ''}`;
}

/** Tells whether a path holds what had one of these stamps. An inode alone would not do, since it is used again. */
export function stampTest(stamps: readonly string[]): (path: string) => boolean {
  const keysOf = (stamp: string): string[] => {
    const [inode, ...times] = stamp.split(' ');
    return times.map((time, at) => `${inode} ${at} ${time}`);
  };
  const known = new Set(stamps.flatMap(keysOf));
  return (path) => known.size > 0 && keysOf(stampOf(path)).some((key) => known.has(key));
}

/** Ignored files and folders with what is in them, level by level and up to a limit. Tools' output is not entered. */
export function withContents(root: string, ignored: readonly string[]): string[] {
  const found = [...ignored];
  for (const path of found) {
    if (found.length >= MOST_ENTRIES) break;
    if (!path.endsWith('/') || (isOutputFolder(path) && !MAY_HOLD_DATA.test(posix.basename(path)))) continue;
    for (const entry of entriesOf(join(root, path)).slice(0, MOST_ENTRIES - found.length))
      found.push(path + entry.name + (entry.isDirectory() ? '/' : ''));
  }
  return found.slice(0, MOST_ENTRIES);
}

/** Those of some files that hold the same bytes as one of the `originals`. Only files of equal size are read. */
export function copiesAmong(root: string, paths: readonly string[], originals: readonly string[]): string[] {
  const sizeOf = (path: string): number => {
    const stats = lookAt(join(root, path));
    return stats?.isFile() ? stats.size : 0;
  };
  const bySize = new Map<number, string[]>();
  for (const path of paths.length > 0 ? originals : []) {
    const size = sizeOf(path);
    if (size < COMPARED_BYTES.least || size > COMPARED_BYTES.most) continue;
    if (!bySize.get(size)?.push(path)) bySize.set(size, [path]);
  }
  return paths.filter((path) => {
    const alike = bySize.get(sizeOf(path));
    const bytes = alike && bytesOf(join(root, path));
    return bytes && alike.some((original) => bytesOf(join(root, original))?.equals(bytes));
  });
}

function bytesOf(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (isUnreadable(error)) return undefined;
    throw error;
  }
}
