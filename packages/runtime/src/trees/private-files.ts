import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { readBlobs, type Change } from '../git/change.js';
import { git, type Repo } from '../git/git.js';
import { excludeLocally, listIgnored, pathAndFolders, uncoveredAmong, uncoveredNote } from '../git/ignored.js';
import { resetPaths } from '../git/tree.js';
import { layerOf } from '../git/visible.js';
import type { Journal, JournalData } from '../record/local/journal.js';
import { entriesOf, readText } from '../text/files.js';
import { isCode, isTestPath } from '../workspace/kinds/files.js';
import { isOutputFolder } from '../workspace/kinds/output.js';
import { copiesAmong, stampOf, stampTest, withContents } from './stamps.js';

const NAMED_AS_PRIVATE = /^\.|\.(env|db|sqlite3?|pem|key|log)$|[._-]local\b|^local_|secret|credential/i;
const TEMPLATE = /[._-](example|sample|template|defaults?|dist)(\.\w+)?$/i;

interface Setting {
  /** Given for the user's checkout, where files that were uncovered are covered again. */
  warn?(message: string): void;
  /** The user may have made more such files since. */
  wasKilled?: boolean;
}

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
    const found = (await listIgnored(this.repo)).filter(
      (path) => isFirst || isPrivate(this.journal.data, path) || !isSource(root, path),
    );
    found.push(...supplied);
    const earlier = Object.keys(this.#stamps).filter((path) => existsSync(join(root, path)));
    const atStart = isFirst && { ignoredAtStart: this.#stamped(withContents(root, found)) };
    this.journal.write({ ignored: this.#stamped([...earlier, ...found]), ...atStart });
  }

  /** Those that git would stage now. */
  async uncovered(): Promise<string[]> {
    const uncovered = await uncoveredAmong(this.repo, Object.keys(this.#stamps));
    const { warn } = this.setting;
    if (warn && excludeLocally(this.repo, uncovered) !== '') warn(uncoveredNote(uncovered));
    return uncovered;
  }

  /**
   * Looks among a change's new files for private ones that the list lacks, and tells whether there were any: one
   * that was moved or copied, and one that the base's rules ignore.
   */
  async recognize(change: Change): Promise<boolean> {
    const { base, files } = change;
    const { root } = this.repo;
    const added = files.flatMap(({ path, status }) =>
      status === 'added' && !isPrivate(this.journal.data, path) ? path : [],
    );
    const wasMoved = stampTest([this.#stamps, this.journal.data.ignoredAtStart ?? {}].flatMap(Object.values<string>));
    const moved = [...new Set(added.flatMap(pathAndFolders))].filter((path) => wasMoved(join(root, path)));
    const found = [...moved, ...(await this.#copiesIn(change, added))];

    const ruleFiles = files
      .map(({ from, path }) => from ?? path)
      .filter((path) => posix.basename(path) === '.gitignore');
    const texts = await readBlobs(this.repo, added.length > 0 ? ruleFiles.map((path) => `${base}:${path}`) : []);
    for (const file of ruleFiles) {
      const [before, now] = [texts.get(`${base}:${file}`)?.toString() ?? '', readText(join(root, file))];
      // To drop one rule is to mean it. A scaffolder drops them all.
      const wasRewritten = droppedRules(before, now) > 1 || this.setting.wasKilled;
      const exposed = exposedBy(file, { before, now }, added);
      found.push(...exposed.filter((path) => wasRewritten && !isSource(root, path)));
    }
    if (found.length === 0) return false;
    this.journal.write({ ignored: { ...this.#stamps, ...this.#stamped(found) } });
    await resetPaths(this.repo, this.journal.data.base, found);
    return true;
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

/** The files and folders among `paths` that one ignore file used to cover, and does not name with `!` now. */
function exposedBy(file: string, texts: { before: string; now: string }, paths: readonly string[]): string[] {
  const folder = file.slice(0, -'.gitignore'.length);
  const [before, now] = [layerOf(texts.before, folder), layerOf(texts.now, folder)];
  const exposed = paths.flatMap((path) => {
    const steps = pathAndFolders(path).filter((step) => step.startsWith(folder) && step !== folder);
    const isLetIn = steps.some((step) => now(step).unignored);
    return isLetIn ? [] : (steps.find((step) => before(step).ignored) ?? []);
  });
  return [...new Set(exposed)];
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
