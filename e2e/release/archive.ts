/**
 * A repository as two text files. `history.txt` is a `git fast-export` stream, which gives back the same hashes.
 * `files.txt` has what no ref reaches: loose objects, the index, uncommitted and ignored files, reflogs, hooks,
 * `.git/ralph`, and the files under HOME.
 */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { folderWith, writeFiles } from '../../tools/fixtures/folder.js';
import { bareEnv, repositoryAt, type Repository } from '../../tools/fixtures/repository.js';

export const STORED: string = fileURLToPath(new URL('stored', import.meta.url));

/** Above the highest process id that Linux or macOS gives out. */
const DEAD_PID = 2 ** 22 + 1;
const ALL_REFS = '--glob=refs/*';
const IN_GIT_FOLDER = /^\.git\/(ralph\/|info\/exclude$|hooks\/[^.]+$|(worktrees\/[^/]+\/)?logs\/)/;
const DIGEST_LENGTHS: Record<string, number> = { sha1: 10, sha256: 16 };
const HEADER = /\n==> (.+) <==\n/;

/** The names of the frozen releases. */
export function releases(): string[] {
  return readdirSync(STORED);
}

/** Those that have a scene. A scene that was added later is missing from earlier releases. */
export function releasesWith(scene: string): string[] {
  return releases().filter((release) => existsSync(join(STORED, release, scene)));
}

export function store(repo: Repository, folder: string): void {
  const worktrees = [...repo.git('worktree', 'list', '--porcelain').matchAll(/^worktree (.*)\nHEAD (.*)\ndetached/gm)];
  const roots = [repo.root, ...worktrees.map(([, root = '']) => root)];
  const paths = [
    ...roots.flatMap((root) => uncommittedIn(root, repo)),
    ...filesUnder(join(repo.root, '.git')).filter((path) => IN_GIT_FOLDER.test(relative(repo.root, path))),
    ...filesUnder(homeOf(repo)).filter((path) => !roots.some((root) => path.startsWith(`${root}/`))),
  ];
  const parts = [
    ...looseObjectsOf(repo),
    ...worktrees.map(([, root, head]) => [`worktree ${root}`, head]),
    ...roots.map((root) => [`index ${root}`, repo.git('-C', root, 'ls-files', '--stage')]),
    // A private index is binary, and only describes this disk.
    ...[...new Set(paths)]
      .filter((path) => !/[./]index$/.test(path))
      .sort()
      .map((path) => (existsSync(path) ? [path, textOf(path)] : [`deleted ${path}`, ''])),
  ];
  const files = withNamedDigests(repo, parts.map(([name, content]) => `\n==> ${name} <==\n${content}`).join(''))
    .replaceAll(repo.root, '{{ROOT}}')
    .replaceAll(homeOf(repo), '{{HOME}}')
    .replace(/"pid":\d+/g, `"pid":${DEAD_PID}`);
  const history = rawGit(repo, ['fast-export', ALL_REFS]);

  const leak = [`${tmpdir()}/`, process.execPath, `@${hostname()}`].find((text) => (files + history).includes(text));
  if (leak) throw new Error(`${folder} would hold "${leak}", which belongs to this machine.`);
  writeFiles(folder, { 'history.txt': history, 'files.txt': files });
}

export function restore(release: string, scene: string): Repository {
  const read = (name: string): string => readFileSync(join(STORED, release, scene, name), 'utf8');
  const repo = repositoryAt(folderWith(), bareEnv({ RALPH_SANDBOX: 'false' }));
  repo.git('init', '-q', '-b', 'main');
  rawGit(repo, ['fast-import', '--quiet'], read('history.txt'));
  repo.git('reset', '-q', '--hard');

  const [, ...parts] = read('files.txt')
    .replaceAll('{{ROOT}}', repo.root)
    .replaceAll('{{HOME}}', homeOf(repo))
    .replace(/\{\{(sha\d+) (.*?)\}\}/g, (_, hash: string, path: string) => digest(hash, path))
    .split(HEADER);
  const written: string[] = [];
  for (let index = 0; index < parts.length; index += 2) {
    const [name = '', content = ''] = parts.slice(index, index + 2);
    const [, kind, subject = ''] = /^(\w+) (.*)/.exec(name) ?? [];
    if (kind === undefined) {
      writeFiles('/', { [name]: content });
      written.push(name);
    } else if (kind === 'deleted') {
      rmSync(subject);
    } else if (kind === 'worktree') {
      repo.git('worktree', 'add', '-q', '--detach', subject, content);
    } else if (kind === 'index') {
      repo.git('-C', subject, 'read-tree', '--empty');
      rawGit(repo, ['-C', subject, 'update-index', '--index-info'], `${content}\n`);
    } else {
      const args = kind === 'tree' ? ['mktree', '--missing'] : ['hash-object', '-w', '--stdin', '-t', kind];
      assert.equal(rawGit(repo, args, content).trim(), subject);
    }
  }
  // A file that is newer than the journal would count as an edit made after the kill.
  const now = new Date();
  for (const path of written) utimesSync(path, now, now);
  return repo;
}

/** What someone else gets: the branch, with no attempt refs and no local files. */
export function cloneOf(repo: Repository): Repository {
  const clone = repositoryAt(folderWith(), bareEnv({ RALPH_SANDBOX: 'false' }));
  clone.git('clone', '-q', '--no-local', repo.root, '.');
  return clone;
}

export function homeOf({ env }: Repository): string {
  return env.HOME ?? '';
}

/** Some folders and copies are named by the digest of a path, which changes with the repository's place. */
function withNamedDigests({ root }: Repository, text: string): string {
  const quoted = text.match(/(?<=")\/[^"\n]+/g) ?? [];
  for (const path of new Set([root, join(root, '.git'), ...quoted]))
    for (const hash of Object.keys(DIGEST_LENGTHS)) text = text.replaceAll(digest(hash, path), `{{${hash} ${path}}}`);
  return text;
}

function digest(hash: string, path: string): string {
  return createHash(hash).update(path).digest('hex').slice(0, DIGEST_LENGTHS[hash]);
}

/** Every file that differs from HEAD, be it ignored, staged or deleted. */
function uncommittedIn(root: string, repo: Repository): string[] {
  const names = [
    repo.git('-C', root, 'diff', '-z', '--name-only', '--no-renames', 'HEAD'),
    repo.git('-C', root, 'ls-files', '-z', '--others'),
  ].flatMap((list) => list.split('\0'));
  return names.flatMap((name) => (name ? join(root, name) : []));
}

/** What no ref reaches, such as the trees that a journal names. */
function looseObjectsOf(repo: Repository): string[][] {
  const reached = new Set(repo.git('rev-list', '--objects', '--no-object-names', ALL_REFS).split('\n'));
  const all = repo.git('cat-file', '--batch-all-objects', '--batch-check=%(objecttype) %(objectname)').split('\n');
  return all.flatMap((name) => {
    const [, hash = ''] = name.split(' ');
    return reached.has(hash) ? [] : [[name, rawGit(repo, ['cat-file', '-p', hash])]];
  });
}

function rawGit({ root, env }: Repository, args: string[], input?: string): string {
  return execFileSync('git', args, { cwd: root, env, input, encoding: 'utf8' });
}

function filesUnder(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}

function textOf(path: string): string {
  const text = readFileSync(path, 'utf8');
  if (text.includes('\0') || HEADER.test(text)) throw new Error(`${path} cannot be stored as text.`);
  return text;
}
