import { createHash, type Hash } from 'node:crypto';
import { mkdirSync, readFileSync, readlinkSync, statSync, symlinkSync, utimesSync, type Stats } from 'node:fs';
import { constants, copyFile, readdir, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { entriesOf, isInside, lookAt, removeAll } from '../../text/files.js';
import { system } from '../../system/current.js';

/** The root of the user's checkout, and that of one of Ralph's trees. */
export interface Roots {
  from: string;
  to: string;
}

/** Tools refill these, and they name the folder in which they were made. */
const CACHES = /[\\/](node_modules[\\/]\.(cache|tmp|vite|vite-temp)|__pycache__)$/;
/** pnpm writes the checkout's absolute path into its shims and records, and Python into scripts and editable installs. */
const NAMES_THE_CHECKOUT =
  /[\\/](node_modules[\\/](\.bin[\\/][^\\/]+|\.modules\.yaml|\.pnpm-workspace-state[^\\/]*)|site-packages[\\/]([^\\/]+\.(pth|egg-link)|_+editable[^\\/]*\.py|[^\\/]+[\\/]direct_url\.json))$/;

/** A digest for each installed package, by its path, that any write within it changes. A tool's cache has an empty one. */
export type Seals = Record<string, string>;

const MARKS = {
  // No program can set back the time of a file's last status change.
  tree: (stats?: Stats) => `${stats?.ctimeMs}`,
  // There that time also moves whenever pnpm or Bun links the file into another project.
  checkout: (stats?: Stats) => `${stats?.birthtimeMs} ${stats?.mtimeMs} ${stats?.size} ${stats?.mode}`,
};

/**
 * Makes a file or folder of the tree a copy of the checkout's, writing only what differs. No file
 * is shared, so nothing writes through, and whatever pointed into the checkout points into the tree.
 */
export async function mirror(roots: Roots, path: string, signal?: AbortSignal, isPackage = false): Promise<void> {
  const [source, copy] = [resolve(roots.from, path), resolve(roots.to, path)];
  mkdirSync(dirname(copy), { recursive: true });

  async function mirrorEntry(source: string, copy: string, stats: Stats | undefined): Promise<void> {
    const old = lookAt(copy);
    if (stats?.isDirectory() && old?.isDirectory()) return mirrorFolder(source, copy, await readdir(copy));
    const link = stats?.isSymbolicLink() ? linkTarget(roots, source) : undefined;
    if (link !== undefined && old?.isSymbolicLink() && readlinkSync(copy) === link) return;
    if (stats?.isFile() && old?.isFile() && isUntouchedCopy(stats, old)) return;

    // Writing over a file would reach every hard link to it.
    if (old) removeAll(copy);
    if (link !== undefined) return symlinkSync(link, copy, isFolder(source) ? 'junction' : 'file');
    if (stats?.isFile()) return mirrorFile(roots, source, copy, stats);
    if (!stats?.isDirectory()) return;
    mkdirSync(copy);
    return mirrorFolder(source, copy, []);
  }

  async function mirrorFolder(source: string, copy: string, present: string[]): Promise<void> {
    signal?.throwIfAborted();
    const names = new Set([...(await readdir(source)), ...present]);
    const outcomes = await Promise.allSettled(
      [...names].map((name) => {
        const entry = source + sep + name;
        return mirrorEntry(entry, copy + sep + name, CACHES.test(entry) ? undefined : lookAt(entry));
      }),
    );
    // Only now, so that nothing is still being written when the caller clears up.
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }

  // A link among the packages stays one. Any other may lead out of the checkout, as to a shared .env file.
  return mirrorEntry(source, copy, isPackage ? lookAt(source) : statSync(source, { throwIfNoEntry: false }));
}

async function mirrorFile(roots: Roots, source: string, copy: string, stats: Stats): Promise<void> {
  const isScript = /^(bin|Scripts)$/.test(basename(dirname(source))) && lookAt(join(source, '../../pyvenv.cfg'));
  const text = isScript || NAMES_THE_CHECKOUT.test(source) ? readFileSync(source, 'latin1') : '';
  const moved = text.includes('\0') ? text : relocated(roots, text);
  if (moved !== text) return writeFile(copy, moved, { encoding: 'latin1', mode: stats.mode });
  await copyFile(source, copy, constants.COPYFILE_FICLONE);
  utimesSync(copy, stats.atimeMs / 1000, stats.ctimeMs / 1000);
}

/** A copy is dated with the time at which its source last changed. A write to either parts the two. */
function isUntouchedCopy(source: Stats, copy: Stats): boolean {
  return source.size === copy.size && source.mode === copy.mode && Math.abs(source.ctimeMs - copy.mtimeMs) < 0.01;
}

/** A link that leaves the checkout, as `npm link` makes, keeps its target. */
function linkTarget({ from, to }: Roots, link: string): string {
  const written = readlinkSync(link);
  const target = resolve(dirname(link), written);
  if (!isInside(from, target)) return target;
  const staysInside = !isAbsolute(written) && isInside(to, resolve(to, relative(from, dirname(link)), written));
  return staysInside ? written : join(to, relative(from, target));
}

/** Works on bytes, read as Latin-1. */
function relocated({ from, to }: Roots, text: string): string {
  if (text === '') return text;
  const bytesOf = (path: string): string => Buffer.from(path).toString('latin1');
  const asUrl = (path: string): string => pathToFileURL(path).href;
  const withUrls = text
    .replaceAll(`"${asUrl(from)}"`, () => `"${asUrl(to)}"`)
    .replaceAll(`${asUrl(from)}/`, () => `${asUrl(to)}/`);
  return withRootMoved({ from: bytesOf(from), to: bytesOf(to) }, withUrls);
}

/** The root must be a whole path: `/app` is not part of `/usr/app` or `/apple`. A tree's `.git` is not the checkout's. */
export function withRootMoved({ from, to }: Roots, text: string): string {
  const root = from.replace(/[^\w]/g, '\\$&');
  return text.replace(new RegExp(`(?<![\\w./-])${root}(?=[\\\\/"':;&|)\\s]|$)(?!.\\.git\\b)`, 'g'), () => to);
}

/** Only Windows asks what a link leads to. */
function isFolder(path: string): boolean {
  return !system.posixFiles && statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

/** Only in the checkout may one of the `paths` itself be a link to a folder. */
export function sealsOf(place: keyof typeof MARKS, root: string, paths: readonly string[]): Seals {
  const seals: Seals = {};
  const stamp = (hash: Hash, path: string, isFolder: boolean): Hash => {
    if (!isFolder) return hash.update(`${path} ${MARKS[place](lookAt(path))}\n`);
    // Python writes its bytecode as it runs.
    for (const entry of entriesOf(path))
      if (entry.name !== '__pycache__') stamp(hash, path + sep + entry.name, entry.isDirectory());
    return hash;
  };
  const seal = (path: string, isFolder: boolean, holdsPackages: boolean): void => {
    const file = join(root, path);
    if (CACHES.test(file)) seals[path] = '';
    else if (!isFolder || !holdsPackages) seals[path] = stamp(createHash('sha1'), file, isFolder).digest('base64');
    else
      for (const entry of entriesOf(file))
        seal(`${path}/${entry.name}`, entry.isDirectory(), /^@|^\.(pnpm|bun)$/.test(entry.name));
  };
  for (const path of paths) {
    const stats = place === 'tree' ? lookAt(join(root, path)) : statSync(join(root, path), { throwIfNoEntry: false });
    if (stats) seal(path, stats.isDirectory(), true);
  }
  return seals;
}

/** The paths whose seal is not the same in both. */
export function differing(one: Seals, other: Seals): string[] {
  return Object.keys({ ...one, ...other }).filter((path) => (one[path] ?? '') !== (other[path] ?? ''));
}
