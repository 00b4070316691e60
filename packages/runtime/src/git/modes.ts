import { closeSync, lstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import type { ChangedFile } from './change.js';
import { fields, git, type Repo } from './git.js';

/**
 * Under `core.fileMode=false`, git stages a new script as one that cannot be run. This stages it as it is on disk, and
 * tells whether there was any. Some file systems show every file as executable, so a script is known by its `#!`.
 */
export async function stageScriptModes(repo: Repo, files: readonly ChangedFile[]): Promise<boolean> {
  const scripts = new Set(
    files.flatMap(({ path, status }) => (status === 'added' && isScript(join(repo.root, path)) ? path : [])),
  );
  if (scripts.size === 0) return false;
  const plain = fields(await git(repo, ['ls-files', '-z', '--stage'])).filter(
    (entry) => entry.startsWith('100644 ') && scripts.has(entry.slice(entry.indexOf('\t') + 1)),
  );
  if (plain.length === 0) return false;
  const input = plain.map((entry) => `${entry.replace('100644', '100755')}\0`).join('');
  await git(repo, ['update-index', '-z', '--index-info'], { input });
  return true;
}

function isScript(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || (stats.mode & 0o100) === 0) return false;
  const [file, start] = [openSync(path, 'r'), Buffer.alloc(2)];
  try {
    readSync(file, start);
  } finally {
    closeSync(file);
  }
  return start.toString() === '#!';
}
