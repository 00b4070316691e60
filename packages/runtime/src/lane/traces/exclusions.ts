import { join } from 'node:path';
import { fields, git, type Repo } from '../../git/git.js';
import { readIfPresent, replaceFile } from '../../text/files.js';

/** The lines of .git/info/exclude. */
export function readExclusions(repo: Repo): string[] {
  return (readIfPresent(fileOf(repo))?.toString() ?? '').split('\n');
}

/** Takes out each new line that covers a tracked file. Git still sees such a file, but Nx leaves it out of its hashes. */
export async function uncoverTrackedFiles(repo: Repo, earlier: readonly string[]): Promise<void> {
  const blinding: string[] = [];
  for (const line of readExclusions(repo).filter((each) => /^[^#!\s]/.test(each) && !earlier.includes(each))) {
    const covered = await git(repo, ['ls-files', '-z', '--cached', '--ignored', `--exclude=${line.trimEnd()}`]);
    if (fields(covered).length > 0) blinding.push(line);
  }
  if (blinding.length === 0) return;
  const kept = readExclusions(repo).filter((line) => !blinding.includes(line));
  replaceFile(fileOf(repo), kept.join('\n'));
}

function fileOf(repo: Repo): string {
  return join(repo.commonDir, 'info', 'exclude');
}
