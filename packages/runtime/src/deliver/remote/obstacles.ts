import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../../errors.js';
import { diffTrees } from '../../git/change.js';
import { git, tryGit, type Repo } from '../../git/git.js';
import { foldersAbove, ignoredAmong, listIgnored } from '../../git/ignored.js';
import { overlookedPaths } from '../../git/tree.js';
import { lookAt } from '../../text/files.js';
import { listSome } from '../../text/words.js';

export async function refuseToOverwrite(repo: Repo, from: string, to: string): Promise<void> {
  const inTheWay = await unseenInTheWay(repo, from, to);
  if (inTheWay.length === 0) return;
  throw new RalphError(
    `Catching up with the remote would overwrite your ${listSome(inTheWay)}, which git ignores or overlooks here.`,
    'Keep a copy, then delete the file or take your edit back, and run again.',
  );
}

/** What git would overwrite without a word on the way between two trees: files that it ignores, and edits that it overlooks. */
export async function unseenInTheWay(repo: Repo, from: string, to: string): Promise<string[]> {
  const { files } = await diffTrees(repo, from, to);
  const statOf = (path: string): Stats | undefined => lookAt(join(repo.root, path));
  const differs = async (path: string, blob: string | undefined): Promise<boolean> =>
    !statOf(path)?.isFile() || (await git(repo, ['hash-object', '--', path])) !== blob;

  // A file may also stand where a folder is to come.
  const arriving = files.filter(({ status }) => status === 'added' || status === 'renamed');
  const folders = arriving.flatMap(({ path }) => foldersAbove(path));
  const taken = [
    ...arriving.map(({ path }) => path).filter(statOf),
    ...[...new Set(folders)].filter((path) => statOf(path)?.isDirectory() === false),
  ];
  const inTheWay: string[] = [];
  for (const path of await ignoredAmong(repo, taken))
    if (await differs(path, arriving.find((file) => file.path === path)?.after)) inTheWay.push(path);
  const doomed = taken.flatMap((path) => (statOf(path)?.isDirectory() ? `${path}/` : []));
  if (doomed.length > 0)
    inTheWay.push(...(await listIgnored(repo)).filter((path) => doomed.some((folder) => path.startsWith(folder))));
  const overlooked = new Set(await overlookedPaths(repo));
  for (const { path, from: old = path, before } of files) {
    if (!overlooked.has(old) || !statOf(old)) continue;
    if (await differs(old, before)) inTheWay.push(old);
    // Git never refreshes what it knows of such a file, and would still object to an edit that was taken back.
    else await tryGit(repo, ['checkout-index', '-q', '-f', '-u', '--', old]);
  }
  return [...new Set(inTheWay)];
}
