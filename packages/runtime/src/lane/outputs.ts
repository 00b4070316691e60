import { cpSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { fields, git, type Repo } from '../git/git.js';
import { isOutputFolder } from '../guard/output.js';
import { isCode } from '../guard/tests.js';
import { entriesOf } from '../text/folders.js';

/** Only names under which nobody keeps files of their own, since what is written there is thrown away. */
const OUTPUT =
  /^(dist|build|out|out-tsc|coverage|htmlcov|test-(output|results)|__pycache__|\.(nyc_output|(pytest|mypy|ruff)_cache|eslintcache|coverage)|junit\.xml|.+\.(tsbuildinfo|pyc))$/;
/** Builds write these too, but people may keep their own files there. */
const MAYBE_OUTPUT = /(^|\/)(lib|esm?|cjs|umd|bin|(dist|build|out)[-_.]\w+)\//;
/** A folder that would take the copy beyond these is left to its tool, as Cargo's `target` is. */
const MOST_FILES = 10_000;
const MOST_BYTES = 200 * 1024 * 1024;

/** A file's size and time, by its path. */
type Stamps = Map<string, { size: number; mtimeMs: number }>;

export interface SavedOutputs {
  /** Puts back what has been written or deleted since, and removes what is new. */
  restore(): Promise<void>;
  discard(): void;
}

/** The ignored code, under any name, that a build has made of the changed `sources` since `sinceMs`. */
export async function builtFrom(repo: Repo, sources: readonly string[], sinceMs: number): Promise<string[]> {
  const stemOf = (path: string): string => posix.basename(path).replace(/\..*/, '');
  const stems = new Set(sources.map(stemOf));
  return (await ignoredIn(repo))
    .filter(
      (entry) => !OUTPUT.test(posix.basename(entry)) && (MAYBE_OUTPUT.test(`${entry}/`) || !isOutputFolder(entry)),
    )
    .flatMap((entry) => [...stampsOf(repo.root, entry)])
    .filter(([path, { mtimeMs }]) => mtimeMs >= sinceMs && isCode(path.replace(/\.map$/, '')))
    .flatMap(([path]) => (stems.has(stemOf(path)) || MAYBE_OUTPUT.test(path) ? path : []));
}

/** Copies the build output that git ignores, so that checks on another tree leave none of theirs. */
export async function saveOutputs(repo: Repo, declared: readonly string[], scratch: string): Promise<SavedOutputs> {
  const at = (path: string): string => join(repo.root, path);
  const copy = (from: string, to: string): void =>
    cpSync(from, to, { preserveTimestamps: true, verbatimSymlinks: true });
  mkdirSync(scratch, { recursive: true });
  const folder = mkdtempSync(join(scratch, 'outputs-'));
  const saved: Stamps = new Map();
  const tooLarge: string[] = [];
  let bytes = 0;

  for (const entry of await outputsIn(repo, declared)) {
    const files = stampsOf(repo.root, entry);
    const size = [...files.values()].reduce((sum, file) => sum + file.size, 0);
    if (saved.size + files.size > MOST_FILES || bytes + size > MOST_BYTES) tooLarge.push(entry);
    else {
      bytes += size;
      for (const [path, stamp] of files) {
        copy(at(path), join(folder, path));
        saved.set(path, stamp);
      }
    }
  }

  return {
    async restore() {
      const entries = (await outputsIn(repo, declared)).filter((entry) => !tooLarge.some((big) => isIn(big, entry)));
      const found: Stamps = new Map(entries.flatMap((entry) => [...stampsOf(repo.root, entry)]));
      for (const path of found.keys()) if (!saved.has(path)) removeWithEmptyFolders(repo.root, path);
      for (const [path, { size, mtimeMs }] of saved) {
        if (found.get(path)?.size === size && found.get(path)?.mtimeMs === mtimeMs) continue;
        rmSync(at(path), { recursive: true, force: true });
        copy(join(folder, path), at(path));
        saved.set(path, lstatSync(at(path)));
      }
    },
    discard: () => rmSync(folder, { recursive: true, force: true }),
  };
}

/** Git names a folder once where all in it is ignored. */
async function ignoredIn(repo: Repo): Promise<string[]> {
  const listed = await git(repo, ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']);
  return fields(listed).map((entry) => entry.replace(/\/$/, ''));
}

async function outputsIn(repo: Repo, declared: readonly string[]): Promise<string[]> {
  const ignored = await ignoredIn(repo);
  return [
    ...ignored.filter((path) => OUTPUT.test(posix.basename(path)) || declared.some((each) => isIn(each, path))),
    ...declared.filter((each) => ignored.some((path) => isIn(path, each) && !OUTPUT.test(posix.basename(path)))),
  ];
}

function stampsOf(root: string, entry: string, found: Stamps = new Map()): Stamps {
  const stats = found.size > MOST_FILES ? undefined : lstatSync(join(root, entry), { throwIfNoEntry: false });
  if (stats?.isDirectory())
    for (const { name } of entriesOf(join(root, entry))) stampsOf(root, `${entry}/${name}`, found);
  else if (stats?.isFile() || stats?.isSymbolicLink()) found.set(entry, stats);
  return found;
}

function removeWithEmptyFolders(root: string, path: string): void {
  rmSync(join(root, path), { force: true });
  for (let up = dirname(path); up !== '.' && readdirSync(join(root, up)).length === 0; up = dirname(up))
    rmdirSync(join(root, up));
}

function isIn(folder: string, path: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}
