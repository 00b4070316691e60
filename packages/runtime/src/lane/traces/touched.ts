import { existsSync, lstatSync, statSync, type Stats } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { fields, git, type Repo } from '../../git/git.js';
import { entriesOf } from '../../text/folders.js';

/** The tracked files that were written after a time, whatever they hold now, and the folders that were moved about. */
export async function filesWrittenSince(repo: Repo, time: number): Promise<string[]> {
  const files = fields(await git(repo, ['ls-files', '-z']));
  const folders = new Set(files.map((path) => posix.dirname(path)));
  for (const folder of folders) folders.add(posix.dirname(folder));
  folders.delete('.');
  return [...files, ...folders].filter((path) => {
    const stats = lookAt(join(repo.root, path));
    // A folder that only gains or loses a file has both its times set.
    return stats !== undefined && stats.ctimeMs > time && (!stats.isDirectory() || stats.mtimeMs < stats.ctimeMs);
  });
}

/** The same for a workspace's installed programs. Their status also changes whenever pnpm links them elsewhere. */
export function programsWrittenSince(root: string, time: number): string[] {
  return entriesOf(join(root, 'node_modules', '.bin'))
    .map(({ name }) => `node_modules/.bin/${name}`)
    .filter((path) => existsSync(join(root, path)))
    .filter((path) => [statSync, lstatSync].some((stat) => stat(join(root, path)).mtimeMs > time));
}

/** The same for one file. Where it is gone, the folder that lost it tells. */
export function wasWrittenSince(file: string, time: number): boolean {
  const stats = lookAt(file);
  return stats ? stats.ctimeMs > time : wasWrittenSince(dirname(file), time);
}

/** No program can set the time of the last status change back, as `touch` and `cp -p` do with that of the last write. */
export function lookAt(file: string): Stats | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false });
  } catch {
    // A file stands where its folder was.
    return undefined;
  }
}
