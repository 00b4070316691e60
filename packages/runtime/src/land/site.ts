import { posix } from 'node:path';
import type { PhaseRef } from '../events.js';
import { carry, parkAttempt } from '../git/attempts.js';
import { diffTrees, pathsOf, type Change } from '../git/change.js';
import type { Checkout } from '../git/checkout.js';
import { git } from '../git/git.js';
import { answer } from '../git/head.js';
import { ignoredAmong, restorePaths, restoreTree } from '../git/tree.js';
import { findSecrets } from '../guard/secrets.js';
import { markPhase } from '../plan/mark.js';
import type { Plan } from '../plan/plan.js';
import { reconcilePlan } from '../plan/reconcile.js';
import { PlanStore, type Layout } from '../state/store.js';
import type { Entry } from '../state/entries.js';
import type { Journal } from '../state/local/journal.js';
import { messageOf, phaseName, type MessageStyle } from './messages.js';

export interface SiteSetup {
  /** Absent for a prompt outside git, where no change is tracked. */
  checkout?: Checkout;
  store: PlanStore;
  journal: Journal;
  /** Names the plan in refs. */
  id: string;
  style: MessageStyle;
}

const NO_CHANGE: Change = { base: '', tree: '', files: [] };

/** A working tree with its store and its journal, kept in step so that a kill at any instant loses nothing. */
export class Site {
  readonly checkout: Checkout | undefined;
  readonly journal: Journal;
  readonly style: MessageStyle;
  store: PlanStore;
  /** The refs of the attempts that were parked here. */
  readonly parked: string[] = [];
  /** Phases were added to the plan here, and no commit holds them yet. */
  planEdited = false;
  /** How many were added here in all. */
  phasesAdded = 0;
  readonly #setup: SiteSetup;
  readonly #ignored = new Map<string, boolean>();
  /** Ralph's files as they were at the base. Git cannot put back those that it ignores. */
  #atBase: PlanStore['held'];

  constructor(setup: SiteSetup) {
    this.#setup = setup;
    this.checkout = setup.checkout;
    this.store = setup.store;
    this.journal = setup.journal;
    this.style = setup.style;
    this.#atBase = new Map(setup.store.held);
  }

  /** Makes a commit or a snapshot the base, with all that has been recorded in it. */
  settle(checkout: Checkout, base: string): void {
    checkout.base = base;
    this.planEdited = false;
    this.#atBase = new Map(this.store.held);
    this.journal.write({ base, pending: [], committing: undefined, publishing: undefined });
  }

  /** Changes the state files. The next commit takes the change along. */
  record(entry: Entry): void {
    if (!this.store.apply(entry)) return;
    this.journal.write({ pending: [...this.journal.data.pending, entry] });
    this.store.save();
  }

  /** Starts the store again from the base and the journal, whatever the files hold now. */
  async reloadStore(): Promise<void> {
    const { store, checkout, journal } = this;
    const { plan } = store.state;
    if (checkout && store.layout.plan !== undefined) {
      const paths = (await this.committablePaths()).filter((path) => !isFreeText(store.layout, path));
      await restorePaths(checkout.repo, checkout.base, paths);
      for (const path of checkout.commits ? store.held.keys() : [])
        if (this.#ignored.get(path) && !isFreeText(store.layout, path)) store.put(path, this.#atBase.get(path));
    }
    this.store = new PlanStore(store.root, store.layout, store.layout.plan === undefined ? reopened(plan) : undefined);
    if (this.planEdited)
      this.store.adoptPlan(reconcilePlan(this.store.state.plan, plan.bytes, { onlyAdded: true }).plan);
    for (const entry of journal.data.pending) this.store.apply(entry);
    if (journal.data.pending.length > 0) this.store.save();
  }

  /** Ralph's own files, but for those that git ignores. */
  async committablePaths(): Promise<string[]> {
    const unknown = this.store.paths.filter((path) => !this.#ignored.has(path));
    const ignored = this.checkout ? await ignoredAmong(this.checkout.repo, unknown) : new Set(unknown);
    for (const path of unknown) this.#ignored.set(path, ignored.has(path));
    return this.store.paths.filter((path) => !this.#ignored.get(path));
  }

  /** All that differs from the base, but for Ralph's own files. */
  async work(): Promise<Change> {
    return this.checkout ? this.withoutOwn(await this.checkout.change()) : NO_CHANGE;
  }

  /** What was written since a snapshot, but for Ralph's own files. */
  async writtenSince(tree: string): Promise<Change> {
    if (!this.checkout) return NO_CHANGE;
    const now = await this.checkout.snapshot();
    return now === tree
      ? { base: tree, tree, files: [] }
      : this.withoutOwn(await diffTrees(this.checkout.repo, tree, now));
  }

  withoutOwn(change: Change): Change {
    const own = new Set(this.store.paths);
    const files = change.files.flatMap((file) => {
      if (own.has(file.path)) return [];
      return file.from !== undefined && own.has(file.from)
        ? [{ ...file, status: 'added' as const, from: undefined }]
        : [file];
    });
    return { ...change, files };
  }

  /** Keeps a tree under an attempt ref. `why` is a word or two for the list of attempts. */
  async park(tree: string, why: string, base = this.checkout?.base): Promise<string> {
    if (!this.checkout || base === undefined) throw new Error('There is no repository in which to park an attempt');
    const { repo } = this.checkout;
    const { iteration, phase } = this.journal.data;
    const what = `${why}${phase ? ` on ${phaseName(phase)}` : ''}`;
    // The ref also keeps the agent's own commits, where a secret may stand that the tree has since lost.
    const tips = await this.checkout.tips();
    const commits = this.checkout.commits ? await answer(repo, ['rev-list', ...tips, '--not', base]) : undefined;
    let secret = false;
    for (const each of [tree, ...(commits?.split('\n') ?? [])])
      secret ||= (await findSecrets(repo, await diffTrees(repo, base, each))).length > 0;
    const ref = await parkAttempt(repo, {
      base,
      tree,
      tips,
      name: `${this.#setup.id}/${iteration}`,
      message: messageOf(
        { kind: 'attempt', iteration, what, phase },
        { plan: this.style.plan ?? 'prompt', redact: this.style.redact },
      ),
      secret,
    });
    if (!this.parked.includes(ref)) this.parked.push(ref);
    return ref;
  }

  /** Parks unaccepted work and takes it out of the tree. With a `phase`, its next iteration picks the work up. */
  async setAside(why: string, phase?: Pick<PhaseRef, 'key'>): Promise<string | undefined> {
    const work = await this.work();
    if (work.files.length === 0) return undefined;
    const ref = await this.park(work.tree, why);
    if (phase) this.record({ kind: 'parked', key: phase.key, ref });
    await this.discard(work);
    return ref;
  }

  /** Takes parked work out of the tree. */
  async discard(work: Change): Promise<void> {
    if (!this.checkout) return;
    const { repo, base } = this.checkout;
    this.journal.write({ carrying: { base, tree: work.tree } });
    // The base's ignore rules decide what goes. What the attempt unignored, such as a user's .env, must stay.
    const parked = new Set(pathsOf(work.files));
    await restorePaths(
      repo,
      base,
      [...parked].filter((path) => posix.basename(path) === '.gitignore'),
    );
    await git(repo, ['reset', '-q', base, '--', '.']);
    const rest = await this.work();
    if (rest.files.some(({ path }) => !parked.has(path))) await this.park(rest.tree, 'ignored files');
    await restorePaths(repo, base, pathsOf(rest.files));
    this.journal.write({ carrying: undefined });
  }

  /**
   * Moves to a newer commit, and takes the attempt and the pending state along. Returns the files that conflict.
   * `onBare` is called while the tree holds that commit alone.
   */
  async moveTo(tip: string, onBare?: (files: string[]) => Promise<void>): Promise<string[]> {
    if (!this.checkout) return [];
    const { repo, base } = this.checkout;
    const change = await this.checkout.change();
    const carrying = { base, tree: change.tree };
    // Even with no work: the files of the old base must not be taken for an attempt on the new one.
    this.journal.write({ carrying, base: tip });
    await restoreTree(repo, tip);
    await this.checkout.setBase(tip);
    const moved = pathsOf(this.withoutOwn(await diffTrees(repo, base, tip)).files);
    // Whatever happens there, the attempt comes back into the tree first.
    const [outcome] = await Promise.allSettled([onBare?.(moved)]);

    const { layout, paths } = this.store;
    const rewritten = paths.filter((path) => !isFreeText(layout, path));
    const hasEdits = pathsOf(change.files).some((path) => !rewritten.includes(path));
    const conflicts = hasEdits ? await carry(repo, carrying, rewritten) : [];
    const notes = conflicts.filter((path) => paths.includes(path));
    if (notes.length > 0) await this.park(change.tree, 'conflicting notes', base);
    await restorePaths(repo, tip, notes);
    await this.reloadStore();
    this.journal.write({ carrying: undefined });
    if (outcome.status === 'rejected') throw outcome.reason;
    return conflicts.filter((path) => !notes.includes(path));
  }
}

/** The own files that are edited by hand, and that the journal therefore cannot write again. */
function isFreeText({ contracts, constraints, scratchpad, links }: Layout, path: string): boolean {
  return path === scratchpad || [...contracts, ...constraints].some((each) => path === each || path === links?.[each]);
}

/** Prompt mode's plan has no file to be read from again. */
function reopened(plan: Plan): Plan {
  return plan.phases.reduce((result, { key }) => markPhase(result, key, 'open'), plan);
}
