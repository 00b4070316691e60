import { appendFileSync, existsSync, lstatSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readIfPresent } from '../text/files.js';
import { listSome } from '../text/words.js';
import { answer, fields, git, type Repo } from './git.js';
import { literal } from './tree.js';

const HEADING = '# Ralph: a change uncovered these files, which git had ignored';
/** Keeps a command line within Windows' limit. */
const PATHS_AT_ONCE = 100;

/** The files that git ignores. A folder that a rule names stands for all that it holds, and ends with a slash. */
export async function listIgnored(repo: Repo): Promise<string[]> {
  // `ls-files` would also name a folder that only happens to hold nothing else, such as a new one for sources.
  const flags = ['--no-renames', '--ignored=matching', '--untracked-files=normal', '--ignore-submodules=all'];
  const entries = fields(await git(repo, ['--no-optional-locks', 'status', '--porcelain', '-z', ...flags]));
  return entries.flatMap((entry) => (entry.startsWith('!! ') ? entry.slice(3) : []));
}

/** What `git add` would now take of some paths that were ignored. */
export async function uncoveredAmong(repo: Repo, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  // Git refuses a path behind a link, and a slash would put a folder that has become one behind itself.
  const asked = paths.filter((path) => existsSync(join(repo.root, path)) && !isBehindLink(repo, path));
  const input = asked.map((path) => `./${path.replace(/\/$/, '')}\0`).join('');
  const covered = new Set(fields((await answer(repo, ['check-ignore', '--no-index', '-z', '--stdin'], input)) ?? ''));
  const doubtful = asked.filter((path) => !covered.has(`./${path.replace(/\/$/, '')}`));
  const uncovered: string[] = [];
  for (let at = 0; at < doubtful.length; at += PATHS_AT_ONCE) {
    const flags = ['--others', '--exclude-standard', '--directory', '--no-empty-directory'];
    const some = doubtful.slice(at, at + PATHS_AT_ONCE);
    const seen = fields(await git(repo, ['ls-files', '-z', ...flags, '--', ...literal(some)]));
    // Git may name a new folder in place of the file in it that was asked for.
    uncovered.push(
      ...seen.flatMap((path) =>
        some.some((each) => isWithin(path, each)) ? path : some.filter((each) => isWithin(each, path)),
      ),
    );
  }
  return uncovered;
}

/** Has git ignore these paths in this clone, whatever .gitignore says short of naming them with `!`. Returns the new text. */
export function excludeLocally({ commonDir }: Repo, paths: readonly string[], heading = HEADING): string {
  const file = join(commonDir, 'info', 'exclude');
  const present = new Set(readIfPresent(file)?.toString().split(/\r?\n/));
  const rules = paths.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\r\n]/g, '?')}`);
  const added = rules.filter((rule) => !present.has(rule));
  if (added.length === 0) return '';
  const text = `\n${heading}\n${added.join('\n')}\n`;
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, text);
  return text;
}

export function uncoveredNote(paths: readonly string[]): string {
  return (
    `A change uncovered ${listSome(paths)}, which git had ignored there or elsewhere. Ralph leaves that out of ` +
    'every commit, and has named it in .git/info/exclude. What belongs in git is yours to add, with "git add -f".'
  );
}

/** A path, and each folder above it with a slash at its end. */
export function pathAndFolders(path: string): string[] {
  return [...[...path.matchAll(/\/(?!$)/g)].map(({ index }) => path.slice(0, index + 1)), path];
}

function isWithin(path: string, entry: string): boolean {
  return path === entry || (entry.endsWith('/') && path.startsWith(entry));
}

function isBehindLink({ root }: Repo, path: string): boolean {
  const folders = pathAndFolders(path).slice(0, -1);
  return folders.some((folder) => lstatSync(join(root, folder.slice(0, -1))).isSymbolicLink());
}
