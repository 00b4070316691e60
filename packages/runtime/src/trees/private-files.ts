import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { pathsOf, readBlob, type Change } from '../git/change.js';
import { git, type Repo } from '../git/git.js';
import { coverAgain, foldersAbove, ignoredAmong, listIgnored, pathAndFolders, uncoveredAmong } from '../git/ignored.js';
import { resetPaths, restorePaths } from '../git/tree.js';
import { inScratch } from '../git/view.js';
import type { Journal, JournalData } from '../record/local/journal.js';
import { entriesOf, isUnreadable, lookAt, readText, replaceFile } from '../text/files.js';
import { isCode, isTestPath } from '../workspace/kinds/files.js';
import { isOutputFolder } from '../workspace/kinds/output.js';

const NAMED_AS_PRIVATE = /^\.|\.(env|db|sqlite3?|pem|key|log)$|[._-]local\b|^local_|secret|credential/i;
const TEMPLATE = /[._-](example|sample|template|defaults?|dist)(\.\w+)?$/i;

interface Setting {
  /** Given for the user's checkout, where files that were uncovered are covered again. */
  warn?(message: string): void;
  /** The user may have made more such files since. */
  wasKilled?: boolean;
}

const MOST_ENTRIES = 5000;
const MAY_HOLD_DATA = /secret|credential|data|cert|key|ssh|aws|private/i;
/** Shorter files are alike by chance. */
const COMPARED_BYTES = { least: 8, most: 64 * 1024 * 1024 };

/**
 * What git ignored when an iteration began, such as `.env` or a database. It is the user's, and stays out of every
 * snapshot whatever becomes of the ignore rules. The journal holds the list, so that this outlasts a kill.
 */
export class PrivateFiles {
  constructor(
    private readonly repo: Repo,
    private readonly journal: Journal,
    private readonly setting: Setting,
  ) {}

  /** Notes what git ignores now. Source that has appeared under a rule since the first time is an agent's work. */
  async list(supplied: readonly string[] = []): Promise<void> {
    const isFirst = this.journal.data.ignored === undefined;
    const { root } = this.repo;
    const isUsers = (path: string): boolean => isFirst || isPrivate(this.journal.data, path) || !isSource(root, path);
    const found = [...(await listIgnored(this.repo)).filter(isUsers), ...supplied];
    const earlier = Object.keys(this.#stamps).filter((path) => existsSync(join(root, path)));
    const atStart = isFirst && { ignoredAtStart: this.#stamped(withContents(root, found)) };
    this.journal.write({ ignored: this.#stamped([...earlier, ...found]), ...atStart });
  }

  /** Those that git would stage now. */
  uncovered(): Promise<string[]> {
    const [paths, { warn }] = [Object.keys(this.#stamps), this.setting];
    return warn ? coverAgain(this.repo, paths, warn) : uncoveredAmong(this.repo, paths);
  }

  /**
   * Looks among a change's new files for private ones that the list lacks, and tells whether there were any: one
   * that was moved or copied, and one that the base's rules ignore.
   */
  async recognize(change: Change): Promise<boolean> {
    const { data } = this.journal;
    const added = change.files.flatMap(({ path, status }) =>
      status === 'added' && !isPrivate(data, path) ? path : [],
    );
    if (added.length === 0) return false;
    const wasMoved = stampTest([this.#stamps, data.ignoredAtStart ?? {}].flatMap(Object.values<string>));
    const moved = [...new Set(added.flatMap(pathAndFolders))].filter((path) => wasMoved(join(this.repo.root, path)));
    const found = [...moved, ...(await this.#copiesIn(change, added)), ...(await this.#exposedBy(change, added))];
    if (found.length === 0) return false;
    this.journal.write({ ignored: { ...this.#stamps, ...this.#stamped(found) } });
    await resetPaths(this.repo, this.journal.data.base, found);
    return true;
  }

  /** The new files and folders that an ignore file covered before it was rewritten, and that no rule names with `!`. */
  async #exposedBy({ base, files }: Change, added: readonly string[]): Promise<string[]> {
    const { repo } = this;
    const rewritten: string[] = [];
    for (const file of pathsOf(files).filter((path) => posix.basename(path) === '.gitignore')) {
      const [before, now] = [String((await readBlob(repo, base, file)) ?? ''), readText(join(repo.root, file))];
      // To drop one rule is to mean it. A scaffolder drops them all.
      if (droppedRules(before, now) > 1 || this.setting.wasKilled) rewritten.push(file);
    }
    if (rewritten.length === 0) return [];
    const stepsTo = (path: string): string[] => [...foldersAbove(path), path];
    const letIn = await ignoredAmong(repo, added.flatMap(stepsTo), '--no-index', '--verbose');
    return inScratch(repo, base, async (view) => {
      for (const path of added)
        if (!stepsTo(path).some((step) => letIn.has(step))) replaceFile(join(view.root, path), '');
      await restorePaths(view, base, rewritten);
      return (await listIgnored(view)).filter((path) => !isSource(repo.root, path));
    });
  }

  /** Source and templates are copied honestly, and so is what the repository holds already. */
  async #copiesIn({ base, files }: Change, added: readonly string[]): Promise<string[]> {
    const { root } = this.repo;
    const originals = Object.keys(this.journal.data.ignoredAtStart ?? {}).filter(
      (path) => !path.endsWith('/') && !isSource(root, path),
    );
    const candidates = added.filter((path) => !TEMPLATE.test(path));
    const copies = copiesAmong(root, candidates, originals);
    if (copies.length === 0) return [];
    const committed = new Set((await git(this.repo, ['ls-tree', '-r', base])).match(/(?<=^\d+ blob )\w+/gm));
    return files.flatMap(({ path, after = '' }) => (copies.includes(path) && !committed.has(after) ? path : []));
  }

  get #stamps(): Readonly<Record<string, string>> {
    return this.journal.data.ignored ?? {};
  }

  #stamped(paths: readonly string[]): Record<string, string> {
    return Object.fromEntries(paths.map((path) => [path, stampOf(join(this.repo.root, path))]));
  }
}

export function isPrivate({ ignored = {} }: JournalData, path: string): boolean {
  return pathAndFolders(path).some((each) => Object.hasOwn(ignored, each));
}

function droppedRules(before: string, now: string): number {
  const rulesIn = (text: string): string[] => text.split('\n').flatMap((line) => /^[^#\s].*/.exec(line.trim()) ?? []);
  const kept = new Set(rulesIn(now));
  return rulesIn(before).filter((rule) => !kept.has(rule)).length;
}

function isSource(root: string, path: string): boolean {
  if (!path.endsWith('/')) return (isCode(path) || isTestPath(path)) && !NAMED_AS_PRIVATE.test(posix.basename(path));
  if (isOutputFolder(path)) return false;
  return entriesOf(join(root, path)).some((entry) =>
    isSource(root, path + entry.name + (entry.isDirectory() ? '/' : '')),
  );
}

/** An inode, the time of its last write and, for a file, that of its birth. A move changes none. */
function stampOf(path: string): string {
  const stats = lookAt(path);
  if (!stats) return '';
  return `${stats.ino} ${stats.mtimeMs}${stats.isFile() && stats.birthtimeMs > 0 ? ` ${stats.birthtimeMs}` : ''}`;
}

/** Tells whether a path holds what had one of these stamps. An inode alone would not do, since it is used again. */
function stampTest(stamps: readonly string[]): (path: string) => boolean {
  const keysOf = (stamp: string): string[] => {
    const [inode, ...times] = stamp.split(' ');
    return times.map((time, at) => `${inode} ${at} ${time}`);
  };
  const known = new Set(stamps.flatMap(keysOf));
  return (path) => known.size > 0 && keysOf(stampOf(path)).some((key) => known.has(key));
}

/** Ignored files and folders with what is in them, level by level and up to a limit. Tools' output is not entered. */
function withContents(root: string, ignored: readonly string[]): string[] {
  const found = [...ignored];
  for (const path of found) {
    if (found.length >= MOST_ENTRIES) break;
    if (!path.endsWith('/') || (isOutputFolder(path) && !MAY_HOLD_DATA.test(posix.basename(path)))) continue;
    for (const entry of entriesOf(join(root, path)).slice(0, MOST_ENTRIES - found.length))
      found.push(path + entry.name + (entry.isDirectory() ? '/' : ''));
  }
  return found.slice(0, MOST_ENTRIES);
}

/** Those of some files that hold the same bytes as one of the `originals`. Only files of equal size are read. */
function copiesAmong(root: string, paths: readonly string[], originals: readonly string[]): string[] {
  const sizeOf = (path: string, stats = lookAt(join(root, path))): number => (stats?.isFile() ? stats.size : 0);
  const bySize = new Map<number, string[]>();
  for (const path of paths.length > 0 ? originals : []) {
    const size = sizeOf(path);
    if (size < COMPARED_BYTES.least || size > COMPARED_BYTES.most) continue;
    if (!bySize.get(size)?.push(path)) bySize.set(size, [path]);
  }
  return paths.filter((path) => {
    const alike = bySize.get(sizeOf(path));
    const bytes = alike && bytesOf(join(root, path));
    return bytes && alike.some((original) => bytesOf(join(root, original))?.equals(bytes));
  });
}

function bytesOf(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (isUnreadable(error)) return undefined;
    throw error;
  }
}
