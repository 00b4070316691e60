/**
 * A repository as two text files. `history.txt` is a `git fast-export` stream, which gives back the same hashes.
 * `files.txt` has what no commit holds: uncommitted work, `.git/ralph`, and the files under HOME.
 */
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { folderWith, writeFiles } from '../../tools/fixtures/folder.js';
import { repositoryAt, type Repository } from '../../tools/fixtures/repository.js';

export const STORED: string = fileURLToPath(new URL('stored', import.meta.url));

/** Above the highest process id that Linux or macOS gives out. */
const DEAD_PID = 2 ** 22 + 1;
const HEADER = /\n==> (.+) <==\n/;

/** The versions of the frozen releases. */
export function releases(): string[] {
  return readdirSync(STORED);
}

export function store(repo: Repository, folder: string): void {
  const worktrees = [...repo.git('worktree', 'list', '--porcelain').matchAll(/^worktree (.*)\nHEAD (.*)\ndetached/gm)];
  const isInWorktree = (path: string): boolean => worktrees.some(([, root]) => path.startsWith(`${root}/`));
  const paths = [
    ...[repo.root, ...worktrees.map(([, root = '']) => root)].flatMap((root) => uncommittedIn(root, repo)),
    // A private index is binary, and only describes this disk.
    ...filesUnder(join(repo.root, '.git/ralph')).filter((path) => !path.endsWith('/scratch/index')),
    ...filesUnder(homeOf(repo)).filter((path) => !isInWorktree(path)),
  ];
  const files = [
    ...worktrees.map(([, root, head]) => `\n==> worktree ${root} <==\n${head}`),
    ...paths.sort().map((path) => `\n==> ${path} <==\n${textOf(path)}`),
  ]
    .join('')
    .replaceAll(repo.root, '{{ROOT}}')
    .replaceAll(homeOf(repo), '{{HOME}}')
    .replace(/"pid":\d+/g, `"pid":${DEAD_PID}`);
  const history = execFileSync('git', ['fast-export', '--all'], { cwd: repo.root, env: repo.env, encoding: 'utf8' });

  const leak = [`${tmpdir()}/`, process.execPath, `@${hostname()}`].find((text) => (files + history).includes(text));
  if (leak) throw new Error(`${folder} would hold "${leak}", which belongs to this machine.`);
  writeFiles(folder, { 'history.txt': history, 'files.txt': files });
}

export function restore(folder: string): Repository {
  const repo = repositoryAt(folderWith());
  repo.git('init', '-q', '-b', 'main');
  const input = readFileSync(join(folder, 'history.txt'));
  execFileSync('git', ['fast-import', '--quiet'], { cwd: repo.root, env: repo.env, input });
  repo.git('reset', '-q', '--hard');

  const [, ...parts] = readFileSync(join(folder, 'files.txt'), 'utf8')
    .replaceAll('{{ROOT}}', repo.root)
    .replaceAll('{{HOME}}', homeOf(repo))
    .split(HEADER);
  const written: string[] = [];
  for (let index = 0; index < parts.length; index += 2) {
    const [name = '', content = ''] = parts.slice(index, index + 2);
    if (name.startsWith('worktree ')) {
      repo.git('worktree', 'add', '-q', '--detach', name.slice('worktree '.length), content);
    } else {
      writeFiles('/', { [name]: content });
      written.push(name);
    }
  }
  // A file that is newer than the journal would count as an edit made after the kill.
  const now = new Date();
  for (const path of written) utimesSync(path, now, now);
  return repo;
}

/** What someone else gets: the branch, with no attempt refs and no local files. */
export function cloneOf(repo: Repository): Repository {
  const clone = repositoryAt(folderWith());
  clone.git('clone', '-q', '--no-local', repo.root, '.');
  return clone;
}

export function homeOf({ env }: Repository): string {
  return env.HOME ?? '';
}

function uncommittedIn(root: string, repo: Repository): string[] {
  const names = repo.git('-C', root, 'ls-files', '-z', '--modified', '--others', '--exclude-standard');
  return names.split('\0').flatMap((name) => (name ? join(root, name) : []));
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
