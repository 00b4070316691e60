import { statSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { tryGit, type Repo } from '../git/git.js';
import { readIfPresent } from '../text/files.js';
import { textOnDisk } from './contents.js';
import { entriesOf, isOutputFolder } from './output.js';
import type { Contents } from './rule.js';

/** The ignore rules that can change without showing in a diff. */
export interface IgnoreRules {
  /** Differs once git's configuration was written. */
  configStamp: string;
  excludesFile: string;
  /** The texts of `core.excludesFile` and of `info/exclude`. */
  outside: readonly [string, string];
  /** The text of each ignore file in the tree, by path. */
  inside: ReadonlyMap<string, string>;
}

/** A file that only a new ignore rule covers. */
export interface Hidden {
  path: string;
  /** Where the rule stands. */
  by: string;
  /** It says so itself, or it has a source that compiles to it. */
  generated: boolean;
}

/** One file of rules, which speaks for the paths under `folder`. */
interface Layer {
  source: string;
  folder: string;
  matcher: Ignore;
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
  walk(
    { root: repo.root, names: IGNORE_FILES, earlierText: (path, text) => (inside.set(path, text), text) },
    layers,
    layers,
  );
  return { configStamp, excludesFile, outside, inside };
}

/**
 * The files that today's rules cover and the earlier ones didn't. An ignore file can hide itself,
 * so this looks into every folder that wasn't ignored; it tests files only below a rule that changed.
 */
export async function findHidden(repo: Repo, rules: IgnoreRules, change: Contents, nx: boolean): Promise<Hidden[]> {
  const excludesFile = stampConfig(repo) === rules.configStamp ? rules.excludesFile : await findExcludesFile(repo);
  const outside = readOutside(repo, excludesFile);
  const before = outsideLayers(rules.outside);
  const now = outside.every((text, at) => text === rules.outside[at]) ? before : outsideLayers(outside);

  const changed = new Map(change.files.filter(({ path }) => isIgnoreFile(path)).map((file) => [file.path, file]));
  const earlierText = (path: string, text: string, ignored: boolean): string => {
    const file = changed.get(path);
    if (file) return file.status === 'modified' ? change.textBefore(file) : '';
    // One that git sees, and that isn't in the change, is as the base has it.
    return ignored ? (rules.inside.get(path) ?? '') : text;
  };
  const names = nx ? IGNORE_FILES : ['.gitignore'];
  const { hidden, compiled } = walk({ root: repo.root, names, earlierText }, before, now);
  return hidden.map((file) => ({
    ...file,
    generated:
      (/\.([cm]?js|d\.[cm]?ts|css|map)$/.test(file.path) && compiled.has(stemOf(file.path))) ||
      /@generated|do not edit|auto-?generated|sourceMappingURL=/i.test(textOnDisk(join(repo.root, file.path))),
  }));
}

interface Walk {
  root: string;
  names: readonly string[];
  earlierText(path: string, text: string, ignored: boolean): string;
}

/** Past this many, one more hidden file tells nothing new. */
const MOST_HIDDEN = 5000;

function walk(
  { root, names, earlierText }: Walk,
  outsideBefore: Layer[],
  outsideNow: Layer[],
): { hidden: Omit<Hidden, 'generated'>[]; compiled: Set<string> } {
  const hidden: Omit<Hidden, 'generated'>[] = [];
  const compiled = new Set<string>();

  // `before` and `now` are the same array for as long as no rule differs.
  const enter = (folder: string, before: Layer[], now: Layer[], hiddenBy?: string): void => {
    const entries = entriesOf(join(root, folder));
    if (folder !== '' && entries.some(({ name }) => name === '.git')) return;

    const present = names.filter((name) => entries.some((entry) => entry.name === name));
    for (const path of present.map((name) => folder + name)) {
      const text = textOnDisk(join(root, path));
      const same = before === now;
      now = [...now, layerOf(path, folder, text)];
      const earlier = earlierText(path, text, (hiddenBy ?? ignoredBy(now, path)) !== undefined);
      before = same && earlier === text ? now : [...before, layerOf(path, folder, earlier)];
    }
    // A tool's own folder, such as .venv, often ignores itself.
    if (before !== now && folder !== '' && isOutputFolder(folder) && ignoredBy(now, `${folder}.gitignore`)) return;

    for (const entry of entries) {
      const isFolder = entry.isDirectory();
      if (!isFolder && COMPILED.test(entry.name)) compiled.add(stemOf(entry.name));
      if ((!isFolder && before === now) || entry.name === '.git' || entry.name === 'node_modules') continue;
      const path = `${folder}${entry.name}${isFolder ? '/' : ''}`;
      if (ignoredBy(before, path)) continue;
      const by = before === now ? undefined : (hiddenBy ?? ignoredBy(now, path));
      if (isFolder && !(by && isOutputFolder(path))) enter(path, before, now, by);
      if (!isFolder && by && hidden.length < MOST_HIDDEN) hidden.push({ path, by });
    }
  };
  enter('', outsideBefore, outsideNow);
  return { hidden, compiled };
}

const COMPILED = /(?<!\.d)\.([cm]?ts|[jt]sx|vue|svelte|s[ac]ss|less)$/;

function stemOf(path: string): string {
  return posix.basename(path).replace(/(\.d)?\.\w+(\.map)?$|\.map$/, '');
}

/** The source of the rule that ignores a path. The last layer that speaks of it decides. */
function ignoredBy(layers: readonly Layer[], path: string): string | undefined {
  for (const { source, folder, matcher } of layers.toReversed()) {
    const { ignored, unignored } = matcher.test(path.slice(folder.length));
    if (ignored || unignored) return ignored ? source : undefined;
  }
  return undefined;
}

function layerOf(source: string, folder: string, text: string): Layer {
  return { source, folder, matcher: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) };
}

function outsideLayers([excludesFile, infoExclude]: IgnoreRules['outside']): Layer[] {
  return [layerOf('core.excludesFile', '', excludesFile), layerOf('.git/info/exclude', '', infoExclude)];
}

function readOutside(repo: Repo, excludesFile: string): IgnoreRules['outside'] {
  const read = (path: string): string =>
    statSync(path, { throwIfNoEntry: false })?.isFile() ? (readIfPresent(path)?.toString() ?? '') : '';
  return [read(excludesFile), read(join(repo.commonDir, 'info', 'exclude'))];
}

async function findExcludesFile(repo: Repo): Promise<string> {
  const { ok, stdout } = await tryGit(repo, ['config', '--path', '--get', 'core.excludesFile']);
  return ok ? resolve(repo.root, stdout.toString().trim()) : join(userFolders(repo).config, 'ignore');
}

function stampConfig(repo: Repo): string {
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
