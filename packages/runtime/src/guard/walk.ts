import { statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { ignoredBy, layerOf, type Layer } from '../git/ignore.js';
import { entriesOf, isUnreadable } from '../text/folders.js';
import { textOnDisk } from './contents.js';
import { isOutputFolder } from './output.js';

/** Folders with no ignore file in them, and the folders in sight below each. */
export type Plain = ReadonlyMap<string, { modified: number; folders: readonly string[] }>;

export interface Walk {
  root: string;
  /** The names of ignore files, from the weakest to the strongest. */
  names: readonly string[];
  /** The rules from outside the tree: the same array where they did not change. */
  before: readonly Layer[];
  now: readonly Layer[];
  /** From an earlier walk. A folder that gained no entry since then isn't read again. */
  plain?: Plain;
  /** Ignore files that may be gone. */
  removed?: ReadonlySet<string>;
  /** What an ignore file held before, given what it holds now and whether it is itself ignored. */
  earlierText(path: string, text: string, ignored: boolean): string;
}

export interface Sightings {
  /** The files that only today's rules cover, and where each one's rule stands. */
  hidden: { path: string; by: string }[];
  /** The names of the files that a compiler turns into others. */
  compiled: string[];
  plain: Plain;
}

/** Past this many, one more hidden file tells nothing new. */
const MOST_HIDDEN = 5000;
/** Some file systems keep times so coarsely that a younger folder could change unseen. */
const SETTLED_MS = 2000;
const COMPILED = /(?<!\.d)\.([cm]?ts|[jt]sx|vue|svelte|s[ac]ss|less)$/;
/** What marks another repository, a Python environment or a cache, whatever the folder's name. */
const NOT_OURS = ['.git', 'pyvenv.cfg', 'CACHEDIR.TAG'];

/** Enters every folder that the earlier rules left in sight, and tests files only below a rule that changed. */
export function walk({ root, names, plain, removed, earlierText, ...outside }: Walk): Sightings {
  const seen = { hidden: [] as Sightings['hidden'], compiled: [] as string[], plain: new Map() } satisfies Sightings;
  const settled = Date.now() - SETTLED_MS;

  const enter = (folder: string, before: readonly Layer[], now: readonly Layer[], hiddenBy?: string): void => {
    const modified = modifiedAt(`${root}/${folder}`);
    const known = before === now ? plain?.get(folder) : undefined;
    if (known && known.modified === modified) return known.folders.forEach((path) => enter(path, before, now));

    const entries = entriesOf(join(root, folder));
    if (folder !== '' && entries.some(({ name }) => NOT_OURS.includes(name))) return;

    const ignoreFiles = names.filter(
      (name) => removed?.has(folder + name) || entries.some((entry) => entry.name === name),
    );
    const folders: string[] = [];
    if (ignoreFiles.length === 0 && modified < settled) seen.plain.set(folder, { modified, folders });

    for (const path of ignoreFiles.map((name) => folder + name)) {
      const text = textOnDisk(join(root, path));
      const same = before === now;
      now = [...now, layerOf(path, text, folder)];
      const earlier = earlierText(path, text, (hiddenBy ?? ignoredBy(now, path)) !== undefined);
      before = same && earlier === text ? now : [...before, layerOf(path, earlier, folder)];
    }

    for (const entry of entries) {
      const isFolder = entry.isDirectory();
      if (!isFolder && COMPILED.test(entry.name)) seen.compiled.push(entry.name);
      if ((!isFolder && before === now) || entry.name === '.git' || entry.name === 'node_modules') continue;
      const path = `${folder}${entry.name}${isFolder ? '/' : ''}`;
      if (ignoredBy(before, path)) continue;
      const by = before === now ? undefined : (hiddenBy ?? ignoredBy(now, path));
      if (by && liesInOutput(path)) continue;
      if (isFolder) {
        folders.push(path);
        enter(path, before, now, by);
      } else if (by && seen.hidden.length < MOST_HIDDEN) {
        seen.hidden.push({ path, by });
      }
    }
  };
  enter('', outside.before, outside.now);
  return seen;
}

/** An output folder, or what is right in one: `dist/*` and a .gitignore in `dist` cover only that. */
function liesInOutput(path: string): boolean {
  const parent = posix.dirname(path);
  return (path.endsWith('/') && isOutputFolder(path)) || (parent !== '.' && isOutputFolder(parent));
}

function modifiedAt(folder: string): number {
  try {
    return statSync(folder).mtimeMs;
  } catch (error) {
    if (isUnreadable(error)) return NaN;
    throw error;
  }
}
