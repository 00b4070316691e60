import { join, posix } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { textOnDisk } from './contents.js';
import { entriesOf, isOutputFolder } from './output.js';

/** One file of ignore rules. */
export interface Layer {
  source: string;
  /** For a path from the repository's root; a folder's ends in a slash. */
  test(path: string): { ignored: boolean; unignored: boolean };
}

export interface Walk {
  root: string;
  /** The names of ignore files, from the weakest to the strongest. */
  names: readonly string[];
  /** The rules from outside the tree: the same array where they did not change. */
  before: readonly Layer[];
  now: readonly Layer[];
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
}

/** Past this many, one more hidden file tells nothing new. */
const MOST_HIDDEN = 5000;
const COMPILED = /(?<!\.d)\.([cm]?ts|[jt]sx|vue|svelte|s[ac]ss|less)$/;
/** What marks another repository, a Python environment or a cache, whatever the folder's name. */
const NOT_OURS = ['.git', 'pyvenv.cfg', 'CACHEDIR.TAG'];

/** Enters every folder that the earlier rules left in sight, and tests files only below a rule that changed. */
export function walk({ root, names, removed, earlierText, ...outside }: Walk): Sightings {
  const seen: Sightings = { hidden: [], compiled: [] };

  const enter = (folder: string, before: readonly Layer[], now: readonly Layer[], hiddenBy?: string): void => {
    const entries = entriesOf(join(root, folder));
    if (folder !== '' && entries.some(({ name }) => NOT_OURS.includes(name))) return;

    for (const name of names) {
      const path = folder + name;
      if (!removed?.has(path) && !entries.some((entry) => entry.name === name)) continue;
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
      if (isFolder) enter(path, before, now, by);
      else if (by && seen.hidden.length < MOST_HIDDEN) seen.hidden.push({ path, by });
    }
  };
  enter('', outside.before, outside.now);
  return seen;
}

export function layerOf(source: string, text: string, folder = ''): Layer {
  const hasRules = /^[^#\r\n]/m.test(text);
const matchers: Ignore[] = [];
  return { source, test(path) {
 if (!hasRules) return { ignored: false, unignored: false };
      const inner = path.slice(folder.length);
      const depth = inner.slice(0, -1).split('/').length - 1;
      // The folders above were judged by all layers together, so this one must not judge them again.
      matchers[depth] ??= ignore({ ignorecase: false, allowRelativePaths: true })
        .add(text)
        .add(Array.from({ length: depth }, (_, above) => `!/${'*/'.repeat(above + 1)}`));
      return matchers[depth].test(inner);
    },
  };
}

/** The source of the rule that ignores a path. The last layer that speaks of it decides. */
function ignoredBy(layers: readonly Layer[], path: string): string | undefined {
  for (const layer of layers.toReversed()) {
    const { ignored, unignored } = layer.test(path);
    if (ignored || unignored) return ignored ? layer.source : undefined;
  }
  return undefined;
}

/** An output folder, or what is right in one: `dist/*` and a .gitignore in `dist` cover only that. */
function liesInOutput(path: string): boolean {
  const parent = posix.dirname(path);
  return (path.endsWith('/') && isOutputFolder(path)) || (parent !== '.' && isOutputFolder(parent));
}
