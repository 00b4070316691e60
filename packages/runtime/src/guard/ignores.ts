import { statSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { answer, fields, git, type Repo } from '../git/git.js';
import { layerOf, type Layer } from '../git/ignore.js';
import { readIfPresent } from '../text/files.js';
import { textOnDisk } from './contents.js';
import type { Contents, Hidden } from './rule.js';
import { walk, type Plain, type Walk } from './walk.js';

/** The ignore rules that can change without showing in a diff. */
export interface IgnoreRules {
  /** Differs once git's configuration was written. */
  configStamp: string;
  excludesFile: string;
  /** The texts of `core.excludesFile` and of `info/exclude`. */
  outside: readonly [string, string];
  /** The text of each ignore file in the tree, by path. */
  inside: ReadonlyMap<string, string>;
  plain: Plain;
}

/** From the weakest to the strongest. */
const IGNORE_FILES = ['.gitignore', '.nxignore'];

export function isIgnoreFile(path: string): boolean {
  return IGNORE_FILES.includes(posix.basename(path));
}

/**
 * Call it once a run, before the first agent. Call it again after accepting a change under
 * `allowCheckChanges`, so that a rule which was allowed then isn't held against a later phase.
 */
export async function readIgnoreRules(repo: Repo): Promise<IgnoreRules> {
  const configStamp = stampConfig(repo);
  const excludesFile = await findExcludesFile(repo);
  const outside = readOutside(repo, excludesFile);
  const inside = new Map<string, string>();
  const layers = outsideLayers(outside);
  const record = (path: string, text: string): string => {
    inside.set(path, text);
    return text;
  };
  const { plain } = walk({ root: repo.root, names: IGNORE_FILES, before: layers, now: layers, earlierText: record });
  return { configStamp, excludesFile, outside, inside, plain };
}

/**
 * The files that today's rules cover and the earlier ones didn't. An ignore file can hide itself,
 * so the change alone cannot tell, and this walks the tree.
 */
export async function findHidden(repo: Repo, rules: IgnoreRules, change: Contents, nx: boolean): Promise<Hidden[]> {
  const excludesFile = stampConfig(repo) === rules.configStamp ? rules.excludesFile : await findExcludesFile(repo);
  const outside = readOutside(repo, excludesFile);
  const before = outsideLayers(rules.outside);
  const now = outside.every((text, at) => text === rules.outside[at]) ? before : outsideLayers(outside);

  const base = new Map<string, string>();
  for (const file of change.files) {
    if (isIgnoreFile(file.path) && !base.has(file.path)) base.set(file.path, '');
    if (isIgnoreFile(file.from ?? file.path)) base.set(file.from ?? file.path, change.textBefore(file));
  }
  const route: Walk = {
    root: repo.root,
    names: nx ? IGNORE_FILES : ['.gitignore'],
    before,
    now,
    removed: new Set(base.keys()),
    // One that git sees, and that isn't in the change, is as the base has it.
    earlierText: (path, text, ignored) => base.get(path) ?? (ignored ? (rules.inside.get(path) ?? '') : text),
  };
  // The quick walk nearly always finds nothing. Only the full one meets every file that compiles.
  if (walk({ ...route, plain: rules.plain }).hidden.length === 0) return [];
  const { hidden, compiled } = walk(route);

  const isGenerated = generatedTest(repo.root, compiled);
  // Git goes on seeing a file that it tracks, and a rule outside the tree reaches no other clone. Nx obeys it, though.
  const tracked = new Set(nx ? [] : fields(await git(repo, ['ls-files', '-z'])));
  const isInSight = ({ path, by }: Omit<Hidden, 'generated'>): boolean => tracked.has(path) && !isIgnoreFile(by);
  return hidden.filter((file) => !isInSight(file)).map((file) => ({ ...file, generated: isGenerated(file.path) }));
}

/** Tells whether a file says that a tool wrote it, or is what one of the `sources` compiles to. */
export function generatedTest(root: string, sources: readonly string[]): (path: string) => boolean {
  const stems = new Set(sources.map(stemOf));
  return (path) =>
    (/\.([cm]?js|d\.[cm]?ts|css|map)$/.test(path) && stems.has(stemOf(path))) ||
    /@generated|do not edit|auto-?generated|sourceMappingURL=/i.test(textOnDisk(join(root, path)));
}

function stemOf(path: string): string {
  return posix.basename(path).replace(/(\.d)?\.\w+(\.map)?$|\.map$/, '');
}

function outsideLayers([excludesFile, infoExclude]: IgnoreRules['outside']): Layer[] {
  return [layerOf('core.excludesFile', excludesFile), layerOf('.git/info/exclude', infoExclude)];
}

function readOutside(repo: Repo, excludesFile: string): IgnoreRules['outside'] {
  const read = (path: string): string =>
    statSync(path, { throwIfNoEntry: false })?.isFile() ? (readIfPresent(path)?.toString() ?? '') : '';
  return [read(excludesFile), read(join(repo.commonDir, 'info', 'exclude'))];
}

async function findExcludesFile(repo: Repo): Promise<string> {
  const named = await answer(repo, ['config', '--path', '--get', 'core.excludesFile']);
  return named ? resolve(repo.root, named) : join(userFolders(repo).config, 'ignore');
}

/** Differs once git's configuration was written. */
export function stampConfig(repo: Repo): string {
  const { home, config } = userFolders(repo);
  const files = [
    join(repo.commonDir, 'config'),
    join(repo.gitDir, 'config.worktree'),
    repo.env.GIT_CONFIG_GLOBAL || join(home, '.gitconfig'),
    join(config, 'config'),
  ];
  return files
    .map((path) => statSync(path, { throwIfNoEntry: false }))
    .map((stats) => `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`)
    .join();
}

function userFolders({ env, commonDir }: Repo): { home: string; config: string } {
  const home = env.HOME || env.USERPROFILE || commonDir;
  return { home, config: join(env.XDG_CONFIG_HOME || join(home, '.config'), 'git') };
}
