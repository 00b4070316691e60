import { pathsOf } from '../git/change.js';
import { pathAndFolders } from '../git/ignored.js';
import { leftoversIn } from '../workspace/kinds/output.js';
import { isPrivate } from './private-files.js';
import type { WorkingCopy } from './working-copy.js';

/** Takes into the work what a fixer, a check or a hook has made of it in the check tree. Returns the paths. */
export async function takeRewrites(copy: WorkingCopy, before: string, after: string): Promise<string[]> {
  const paths = await rewritesIn(copy, before, after);
  // In the user's checkout, such a file may have been edited meanwhile.
  const edited = new Set(paths.length > 0 ? pathsOf((await copy.since(before)).files) : []);
  const taken = paths.filter((path) => !edited.has(path) && !isPrivate(copy.journal.data, path));
  await copy.take(after, taken);
  return paths;
}

/** The same paths, with nothing taken. */
export async function rewritesIn(copy: WorkingCopy, before: string, after: string): Promise<string[]> {
  // Where the change has dropped an ignore rule, what that covered still stays out of every commit.
  const files = (await copy.between(before, after)).files.filter(
    ({ path, status }) => status !== 'added' || !isPrivate(copy.journal.data, path),
  );
  const { unwanted, empty } = leftoversIn(files, '');
  const dropped = new Set([...unwanted, ...empty, ...copy.journal.data.unseen]);
  return pathsOf(files).filter((path) => !pathAndFolders(path).some((each) => dropped.has(each)));
}
