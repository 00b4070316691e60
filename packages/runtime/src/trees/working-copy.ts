import { join } from 'node:path';
import { messageOf, phaseName, type MessageStyle, type Occasion } from '../deliver/messages.js';
import type { PhaseRef } from '../events.js';
import { carry, parkAttempt, readAttempt, type Attempt } from '../git/attempts.js';
import { diffTrees, pathsOf, type Change, type ChangedFile } from '../git/change.js';
import { git, type Repo } from '../git/git.js';
import { planCommits, type RalphCommit } from '../git/history.js';
import { restorePaths, stageAll, stageScriptModes } from '../git/tree.js';
import { treeWith } from '../git/view.js';
import { isIgnoreFile } from '../workspace/kinds/files.js';
import { findSecrets } from '../judge/guards/secrets.js';
import type { Entry } from '../record/entries.js';
import type { Journal } from '../record/local/journal.js';
import { historyOf } from '../record/progress.js';
import type { PlanStore } from '../record/store.js';
import type { Session } from '../session/session.js';
import { flush, replaceFile } from '../text/files.js';
import { listSome } from '../text/words.js';
import { judgeOtherLoops, judgeOwnFiles, type Ruling } from '../workspace/own-edits.js';
import { isBegun } from '../workspace/own-files.js';
import { OwnFiles } from './own-files.js';
import { isPrivate, PrivateFiles } from './private-files.js';
import type { WorkTree } from './tree.js';

interface CopySetup {
  /** The root of the user's checkout. */
  checkout: string;
  store: PlanStore;
  /** Names the plan in refs. */
  id: string;
  style: MessageStyle;
  /** The run that worked here was killed. */
  wasKilled?: boolean;
}

/**
 * A work tree as three things: a base, the unaccepted work on top of it, and the plan's state. It knows only git trees,
 * so it is the same whatever an agent does with git. The journal is written before each step that a kill could split.
 */
export class WorkingCopy {
  readonly root: string;
  readonly repo: Repo | undefined;
  readonly style: MessageStyle;
  readonly own: OwnFiles;
  /** The refs of the attempts that were parked here. */
  readonly parked: string[] = [];
  /** The unaccepted work, as it was last seen. */
  attempt: readonly ChangedFile[] = [];
  /** The nested repositories that the last snapshot could not hold, since they have no commit. */
  unborn: readonly string[] = [];
  readonly #id: string;
  readonly #private: PrivateFiles | undefined;
  /** The same two trees are compared several times over. */
  #lastDiff: Change | undefined;

  constructor(
    readonly session: Session,
    readonly tree: WorkTree,
    readonly journal: Journal,
    { checkout, store, id, style, wasKilled }: CopySetup,
  ) {
    this.root = tree.root;
    this.repo = tree.repo;
    this.style = style;
    this.own = new OwnFiles(store, journal, tree.repo, checkout);
    this.#id = id;
    const warn = tree.root === checkout ? session.warn : undefined;
    this.#private = tree.repo && new PrivateFiles(tree.repo, journal, { warn, wasKilled });
  }

  get store(): PlanStore {
    return this.own.store;
  }

  /** Where accepted work ends: a commit, or a snapshot. */
  get base(): string {
    return this.journal.data.base;
  }

  /** Notes what is being worked on, and what git ignores. Work that is parked from now on is that phase's to pick up. */
  async begin(iteration: number, phase: PhaseRef | undefined): Promise<void> {
    this.journal.write({ iteration, phase });
    await this.#private?.list(this.tree.supplies?.paths);
  }

  /** Changes the state files. The next commit takes the change along. */
  record(entry: Entry): void {
    if (!this.store.apply(entry)) return;
    this.journal.write({ pending: [...this.journal.data.pending, entry] });
    this.store.save();
  }

  /** All that differs from the base, but for Ralph's own files. */
  async change(): Promise<Change> {
    const change = await this.since(this.base);
    this.attempt = change.files;
    return change;
  }

  /** The same for what differs from any tree. */
  async since(base: string): Promise<Change> {
    const { repo } = this;
    if (!repo || !this.#private) return { base, tree: base, files: [] };
    this.unborn = await stageAll(repo, [...this.journal.data.unseen, ...(await this.#private.uncovered())]);
    const change = await this.between(base, await git(repo, ['write-tree']));
    if (change.files.some(({ gitlink }) => gitlink)) await this.tree.clone?.keepSubmoduleCommits();
    const isStale = (await this.#private.recognize(change)) || (await stageScriptModes(repo, change));
    return isStale ? this.since(base) : change;
  }

  /** What differs between two trees, but for Ralph's own files. */
  async between(base: string, tree: string): Promise<Change> {
    const own = new Set(this.store.paths);
    const files = (await this.diff(base, tree)).files.flatMap((file): ChangedFile[] => {
      if (own.has(file.path)) return [];
      return [file.from !== undefined && own.has(file.from) ? { ...file, status: 'added', from: undefined } : file];
    });
    return { base, tree, files };
  }

  /** The same, with them. */
  async diff(base: string, tree: string): Promise<Change> {
    if (!this.repo || base === tree) return { base, tree, files: [] };
    const last = this.#lastDiff;
    return last?.base === base && last.tree === tree ? last : (this.#lastDiff = await diffTrees(this.repo, base, tree));
  }

  /** A change with some paths as they are in another tree. No file is written. */
  async overlaid(change: Change, from: string, paths: readonly string[]): Promise<Change> {
    if (!this.repo || paths.length === 0) return change;
    return this.between(change.base, await treeWith(this.repo, change.tree, { from, paths }));
  }

  /** The plan's commits up to the base, newest first. */
  async commitsOfPlan(most?: number): Promise<RalphCommit[]> {
    const { layout, state } = this.store;
    if (!this.repo || layout.plan === undefined) return [];
    const from = this.journal.data.commits ? this.base : undefined;
    return planCommits(this.repo, layout.plan, { since: state.progress.created_at, most, from });
  }

  /** Undoes forbidden edits to this loop's own files, and adopts the rest. Returns what to log. */
  async keepOwnFiles(): Promise<string[]> {
    const rulings = judgeOwnFiles(this.store);
    const notes = await this.#explain(rulings);
    this.own.enforce(rulings);
    return notes;
  }

  /** The same, also for the files of other loops, and then the change. */
  async collect(): Promise<{ change: Change; notes: string[] }> {
    const notes = await this.keepOwnFiles();
    const change = await this.change();
    // A prompt may well ask for a plan to be written or ticked by hand. Only one that Ralph has begun is out of bounds.
    const guarded = change.files.filter(({ path }) => this.store.layout.plan !== undefined || isBegun(this.root, path));
    const rulings = this.repo ? await judgeOtherLoops(this.repo, guarded) : [];
    if (rulings.length === 0) return { change, notes };
    notes.push(...(await this.#explain(rulings)));
    for (const { path, bytes = '' } of rulings) replaceFile(join(this.root, path), bytes);
    return { change: await this.change(), notes };
  }

  /** Undoes what was written since a snapshot, but for what `allowed` lets stand. Returns what to log, if anything. */
  async undoWrites(since: string, writer: string, allowed?: (path: string) => boolean): Promise<string | undefined> {
    const written = await this.since(since);
    const paths = pathsOf(written.files.filter((file) => !allowed || !pathsOf([file]).every(allowed)));
    if (paths.length === 0) return undefined;
    const ref = await this.park(written.tree, 'undone edits');
    await this.take(since, paths);
    return `Undid what ${writer} wrote to ${listSome(paths)}. A copy is kept in ${ref}.`;
  }

  /** Makes some files what they are in a tree. */
  async take(tree: string, paths: readonly string[]): Promise<void> {
    if (!this.repo || paths.length === 0) return;
    await restorePaths(this.repo, tree, paths);
    const { clone, supplies } = this.tree;
    if (supplies) await clone?.fillSubmodules(await supplies.kept(), paths);
    await supplies?.follow();
  }

  /** Replaces the work that the tree holds, `from`, by other work, which may lie on another base. */
  async switchTo(next: Attempt, from: Change, whole = next): Promise<void> {
    this.journal.write({ base: next.base, carrying: whole });
    await this.take(next.tree, pathsOf((await this.between(from.tree, next.tree)).files));
    this.attempt = (await this.between(next.base, next.tree)).files;
    this.journal.write({ carrying: undefined });
  }

  /** Parks the attempt under a ref, which it returns, and takes it out of the tree. With a `phase`, that picks it up later. */
  async setAside(why: string, phase?: PhaseRef): Promise<string | undefined> {
    const { base } = this;
    const work = await this.change();
    if (work.files.length === 0) return undefined;
    const ref = await this.park(work.tree, why);
    if (phase) this.record({ kind: 'parked', key: phase.key, ref });
    await this.switchTo({ base, tree: base }, work, { base, tree: work.tree });
    // The attempt's own ignore rules may have hidden more.
    if (pathsOf(work.files).some(isIgnoreFile)) await this.setAside('ignored files');
    return ref;
  }

  /** Brings back the attempt that was parked for a phase, if there is one. */
  async pickUp(key: string): Promise<void> {
    const { repo, base, session } = this;
    const ref = historyOf(this.store.state.progress, key)?.attempt;
    if (!repo || ref === undefined || !this.journal.data.commits || this.attempt.length > 0) return;
    await this.#private?.list(this.tree.supplies?.paths);
    const parked = await readAttempt(repo, ref);
    const isOmitted = ({ status, path }: ChangedFile): boolean =>
      this.store.paths.includes(path) || (['added', 'renamed'].includes(status) && isPrivate(this.journal.data, path));
    const files = parked ? (await this.diff(parked.base, parked.tree)).files : [];
    const paths = files.filter(isOmitted).map(({ path }) => path);
    const work = parked && { ...parked, tree: await treeWith(repo, parked.tree, { from: parked.base, paths }) };
    const carried = work && (await carry(repo, work, base));
    if (!carried || carried.conflicts.length > 0)
      return session.warn(`The attempt ${ref} no longer applies, so the phase starts afresh.`);
    // In the checkout, the user may have written something since the start.
    const found = await this.change();
    if (found.files.length > 0) await this.park(found.tree, 'earlier edits');
    await this.switchTo({ base, tree: carried.tree }, { base, tree: base, files: [] });
    session.say('info', `Picked up the attempt ${ref}.`);
  }

  /** Keeps a tree under an attempt ref. `why` is a word or two for the list of attempts. */
  async park(tree: string, why: string, base = this.base): Promise<string> {
    const { repo, style } = this;
    if (!repo) throw new Error('Outside git there is no tree to park');
    const { iteration, phase } = this.journal.data;
    const what = phase ? `${why} on ${phaseName(phase)}` : why;
    const occasion: Occasion = { kind: 'attempt', iteration, what, phase };
    const message = messageOf(occasion, { plan: style.plan ?? 'prompt', redact: style.redact });
    const secret = (await findSecrets(repo, await this.diff(base, tree), this.session.redactor.credentials)).length > 0;
    const ref = await parkAttempt(repo, { base, tree, secret, name: `${this.#id}/${iteration}`, message });
    if (!this.parked.includes(ref)) this.parked.push(ref);
    return ref;
  }

  /** Makes a commit or a snapshot the base, with all that has been recorded in it. */
  settle(base: string): void {
    this.attempt = [];
    this.own.settle();
    this.journal.write({ base, ticksFrom: undefined, pending: [], publishing: undefined });
  }

  /** Ends the journal. Nothing could then make the plan and its state again, so they go to the disk first. */
  release(): void {
    for (const path of this.store.paths) flush(join(this.root, path));
    this.journal.remove();
  }

  /** What to log of edits that are about to be undone. */
  async #explain(rulings: readonly Ruling[]): Promise<string[]> {
    const undone = rulings.flatMap((ruling) => ruling.undone);
    if (undone.length === 0 || !this.repo) return undone;
    return [...undone, `The edited copy is kept in ${await this.park((await this.change()).tree, 'undone edits')}.`];
  }
}
