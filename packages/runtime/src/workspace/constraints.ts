/** Which constraints apply, to a run and to `ralph guard` or `ralph check` alike. */
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError } from '../errors.js';
import { parseConstraints } from '../judge/guards/constraints.js';
import { readIfPresent, relativePath } from '../text/files.js';
import { listSome } from '../text/words.js';
import type { Location } from './locate.js';
import { pathAmong } from './projects.js';

type Place = Pick<Location, 'workspace' | 'home'>;
type Found = ReturnType<typeof parseConstraints> & { path: string };

/**
 * The file that the option names. Otherwise the places beside the plan, where the checks start, and at the workspace's
 * root. Paths are absolute. Several `plans` can only share a file.
 */
export function constraintsFiles({ workspace, home }: Place, plans: readonly string[], named?: string): string[] {
  const { cwd, root, nxRoot } = workspace;
  if (named !== undefined) {
    const path = pathAmong([cwd, home, nxRoot ?? root], named);
    if (existsSync(path)) return [path];
    throw new UsageError(`There is no file ${named}.`, 'Give --constraints a file that exists.');
  }
  const filesIn = (folders: string[]): string[] => [...new Set(folders)].map((each) => join(each, 'constraints.json'));
  const [beside, shared] = [plans.map((plan) => dirname(plan)), [home, nxRoot ?? root]];
  if (new Set(beside).size < 2) return filesIn([...beside, ...shared]);
  const own = filesIn(beside).filter(existsSync);
  if (own.length === 0 || filesIn(shared).some(existsSync)) return filesIn(shared);
  throw new UsageError(
    `The plans here have limits of their own: ${listSome(own.map((path) => relativePath(root, path)))}.`,
    'Choose with --project, --plan or --constraints.',
  );
}

/** The first of the files that exists. Its `path` is from the repository's root. */
export function readConstraints(root: string, files: readonly string[], read = readIfPresent): Found | undefined {
  for (const file of files) {
    const [path, bytes] = [relativePath(root, file), read(file)];
    if (bytes) return { path, ...parseConstraints(bytes, path) };
  }
  return undefined;
}
