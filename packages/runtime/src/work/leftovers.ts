import type { Change } from '../git/change.js';
import { fields, git, type Repo } from '../git/git.js';
import { excludeLocally, pathAndFolders } from '../git/ignored.js';
import { literal, resetPaths, restorePaths } from '../git/tree.js';
import { leftoversIn, unwantedAmong } from '../workspace/kinds/output.js';
import { listSome } from '../text/words.js';
import type { WorkingCopy } from '../trees/working-copy.js';
import type { Assignment } from './assignment.js';

const HEADING = "# Ralph: a tool's leftovers, which no rule of the project ignores";

/** Takes what a tool left behind out of a change, so that it counts as no work. Returns what to log, if there was any. */
export async function dropLeftovers(
  { repo, journal }: WorkingCopy,
  change: Change,
  assignment: Assignment,
): Promise<string[]> {
  if (!repo) return [];
  const { unwanted, empty } = await leftoversOf(repo, change, assignment);
  if (unwanted.length > 0) journal.write({ unseen: [...journal.data.unseen, ...unwanted] });
  // In the checkout they stay, and the user would commit them next.
  if (journal.data.index === undefined) excludeLocally(repo, unwanted, HEADING);
  await resetPaths(repo, change.base, unwanted);
  await restorePaths(repo, change.base, empty);
  return [
    ...(unwanted.length > 0
      ? [`Left ${listSome(unwanted)} out of the change. No rule of the project ignores it.`]
      : []),
    ...(empty.length > 0 ? [`Removed the empty ${listSome(empty)}, which a tool left behind.`] : []),
  ];
}

export async function leftoversOf(
  repo: Repo,
  change: Change,
  assignment: Assignment,
): Promise<{ unwanted: string[]; empty: string[] }> {
  const { ref, description, criteria, files } = assignment;
  const { unwanted: found, empty } = leftoversIn(
    change.files,
    [ref.title, description, ...criteria, ...files].join('\n'),
  );
  const unwanted: string[] = [];
  for (const path of found) {
    // A project may well commit its packages.
    const tracked = await git(repo, ['ls-tree', '-z', '--name-only', change.base, '--', ...literal([path])]);
    if (fields(tracked).length === 0) unwanted.push(path);
  }
  return { unwanted, empty };
}

/** For a tree's `uncommitted` paths before a run: those that are no leftovers, and a way to have git ignore the rest. */
export async function sortOutLeftovers(
  repo: Repo,
  uncommitted: readonly string[],
): Promise<{ others: string[]; exclude(): string | undefined }> {
  const unwanted: string[] = [];
  for (const path of unwantedAmong(uncommitted))
    if ((await git(repo, ['ls-files', '-z', '--', ...literal([path])])) === '') unwanted.push(path);
  return {
    others: uncommitted.filter((path) => !pathAndFolders(path).some((each) => unwanted.includes(each))),
    exclude: () =>
      excludeLocally(repo, unwanted, HEADING) === ''
        ? undefined
        : `No rule ignored ${listSome(unwanted)}, so Ralph has added one to .git/info/exclude.`,
  };
}
