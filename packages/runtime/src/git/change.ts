import { fields, git, gitError, literal, MOST_BYTES, streamGit, type Repo } from './git.js';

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

/** Whether an object id is that of an empty file, under SHA-1 or SHA-256. */
export function isEmptyBlob(id = ''): boolean {
  return /^(e69de29bb2d1|473a0f4c3be8)/.test(id);
}

const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

export async function diffTrees(repo: Repo, base: string, tree: string): Promise<Change> {
  const args = ['diff-tree', '-r', '-z', '-M', '--raw', '--numstat', '--ignore-submodules=none'];
  const output = fields(await git(repo, [...args, base, tree]));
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
export function pathsOf(files: readonly Pick<ChangedFile, 'path' | 'from'>[]): string[] {
  return files.flatMap(({ path, from }) => (from === undefined ? [path] : [from, path]));
}

/** One file of a tree. */
export async function readBlob(repo: Repo, tree: string, path: string): Promise<Buffer | undefined> {
  return [...(await readBlobs(repo, [`${tree}:${path}`])).values()][0];
}

/** Reads many objects with one process. A name is an object id or `tree:path`; one that names no file is left out. */
export async function readBlobs(repo: Repo, names: readonly string[]): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  let total = 0;
  for await (const [name, bytes] of streamBlobs(repo, names, MOST_BYTES + 1)) {
    if ((total += bytes.length) > MOST_BYTES) throw gitError(['cat-file'], `${name} is too large to read.`);
    blobs.set(name, bytes);
  }
  // Git says "missing" both of a path that a tree lacks, and of one whose object is lost.
  for (const name of names.filter((each) => !blobs.has(each))) {
    const [, tree, path] = /^(.+?):(.+)$/.exec(name) ?? [];
    if (tree && path && /^\d+ blob /.test(await git(repo, ['ls-tree', tree, '--', ...literal([path])]))) {
      throw gitError(['cat-file'], `The object for ${name} is missing.`);
    }
  }
  return blobs;
}

/** The files of a tree, or those of them that lie at or below some paths. */
export async function filesInTree(repo: Repo, tree: string, ...paths: string[]): Promise<string[]> {
  return fields(await git(repo, ['ls-tree', '-r', '-z', '--name-only', tree, '--', ...literal(paths)]));
}

/**
 * The first `mostBytes` of each blob, from one git process whose output is never held whole.
 * A name is an object id or `tree:path`. One that names no blob is left out; a damaged object is an error.
 */
export async function* streamBlobs(
  repo: Repo,
  names: readonly string[],
  mostBytes: number,
): AsyncGenerator<[name: string, head: Buffer]> {
  const unique = [...new Set(names)];
  if (unique.length === 0) return;
  let answered = 0;
  let header = '';
  let object: { name: string; type?: string; size: number; seen: number; head: Buffer } | undefined;
  for await (let chunk of streamGit(repo, ['cat-file', '--batch'], `${unique.join('\n')}\n`)) {
    while (chunk.length > 0) {
      if (object) {
        // One line break follows the content.
        const part = chunk.subarray(0, object.size + 1 - object.seen);
        if (object.seen < object.head.length) part.copy(object.head, object.seen);
        object.seen += part.length;
        chunk = chunk.subarray(part.length);
        if (object.seen <= object.size) break;
        if (object.type === 'blob') yield [object.name, object.head];
        object = undefined;
      } else {
        const end = chunk.indexOf('\n');
        header += chunk.toString('latin1', 0, end < 0 ? undefined : end);
        if (end < 0) break;
        const name = unique[answered++] ?? '';
        const [, type, digits] = /^[0-9a-f]+ (\w+) (\d+)$/.exec(header) ?? [];
        const size = Number(digits);
        if (type) object = { name, type, size, seen: 0, head: Buffer.alloc(Math.min(size, mostBytes)) };
        header = '';
        chunk = chunk.subarray(end + 1);
      }
    }
  }
}

/** Every path that is changed, staged or new. It writes nothing, not even the index. */
export async function uncommittedPaths(repo: Repo): Promise<string[]> {
  const args = ['--no-optional-locks', 'status', '--porcelain', '-z', '--no-renames', '--untracked-files=all'];
  return fields(await git(repo, args)).map((entry) => entry.slice(3));
}
