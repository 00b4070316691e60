import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isInside, lookAt, readIfPresent } from '../text/files.js';
import { listSome } from '../text/words.js';
import { answer, fields, git, type Repo } from './git.js';

const HEADING = '# Ralph: a change uncovered these files, which git had ignored';

/** The files that git ignores. A folder that a rule names stands for all that it holds, and ends with a slash. */
export async function listIgnored(repo: Repo): Promise<string[]> {
  // `ls-files` would also name a folder that only happens to hold nothing else, such as a new one for sources.
  const flags = ['--no-renames', '--ignored=matching', '--untracked-files=normal', '--ignore-submodules=all'];
  const entries = fields(await git(repo, ['--no-optional-locks', 'status', '--porcelain', '-z', ...flags]));
  return entries.flatMap((entry) => (entry.startsWith('!! ') ? entry.slice(3) : []));
}

/** Those of some paths that git ignores. `--no-index` adds tracked files, and `--verbose` those named with `!`. */
export async function ignoredAmong(repo: Repo, paths: readonly string[], ...flags: string[]): Promise<Set<string>> {
  // This command takes no `:(literal)`, and `./` keeps a leading colon or space as it is.
  const asked = paths.filter((path) => isWithinReach(repo, path)).map((path) => `./${path}`);
  if (asked.length === 0) return new Set();
  try {
    const ignored = await answer(repo, ['check-ignore', ...flags, '-z', '--stdin'], asked.join('\0'));
    return new Set(fields(ignored ?? '').flatMap((field) => (field.startsWith('./') ? field.slice(2) : [])));
  } catch (error) {
    // Only without its index does git answer for a path in a submodule.
    if (flags.length > 0 || !String(error).includes('is in submodule')) throw error;
    return ignoredAmong(repo, paths, '--no-index');
  }
}

/** What `git add` would now take of some paths that were ignored. */
export async function uncoveredAmong(repo: Repo, paths: readonly string[]): Promise<string[]> {
  const present = paths.filter((path) => existsSync(join(repo.root, path)));
  // With its slash, a folder that has become a link would lie behind that link.
  const covered = await ignoredAmong(repo, present.map(withoutSlash), '--no-index');
  const doubtful = present.filter((path) => !covered.has(withoutSlash(path)) && isWithinReach(repo, path));
  if (doubtful.length === 0) return [];
  const seen = await untrackedFiles(repo, '--exclude-standard', '--directory', '--no-empty-directory');
  // Git may name a new folder in place of the file in it that was asked for.
  return seen.flatMap((path) =>
    doubtful.some((each) => isWithin(path, each)) ? path : doubtful.filter((each) => isWithin(each, path)),
  );
}

export async function trackedFiles(repo: Repo, patterns: readonly string[]): Promise<string[]> {
  return fields(await git(repo, ['ls-files', '-z', '--', ...patterns]));
}

export async function untrackedFiles(repo: Repo, ...flags: string[]): Promise<string[]> {
  return fields(await git(repo, ['ls-files', '-z', '--others', ...flags]));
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

/** Has git ignore again those of some paths that it no longer does, and returns them. */
export async function coverAgain(repo: Repo, paths: string[], warn?: (note: string) => void): Promise<string[]> {
  const uncovered = await uncoveredAmong(repo, paths);
  const note =
    `A change uncovered ${listSome(uncovered)}, which git had ignored there or elsewhere. Ralph leaves that out of ` +
    'every commit, and has named it in .git/info/exclude. What belongs in git is yours to add, with "git add -f".';
  if (excludeLocally(repo, uncovered) !== '') warn?.(note);
  return uncovered;
}

/** A path, and each folder above it with a slash at its end. */
export function pathAndFolders(path: string): string[] {
  return [...[...path.matchAll(/\/(?!$)/g)].map(({ index }) => path.slice(0, index + 1)), path];
}

function isWithin(path: string, entry: string): boolean {
  return path === entry || (entry.endsWith('/') && path.startsWith(entry));
}

/** The folders above a path, outermost first and with no slash. */
export function foldersAbove(path: string): string[] {
  return pathAndFolders(path).slice(0, -1).map(withoutSlash);
}

export function withoutSlash(path: string): string {
  return path.replace(/\/$/, '');
}

/** Git refuses to answer for a path outside the tree, or behind a link. */
function isWithinReach({ root }: Repo, path: string): boolean {
  return (
    isInside(root, join(root, path)) && !foldersAbove(path).some((each) => lookAt(join(root, each))?.isSymbolicLink())
  );
}
