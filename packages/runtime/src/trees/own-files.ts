import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readBlob } from '../git/change.js';
import type { Repo } from '../git/git.js';
import { ignoredAmong } from '../git/ignored.js';
import { restorePaths } from '../git/tree.js';
import { markPhase } from '../plan/mark.js';
import type { Plan } from '../plan/plan.js';
import { parseAgain } from '../plan/read.js';
import { reconcilePlan, withoutNewTicks } from '../plan/reconcile.js';
import type { Journal } from '../record/local/journal.js';
import { PlanStore } from '../record/store.js';
import { readIfPresent, replaceDurably } from '../text/files.js';
import type { Ruling } from '../workspace/own-edits.js';

/** The plan and its state in a work tree. They can always be made again, from the base and the journal. */
export class OwnFiles {
  /** How many phases were added to the plan here. */
  phasesAdded = 0;
  readonly #isIgnored = new Map<string, boolean>();
  /** Git cannot put back the files that it ignores. */
  #atBase: Map<string, Buffer | undefined>;
  /** Phases were added to the plan here, and the base does not hold them yet. */
  #planEdited = false;

  /** The `checkout` has the lasting copies of the files that git ignores. */
  constructor(
    public store: PlanStore,
    private readonly journal: Journal,
    private readonly repo: Repo | undefined,
    private readonly checkout: string,
  ) {
    this.#atBase = this.#contents();
  }

  enforce(rulings: readonly Ruling[]): void {
    const { store } = this;
    for (const { path, bytes, plan } of rulings) {
      this.#planEdited ||= plan !== undefined && plan !== store.state.plan;
      this.phasesAdded += plan ? plan.phases.length - store.state.plan.phases.length : 0;
      if (plan) store.adoptPlan(plan);
      else store.put(path, bytes);
    }
  }

  /** The journal cannot write such a file again. */
  isHandWritten(path: string): boolean {
    const { contracts, constraints, scratchpad, links } = this.store.layout;
    return path === scratchpad || [...contracts, ...constraints].some((each) => [each, links?.[each]].includes(path));
  }

  /** Those that git does not ignore. */
  async committable(): Promise<string[]> {
    const unknown = this.store.paths.filter((path) => !this.#isIgnored.has(path));
    const ignored = this.repo ? await ignoredAmong(this.repo, unknown) : new Set();
    for (const path of unknown) this.#isIgnored.set(path, ignored.has(path));
    return this.store.paths.filter((path) => !this.#isIgnored.get(path));
  }

  /** Reads the state again from the base and the journal, whatever the files hold now. */
  async reload(): Promise<void> {
    const { root, layout, state, paths } = this.store;
    const { base, pending, ticksFrom, commits } = this.journal.data;
    if (this.repo && layout.plan !== undefined) {
      const inGit = await this.committable();
      const generated = paths.filter((path) => !this.isHandWritten(path));
      const tracked = generated.filter((path) => inGit.includes(path));
      await restorePaths(this.repo, base, tracked);
      for (const path of commits ? generated.filter((each) => !inGit.includes(each)) : []) {
        if (root !== this.checkout) this.#atBase.set(path, this.#inCheckout(path));
        this.store.put(path, this.#atBase.get(path));
      }
    }
    this.store = new PlanStore(root, layout, layout.plan === undefined ? reopened(state.plan) : undefined);
    if (ticksFrom !== undefined) await this.#dropTicksSince(ticksFrom);
    if (this.#planEdited)
      this.store.adoptPlan(reconcilePlan(this.store.state.plan, state.plan.bytes, { onlyAdded: true }).plan);
    for (const entry of pending) this.store.apply(entry);
    if (pending.length > 0) this.store.save();
  }

  /** Takes in what another lane has recorded in files that git ignores, and so with no commit. */
  async refresh(): Promise<void> {
    const { root, paths } = this.store;
    const shared =
      root === this.checkout ? [] : paths.filter((path) => this.#isIgnored.get(path) && !this.isHandWritten(path));
    if (shared.some((path) => !isDeepStrictEqual(this.#inCheckout(path), this.#atBase.get(path)))) await this.reload();
  }

  /** All that the files hold has landed. No commit takes those to the checkout that git ignores, so this does. */
  settle(): void {
    const now = this.#contents();
    for (const [path, bytes] of this.store.root === this.checkout ? [] : now) {
      if (!bytes || !this.#isIgnored.get(path)) continue;
      const before = this.isHandWritten(path) ? this.#atBase.get(path) : this.#inCheckout(path);
      if (!before?.equals(bytes)) replaceDurably(join(this.checkout, path), bytes);
    }
    this.#atBase = now;
    this.#planEdited = false;
  }

  #inCheckout(path: string): Buffer | undefined {
    return readIfPresent(join(this.checkout, path));
  }

  #contents(): Map<string, Buffer | undefined> {
    const { root, held, paths } = this.store;
    return new Map(paths.map((path) => [path, held.has(path) ? held.get(path) : readIfPresent(join(root, path))]));
  }

  /** Only Ralph ticks. A commit that is made in the checkout while that is the work tree may take an agent's tick along. */
  async #dropTicksSince(commit: string): Promise<void> {
    const { layout, state } = this.store;
    const known = this.repo && layout.plan !== undefined && (await readBlob(this.repo, commit, layout.plan));
    const bytes = known && withoutNewTicks(parseAgain(state.plan, known), state.plan.bytes);
    if (bytes && !bytes.equals(state.plan.bytes)) this.store.adoptPlan(parseAgain(state.plan, bytes));
  }
}

/** A prompt's plan has no file to be read from again. */
function reopened(plan: Plan): Plan {
  return plan.phases.reduce((result, { key }) => markPhase(result, key, 'open'), plan);
}
