import { fields, git, tryGit, type Repo } from './git.js';

export interface ChangedFile {
  /** From the repository's root. For a rename, the new path. */
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  /** The old path of a rename. */
  from?: string;
  additions: number;
  deletions: number;
  binary: boolean;
  /** Object ids for `readBlobs`; absent on the side where the file doesn't exist. */
  before?: string;
  after?: string;
  /** The commit of a nested repository, whose files git does not hold. */
  gitlink?: boolean;
}

/** All that differs between two trees. */
export interface Change {
  /** A commit or a tree. */
  base: string;
  tree: string;
  files: ChangedFile[];
}

const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

export async function diffTrees(repo: Repo, base: string, tree: string): Promise<Change> {
  const output = fields(await git(repo, ['diff-tree', '-r', '-z', '-M', '--raw', '--numstat', base, tree]));
  const files: ChangedFile[] = [];
  let at = 0;
  const next = (): string => output[at++] ?? '';

  // git lists every file once with its modes and ids, then again with its line counts.
  while (output[at]?.startsWith(':')) {
    const [, mode, before = '', after = '', letter = ''] = next().split(' ');
    const status = STATUSES[letter.charAt(0)] ?? 'modified';
    files.push({
      ...(status === 'renamed' && { from: next() }),
      path: next(),
      status,
      additions: 0,
      deletions: 0,
      binary: false,
      ...(status !== 'added' && { before }),
      ...(status !== 'deleted' && { after }),
      ...(mode === '160000' && { gitlink: true }),
    });
  }
  for (const file of files) {
    const [additions, deletions] = next().split('\t');
    if (file.status === 'renamed') at += 2;
    file.binary = additions === '-';
    file.additions = Number(additions) || 0;
    file.deletions = Number(deletions) || 0;
  }
  return { base, tree, files };
}

/** Every path that a change touches: both ends of a rename. */
export function pathsOf(files: readonly ChangedFile[]): string[] {
  return files.flatMap(({ path, from }) => (from === undefined ? [path] : [from, path]));
}

/** Reads many objects with one process. A name is an object id or `tree:path`; missing ones are left out. */
export async function readBlobs(repo: Repo, names: readonly string[]): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  if (names.length === 0) return blobs;
  const { stdout } = await tryGit(repo, ['cat-file', '--batch'], { input: `${names.join('\n')}\n` });
  let at = 0;
  for (const name of names) {
    const end = stdout.indexOf('\n', at);
    const [, type, size] = /^[0-9a-f]+ (\w+) (\d+)$/.exec(stdout.toString('utf8', at, end)) ?? [];
    at = end + 1;
    if (size === undefined) continue;
    if (type === 'blob') blobs.set(name, stdout.subarray(at, at + Number(size)));
    at += Number(size) + 1;
  }
  return blobs;
}
