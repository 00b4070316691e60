import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { diffTrees, pathsOf } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import type { Head } from '../../git/head.js';
import { readCommits } from '../../git/history.js';
import type { Session } from '../../session/session.js';
import { digest, localRoot } from '../../record/local/folders.js';
import { isAfterDeath, type JournalData } from '../../record/local/journal.js';
import { lookAt, readIfPresent, removeAll } from '../../text/files.js';
import { belongsToLoop } from '../../workspace/own-files.js';
import type { WorkingCopy } from '../working-copy.js';

/** What only a journal of version 1 or 2 can tell of. Those runs made their experiments in the work tree. */

/**
 * Puts back the files that a killed run had swapped for an experiment, and no others. Where anyone has edited one of
 * them since, or HEAD has moved, those stay as they are, and the tree from before the experiment is parked.
 */
export async function undoExperiment(copy: WorkingCopy, { carrying }: JournalData, head: Head): Promise<void> {
  const { tree: own, lent } = carrying ?? {};
  if (own === undefined || lent === undefined) return;
  const differing = async (tree: string): Promise<Set<string>> => new Set(pathsOf((await copy.since(tree)).files));
  const [notOwn, notLent] = [await differing(own), await differing(lent.tree)];
  const swapped = pathsOf((await copy.between(own, lent.tree)).files).filter((path) => notOwn.has(path));
  // A kill may fall between deleting a file and writing it.
  const isHalfWritten = (path: string): boolean => !lookAt(join(copy.root, path))?.size;
  const untouched =
    head.commit === lent.head ? swapped.filter((path) => !notLent.has(path) || isHalfWritten(path)) : [];
  const ref = untouched.length < swapped.length && (await copy.park(own, 'killed'));
  await copy.take(own, untouched);
  const result = ref ? `The tree has changed since, and ${ref} has it as it was.` : 'The files are back as they were.';
  if (swapped.length > 0) copy.session.warn(`A run was killed during an experiment. ${result}`);
}

/** The commit that a run had made in the checkout, and not yet noted. */
export async function unnotedCommit(repo: Repo, data: JournalData, tip: string): Promise<string | undefined> {
  const made = data.committing && (await readCommits(repo, ['--first-parent', tip, '--not', data.base])).at(-1);
  if (!made || !made.kind || !data.committing) return undefined;
  const { files } = await diffTrees(repo, data.committing, made.sha);
  return files.every(({ path }) => belongsToLoop(data.layout, path)) ? made.sha : undefined;
}

/** Undoes what the agent's last call did to hooks and overlooked files, of which copies were made. Later edits stay. */
export function restoreSavedFiles(session: Session, repo: Repo, data: JournalData, lastAliveMs: number): void {
  for (const path of Object.values(data.saved ?? {}).flat()) {
    const copy = join(localRoot(repo, repo.root), 'saved', digest(data.root), digest(path));
    const [before, now] = [lookAt(copy), lookAt(path)];
    if (!before || (before.mode === now?.mode && isDeepStrictEqual(readIfPresent(copy), readIfPresent(path)))) continue;
    if (isAfterDeath(now?.ctimeMs ?? 0, lastAliveMs)) {
      session.warn(`Left ${path} as it was written after the kill. The version from before is ${copy}.`);
      continue;
    }
    if (now) cpSync(path, `${copy}.edited`, { recursive: true, verbatimSymlinks: true });
    removeAll(path);
    cpSync(copy, path, { recursive: true, verbatimSymlinks: true });
    session.warn(`Undid what the killed run's agent did to ${path}.${now ? ` A copy is kept as ${copy}.edited.` : ''}`);
  }
}
