import { existsSync, rmdirSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { foldersUp, lookAt, readStart, removeAll } from '../text/files.js';
import type { Change } from './change.js';
import { fields, git, gitError, IN_ENGLISH, literal, raiseFailure, tryGitPatiently, type Repo } from './git.js';
import { vetNestedRepositories } from './nested.js';

const FROM_INPUT = ['--pathspec-from-file=-', '--pathspec-file-nul'];
const FAULTS = /^(error|fatal): .*/gm;

/** In a sparse checkout, git would stage a file outside the cone and not write it, so that no check could see it. */
export const WRITING_EVERYWHERE: readonly string[] = ['-c', 'core.sparseCheckout=false'];

/** Stages the whole working tree, but for `unseen`, and returns it as a tree object. */
export async function snapshot(repo: Repo, unseen: readonly string[] = []): Promise<string> {
  await stageAll(repo, unseen);
  return git(repo, ['write-tree']);
}

/** Returns the nested repositories that have no commit. They cannot be staged, and don't keep the rest from it. */
export async function stageAll(repo: Repo, unseen: readonly string[]): Promise<string[]> {
  await vetNestedRepositories(repo);
  // A sparse checkout refuses new files outside its cone. Git knows the option from 2.34, which brought the refusal.
  const args = ['add', '-A', '--ignore-errors', ...(isSparse(repo) ? ['--sparse'] : []), ...FROM_INPUT];
  const input = ['.', ...unseen.map((path) => `:(exclude,literal)${path}`)].join('\0');
  const { ok, stderr } = await tryGitPatiently(repo, args, { env: IN_ENGLISH, input });
  if (ok) return [];
  const unborn = stderr.match(/(?<=^error: ').+(?=\/' does not have a commit checked out$)/gm) ?? [];
  // Git objects to the name of an ignored file even where it is to be left out, and then stages the rest.
  const isExplained = unborn.length > 0 || stderr.includes('The following paths are ignored');
  const faults = (stderr.match(FAULTS) ?? []).filter((line) => !unborn.some((path) => line.includes(`'${path}/'`)));
  if (!isExplained || faults.length > 0) throw gitError(args, stderr);
  return unborn;
}

/**
 * Under `core.fileMode=false`, git stages a new script as one that cannot be run. This stages it as it is on disk, and
 * tells whether that changed the tree. Some file systems show every file as executable, so a script is known by its `#!`.
 */
export async function stageScriptModes(repo: Repo, { files, tree }: Change): Promise<boolean> {
  const isScript = (file: string, stats = lookAt(file)): boolean =>
    stats?.isFile() === true && (stats.mode & 0o100) > 0 && readStart(file, 2).toString('latin1') === '#!';
  const scripts = files.flatMap(({ path, status }) =>
    status === 'added' && isScript(join(repo.root, path)) ? path : [],
  );
  if (scripts.length === 0) return false;
  await git(repo, ['update-index', '--chmod=+x', '-z', '--stdin'], { input: scripts.join('\0') });
  return (await git(repo, ['write-tree'])) !== tree;
}

/** Makes some entries of the index what they are in a tree. The files stay. */
export async function resetPaths(repo: Repo, tree: string, paths: readonly string[]): Promise<void> {
  if (paths.length === 0) return;
  await git(repo, [...WRITING_EVERYWHERE, 'reset', '-q', tree, ...FROM_INPUT], { input: literal(paths).join('\0') });
}

/** Makes some files what they are in a tree, removing those that it lacks. */
export async function restorePaths(repo: Repo, tree: string, paths: readonly string[]): Promise<void> {
  if (paths.length === 0) return;
  await resetPaths(repo, tree, paths);
  // Only now, so that a tree that git cannot read costs no file.
  for (const file of paths.map((path) => join(repo.root, path))) {
    // A folder in a file's place holds what git never saw, and stays.
    if (lookAt(file)?.isDirectory() !== false) continue;
    removeAll(file);
    removeEmptyFolders(dirname(file), repo.root);
  }
  await widenCone(repo, paths);
  await writeFromIndex(repo, paths);
}

/** Writes those of some files and folders that a sparse checkout leaves out. */
export async function bringIntoSight(repo: Repo, paths: readonly string[]): Promise<void> {
  const absent = await widenCone(repo, paths);
  if (absent.length > 0) await writeFromIndex(repo, absent);
}

/** Has git stop overlooking those of some files and folders that a sparse checkout leaves out. Returns the files. */
async function widenCone(repo: Repo, paths: readonly string[]): Promise<string[]> {
  if (!isSparse(repo)) return [];
  const wanted = new Set(paths);
  const isWanted = (path: string): boolean => wanted.has(path) || (path.includes('/') && isWanted(posix.dirname(path)));
  const absent = fields(await git(repo, ['ls-files', '-t', '-z']))
    .flatMap((entry) => (entry.startsWith('S') ? entry.slice(2) : []))
    .filter((path) => isWanted(path) && !existsSync(join(repo.root, path)));
  for (const flag of absent.length > 0 ? ['--no-assume-unchanged', '--no-skip-worktree'] : [])
    await git(repo, ['update-index', flag, '-z', '--stdin'], { input: absent.join('\0') });
  return absent;
}

async function writeFromIndex(repo: Repo, paths: readonly string[]): Promise<void> {
  // This fails quietly for the paths that the index lacks, and writes the others.
  const args = ['checkout-index', '-q', '-f', '-u', '-z', '--stdin'];
  const result = await tryGitPatiently(repo, args, { env: IN_ENGLISH, input: paths.join('\0') });
  if (!result.ok) raiseFailure(args, result);
}

/** Stages these files alone, be they new, changed or gone. */
export async function stage(repo: Repo, paths: readonly string[]): Promise<void> {
  if (paths.length === 0) return;
  await git(repo, ['update-index', '--add', '--remove', '--ignore-skip-worktree-entries', '--', ...paths]);
}

export async function unmergedPaths(repo: Repo): Promise<string[]> {
  const entries = fields(await git(repo, ['ls-files', '-z', '--unmerged']));
  return [...new Set(entries.map((entry) => entry.slice(entry.indexOf('\t') + 1)))];
}

/** The files whose changes git has been told to overlook. Those that a sparse checkout leaves out are not among them. */
export async function overlookedPaths(repo: Repo): Promise<string[]> {
  const sparse = isSparse(repo);
  return fields(await git(repo, ['ls-files', '-v', '-z']))
    .filter((entry) => /^[a-zS]/.test(entry))
    .filter((entry) => !sparse || !/^s/i.test(entry) || existsSync(join(repo.root, entry.slice(2))))
    .map((entry) => entry.slice(2));
}

export function isSparse({ gitDir }: Repo): boolean {
  return existsSync(join(gitDir, 'info', 'sparse-checkout'));
}

/** Removes a folder and those above it, below `top`, for as long as they are empty. */
export function removeEmptyFolders(folder: string, top: string): void {
  try {
    for (const each of foldersUp(folder, top).slice(0, -1)) rmdirSync(each);
  } catch {
    // It holds more.
  }
}

export function emptyTree(repo: Repo): Promise<string> {
  return git(repo, ['mktree'], { input: '' });
}
