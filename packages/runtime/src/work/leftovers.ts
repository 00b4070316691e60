import { filesInTree, type Change } from '../git/change.js';
import { literal, type Repo } from '../git/git.js';
import { excludeLocally, trackedFiles } from '../git/ignored.js';
import { resetPaths, restorePaths } from '../git/tree.js';
import type { Phase } from '../plan/plan.js';
import { listSome } from '../text/words.js';
import type { WorkingCopy } from '../trees/working-copy.js';
import { leftoversIn, unwantedAmong } from '../workspace/kinds/output.js';

export const LEFTOVERS = "# Ralph: a tool's leftovers, which no rule of the project ignores";

/** Takes what a tool left behind out of a change, so that it counts as no work. Returns what to log, if there was any. */
export async function dropLeftovers({ repo, journal }: WorkingCopy, change: Change, phase: Phase): Promise<string[]> {
  if (!repo) return [];
  const { unwanted, empty } = await leftoversOf(repo, change, phase);
  if (unwanted.length > 0) journal.write({ unseen: [...journal.data.unseen, ...unwanted] });
  // In the checkout they stay, and the user would commit them next.
  if (journal.data.index === undefined) excludeLocally(repo, unwanted, LEFTOVERS);
  await resetPaths(repo, change.base, unwanted);
  await restorePaths(repo, change.base, empty);
  const notes: string[] = [];
  if (unwanted.length > 0)
    notes.push(`Left ${listSome(unwanted)} out of the change. No rule of the project ignores it.`);
  if (empty.length > 0) notes.push(`Removed the empty ${listSome(empty)}, which a tool left behind.`);
  return notes;
}

export async function leftoversOf(repo: Repo, change: Change, phase: Phase): Promise<ReturnType<typeof leftoversIn>> {
  const task = [phase.title, phase.description, ...phase.criteria, ...phase.files].join('\n');
  const { unwanted: found, empty } = leftoversIn(change.files, task);
  const unwanted: string[] = [];
  // A project may well commit its packages.
  for (const path of found) if ((await filesInTree(repo, change.base, path)).length === 0) unwanted.push(path);
  return { unwanted, empty };
}

/** For a tree's `uncommitted` paths before a run: those that are leftovers, or the folders that hold them. */
export async function leftoversAmong(repo: Repo, uncommitted: readonly string[]): Promise<string[]> {
  const unwanted: string[] = [];
  for (const path of unwantedAmong(uncommitted))
    if ((await trackedFiles(repo, literal([path]))).length === 0) unwanted.push(path);
  return unwanted;
}
