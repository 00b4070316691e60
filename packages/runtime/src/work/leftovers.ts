import type { Change } from '../git/change.js';
import { fields, git } from '../git/git.js';
import { excludeLocally } from '../git/ignored.js';
import { literal, resetPaths, restorePaths } from '../git/tree.js';
import { leftoversIn } from '../guard/leftovers.js';
import type { WorkingCopy } from '../lane/working-copy.js';
import { listSome } from '../text/words.js';
import type { Assignment } from './assignment.js';

const HEADING = "# Ralph: a tool's leftovers, which no rule of the project ignores";

/** Takes what a tool left behind out of a change, so that it counts as no work. Returns what to log, if there was any. */
export async function dropLeftovers({ repo }: WorkingCopy, change: Change, assignment: Assignment): Promise<string[]> {
  if (!repo) return [];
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

  excludeLocally(repo, unwanted, HEADING);
  await resetPaths(repo, change.base, unwanted);
  await restorePaths(repo, change.base, empty);
  return [
    ...(unwanted.length > 0 ? [`Left ${listSome(unwanted)} out of the change, with a rule in .git/info/exclude.`] : []),
    ...(empty.length > 0 ? [`Removed the empty ${listSome(empty)}, which a tool left behind.`] : []),
  ];
}
