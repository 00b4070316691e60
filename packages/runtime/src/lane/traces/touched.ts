import { lstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fields, git, type Repo } from '../../git/git.js';

/** The tracked files that were written after a time, whatever they hold now. */
export async function filesWrittenSince(repo: Repo, time: number): Promise<string[]> {
  return fields(await git(repo, ['ls-files', '-z'])).filter((path) => {
    const stats = lookAt(join(repo.root, path));
    return stats !== undefined && !stats.isDirectory() && stats.ctimeMs > time;
  });
}

/** The same for one file. Where it is gone, the folder that lost it tells. */
export function wasWrittenSince(file: string, time: number): boolean {
  const stats = lookAt(file);
  return stats ? stats.ctimeMs > time : wasWrittenSince(dirname(file), time);
}

/** No program can set the time of the last status change back, as `touch` and `cp -p` do with that of the last write. */
function lookAt(file: string): { ctimeMs: number; isDirectory(): boolean } | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false });
  } catch {
    // A file stands where its folder was.
    return undefined;
  }
}
