import { lstatSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { pathsOf, readBlobs, type Change } from '../../git/change.js';
import { fields, git, type Repo } from '../../git/git.js';
import { readHead } from '../../git/head.js';
import { pathAndFolders } from '../../git/ignored.js';
import { treeWith } from '../../git/overlay.js';
import { restorePaths } from '../../git/tree.js';
import { readText } from '../../text/files.js';

/** What the working tree holds for a while, and the paths at which that differs from its own files. */
export interface Loan {
  tree: string;
  paths: string[];
}

/** `change` leads from the tree to be lent to the latest snapshot. Files that git does not track stay as they are. */
export async function planLoan(repo: Repo, change: Change): Promise<Loan> {
  const { free, occupied } = await splitByOccupied(repo, change);
  const overlay = { from: change.tree, paths: occupied, texts: new Map<string, string>() };
  return { tree: await treeWith(repo, change.base, overlay, tmpdir()), paths: free };
}

/** A path is `occupied` where taking the change back would overwrite what no snapshot holds, as after `git rm --cached`. */
export async function splitByOccupied(repo: Repo, { files }: Change): Promise<{ free: string[]; occupied: string[] }> {
  const blocked = files.flatMap(({ status, path, from }) => {
    const gone = status === 'deleted' ? path : from;
    const obstacle = gone === undefined ? undefined : obstacleTo(repo.root, gone);
    return gone === undefined || obstacle === undefined ? [] : { gone, obstacle };
  });
  const args = ['ls-files', '-z', '--others', '--directory', '--no-empty-directory'];
  const untracked = blocked.length > 0 ? fields(await git(repo, args)).map((path) => path.replace(/\/?$/, '/')) : [];
  const occupied = new Set(
    blocked
      .filter(({ obstacle }) => untracked.some((path) => path.startsWith(obstacle) || obstacle.startsWith(path)))
      .map(({ gone }) => gone),
  );
  return { free: pathsOf(files).filter((path) => !occupied.has(path)), occupied: [...occupied] };
}

/**
 * Puts back the ignore files that are still as they were lent, and returns them. This comes before any snapshot,
 * which would take what only the tree's `own` rules cover for something written meanwhile.
 */
export async function returnIgnoreRules(repo: Repo, own: string, { tree, paths }: Loan): Promise<string[]> {
  const files = paths.filter((path) => posix.basename(path) === '.gitignore');
  const lent = await readBlobs(
    repo,
    files.map((path) => `${tree}:${path}`),
  );
  const rulesIn = (text = ''): string => text.replaceAll('\r', '').trim();
  const untouched = files.filter((path) =>
    ['', rulesIn(lent.get(`${tree}:${path}`)?.toString())].includes(rulesIn(readText(join(repo.root, path)))),
  );
  await restorePaths(repo, own, untouched);
  return untouched;
}

/** The files that someone has committed or pulled since `head`, and that the attempt does not touch. */
export async function committedSince(
  copy: { repo: Repo; between(base: string, tree: string): Promise<Change> },
  head: string | undefined,
  attempt: string,
): Promise<Set<string>> {
  const { commit } = await readHead(copy.repo);
  if (head === undefined || commit === undefined || commit === head) return new Set();
  const touched = new Set(pathsOf((await copy.between(head, attempt)).files));
  return new Set(pathsOf((await copy.between(head, commit)).files).filter((path) => !touched.has(path)));
}

/** What git would remove in order to write a file: anything at its path, or a file in place of one of its folders. */
function obstacleTo(root: string, path: string): string | undefined {
  for (const step of pathAndFolders(path).map((each) => each.replace(/\/$/, ''))) {
    const stats = lstatSync(join(root, step), { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (step === path || !stats.isDirectory()) return `${step}/`;
  }
  return undefined;
}
