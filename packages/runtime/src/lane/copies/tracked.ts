import { join } from 'node:path';
import { RalphError } from '../../errors.js';
import type { PhaseRef, Stop } from '../../events.js';
import { CONFLICT_MARKER, parkAttempt } from '../../git/attempts.js';
import { diffTrees, pathsOf, readBlobs, type Change, type ChangedFile } from '../../git/change.js';
import type { Stranded } from '../../git/checkout.js';
import { git, type Repo } from '../../git/git.js';
import { uncoveredNote } from '../../git/ignored.js';
import { readHead } from '../../git/head.js';
import { stageScriptModes } from '../../git/modes.js';
import { sameEdits, writePatch } from '../../git/patch.js';
import { ignoredAmong, restorePaths } from '../../git/tree.js';
import { textOnDisk } from '../../guard/contents.js';
import { guardChange, type Judgement } from '../../guard/guard.js';
import { readIgnoreRules, type IgnoreRules } from '../../guard/ignores.js';
import { stopEntry } from '../../state/stop.js';
import { messageOf, phaseName, type MessageStyle } from '../../land/messages.js';
import { conflictRefusal } from '../../land/refusals.js';
import { markPhase } from '../../plan/mark.js';
import type { Plan } from '../../plan/plan.js';
import { parseAgain } from '../../plan/read.js';
import { reconcilePlan } from '../../plan/reconcile.js';
import { withoutNewTicks } from '../../plan/untick.js';
import { historyOf } from '../../state/progress.js';
import { PlanStore } from '../../state/store.js';
import { replaceFile } from '../../text/files.js';
import { listSome } from '../../text/words.js';
import { judgeOtherLoops, type Ruling } from '../../workspace/own-edits.js';
import { isBegun } from '../../workspace/own-files.js';
import type { WorkingCopy } from '../working-copy.js';
import { BaseCopy, type CopySetup } from './base.js';
import { finishMove } from './finish-move.js';
import { committedSince, planLoan, returnIgnoreRules, splitByOccupied } from './loan.js';
import { screenAttempt } from './parking.js';
import { PrivateFiles } from './private-files.js';
import { rewordedSince, withRewording } from './rewording.js';

export interface TrackedSetup extends CopySetup {
  repo: Repo;
  /** Names the plan in refs. */
  id: string;
  style: MessageStyle;
}

/** A working copy that git can see into, so that its changes can be guarded, parked and undone. */
export abstract class TrackedCopy extends BaseCopy {
  readonly repo: Repo;
  readonly style: MessageStyle;
  readonly privateFiles: PrivateFiles;
  readonly #id: string;
  readonly #ignored = new Map<string, boolean>();
  readonly #keptWrites = new Set<string>();
  #ignoreRules: IgnoreRules | undefined;
  /** Ralph's files as they were at the base. Git cannot put back those that it ignores. */
  #atBase: PlanStore['held'];

  constructor(setup: TrackedSetup) {
    super(setup);
    this.repo = setup.repo;
    this.style = setup.style;
    this.privateFiles = new PrivateFiles(setup.repo, setup.journal, (paths, rules) => {
      // These rules are no agent's, and hide nothing that was in sight.
      const known = this.#ignoreRules;
      if (known) this.#ignoreRules = { ...known, outside: [known.outside[0], known.outside[1] + rules] };
      this.session.warn(uncoveredNote(paths));
    });
    this.#id = setup.id;
    this.#atBase = new Map(setup.store.held);
  }

  protected abstract snapshotWithout(unseen: readonly string[]): Promise<string>;
  /** The attempt on top of the accepted work of the plan, or of one of its phases. */
  protected abstract withAcceptedWork(attempt: Change, key?: string): Promise<Change>;
  /** The commits that a parked attempt must keep alive, and those among them that the base lacks. */
  protected abstract commitsAtRisk(base: string): Promise<{ tips: string[]; beyondBase: string[] }>;

  override async begin(iteration: number, phase: PhaseRef | undefined): Promise<void> {
    await super.begin(iteration, phase);
    await this.privateFiles.list();
  }

  /** The files as they are now, as a tree object. */
  snapshot(): Promise<string> {
    const { unseen } = this.journal.data;
    return this.privateFiles.leaveOut(this.base, (uncovered) => this.snapshotWithout([...unseen, ...uncovered]));
  }

  async change(): Promise<Change> {
    const change = await this.between(this.base, await this.snapshot());
    if ((await this.privateFiles.recognize(change)) || (await stageScriptModes(this.repo, change.files)))
      return this.change();
    this.attempt = change.files;
    return change;
  }

  isEmpty({ files }: Change): boolean {
    return files.length === 0;
  }

  async writtenSince(tree: string): Promise<ChangedFile[]> {
    return (await this.between(tree, await this.snapshot())).files;
  }

  /** What differs between two trees, but for Ralph's own files. */
  async between(base: string, tree: string): Promise<Change> {
    if (base === tree) return { base, tree, files: [] };
    const own = new Set(this.store.paths);
    const files = (await diffTrees(this.repo, base, tree)).files.flatMap((file): ChangedFile[] => {
      if (own.has(file.path)) return [];
      return [file.from !== undefined && own.has(file.from) ? { ...file, status: 'added', from: undefined } : file];
    });
    return { base, tree, files };
  }

  async changeOfPhase(key: string, attempt: Change): Promise<Change> {
    return this.hasProgress(key) ? this.withAcceptedWork(attempt, key) : attempt;
  }

  changeOfPlan(attempt: Change): Promise<Change> {
    return this.withAcceptedWork(attempt);
  }

  async hasWorkOn(key: string, attempt: Change): Promise<boolean> {
    return this.hasProgress(key) || attempt.files.length > 0 || this.rewordedContracts().length > 0;
  }

  sameEdits(one: Change, other: Change): Promise<boolean> {
    return sameEdits(this.repo, [one, other], this.store.paths);
  }

  writePatch(change: Change, file: string): Promise<void> {
    return writePatch(this.repo, change, { file, leftOut: this.store.paths });
  }

  withRewording(change: Change): Promise<Change> {
    return withRewording(this.repo, this.store, change, change.base === this.base ? this.#atBase : undefined);
  }

  async adoptIgnoreRules(): Promise<void> {
    [this.#ignoreRules] = await Promise.all([readIgnoreRules(this.repo), this.privateFiles.list()]);
  }

  async guard(input: Parameters<WorkingCopy['guard']>[0]): Promise<Judgement> {
    const { repo } = this;
    const conflicted = input.change.files.filter(
      ({ path, additions }) => additions >= 3 && CONFLICT_MARKER.test(textOnDisk(join(repo.root, path))),
    );
    if (conflicted.length > 0) return { refusals: [conflictRefusal(conflicted.map(({ path }) => path))], notes: [] };
    if (!this.#ignoreRules) throw new Error('The ignore rules are read before any agent runs');
    return guardChange({ ...input, repo, ignores: this.#ignoreRules, stranded: await this.stranded() });
  }

  async collect(): Promise<{ change: Change; notes: string[] }> {
    const notes = await this.reclaim();
    const change = await this.change();
    // A prompt may well ask for a plan to be written or ticked by hand. Only one that Ralph has begun is out of bounds.
    const guarded = change.files.filter(({ path }) => this.store.layout.plan !== undefined || isBegun(this.root, path));
    const rulings = await judgeOtherLoops(this.repo, guarded);
    if (rulings.length === 0) return { change, notes };
    notes.push(...(await this.explain(rulings)));
    for (const { path, bytes = '' } of rulings) replaceFile(join(this.root, path), bytes);
    return { change: await this.change(), notes };
  }

  async undoWrites(since: string, writer: string, allowed?: (path: string) => boolean): Promise<string | undefined> {
    const written = await this.between(since, await this.snapshot());
    if (await this.privateFiles.recognize(written)) return this.undoWrites(since, writer, allowed);
    const paths = pathsOf(written.files.filter((file) => !allowed || !pathsOf([file]).every(allowed)));
    if (paths.length === 0) return undefined;
    const ref = await this.park(written.tree, 'undone edits');
    await restorePaths(this.repo, since, paths);
    return `Undid what ${writer} wrote to ${listSome(paths)}. A copy is kept in ${ref}.`;
  }

  async withTree<T>(tree: string, use: () => Promise<T>): Promise<T> {
    const { repo, base } = this;
    const own = await this.snapshot();
    const { commit: head } = await readHead(repo);
    const loan = await planLoan(repo, await this.between(tree, own));
    this.journal.write({ carrying: { base, tree: own, lent: { tree: loan.tree, head } } });
    let isLent = false;
    try {
      await restorePaths(repo, loan.tree, loan.paths);
      isLent = true;
      return await use();
    } finally {
      const returned = await returnIgnoreRules(repo, own, loan);
      const found = await this.snapshot();
      const settled = new Set([...returned, ...(await committedSince(this, head, own))]);
      const written = async (since: string): Promise<Change> => {
        const change = await this.between(since, found);
        return { ...change, files: change.files.filter(({ path }) => !settled.has(path)) };
      };
      if (isLent) await this.#keepWrites(await written(loan.tree));
      await restorePaths(repo, own, pathsOf((await written(own)).files));
      this.journal.write({ carrying: undefined });
    }
  }

  /** There is no telling a check's output from what the user has typed meanwhile. The same output is kept once. */
  async #keepWrites({ tree, files }: Change): Promise<void> {
    const fresh = files.filter(({ path, after }) => !this.#keptWrites.has(`${path} ${after}`));
    if (fresh.length === 0) return;
    for (const { path, after } of fresh) this.#keptWrites.add(`${path} ${after}`);
    const ref = await this.park(tree, 'undone edits');
    this.session.warn(
      `Undid what was written to ${listSome(pathsOf(fresh))} during an experiment. A copy is kept in ${ref}.`,
    );
  }

  /** With a `phase`, its next iteration picks the work up. */
  async setAside(why: string, phase?: PhaseRef): Promise<string | undefined> {
    const work = await this.change();
    if (work.files.length === 0) return undefined;
    const ref = await this.park(work.tree, why);
    if (phase) this.record({ kind: 'parked', key: phase.key, ref });
    await this.discard(work);
    return ref;
  }

  async leave(stop: Stop, { isLast = false } = {}): Promise<void> {
    // Git failed with half of the attempt out of the tree. Only the recovery of the next run can be trusted with that.
    if (this.journal.data.carrying) throw new RalphError(stop.message, stop.remedy ?? '');
    await this.dropUnfinishedSteps();
    (await this.keepOwnFiles()).forEach(this.session.warn);
    await this.leavePhase();
    const { pending } = this.journal.data;
    if (pending.length > 0 && pending.every(({ kind }) => kind === 'context')) {
      this.journal.write({ pending: [] });
      await this.reloadStore();
    }
    // It goes along with the iterations that led to it, and never makes a commit of its own.
    const entry = pending.some(({ kind }) => kind === 'iteration') && stopEntry(stop, this.session.redactor.text);
    if (entry) this.record(entry);
    await this.landStop(stop.outcome);
    if (isLast) await finishMove(this);
    await this.close();
  }

  /** Commits what has been recorded, where this copy commits. The tree must hold no work. */
  abstract landStop(outcome: string): Promise<void>;

  /** Keeps a tree under an attempt ref. `why` is a word or two for the list of attempts. */
  async park(tree: string, why: string, base = this.base): Promise<string> {
    const { repo, style } = this;
    const { iteration, phase } = this.journal.data;
    const what = `${why}${phase ? ` on ${phaseName(phase)}` : ''}`;
    const kept = await screenAttempt(repo, this.privateFiles, { base, tree, ...(await this.commitsAtRisk(base)) });
    const occasion = { kind: 'attempt', iteration, what, phase } as const;
    const message = messageOf(occasion, { plan: style.plan ?? 'prompt', redact: style.redact });
    const ref = await parkAttempt(repo, { ...kept, base, name: `${this.#id}/${iteration}`, message });
    if (!this.parked.includes(ref)) this.parked.push(ref);
    return ref;
  }

  /** Takes parked work out of the tree. */
  async discard(work: Change): Promise<void> {
    const { repo, base } = this;
    this.journal.write({ carrying: { base, tree: work.tree } });
    await restorePaths(repo, base, (await splitByOccupied(repo, work)).free);
    await git(repo, ['reset', '-q', base, '--', '.']);
    // The attempt's own ignore rules may have hidden more.
    const rest = await this.change();
    if (rest.files.length > 0) await this.park(rest.tree, 'ignored files');
    await restorePaths(repo, base, pathsOf(rest.files));
    this.attempt = [];
    this.journal.write({ carrying: undefined });
  }

  /** Makes a commit or a snapshot the base, with all that has been recorded in it. */
  settle(base: string): void {
    this.attempt = [];
    this.planEdited = false;
    this.#atBase = new Map(this.store.held);
    this.journal.write({ base, ticksFrom: undefined, pending: [], committing: undefined, publishing: undefined });
  }

  /** Reads the state again from the base and the journal, whatever the files hold now. */
  async reloadStore(): Promise<void> {
    const { store, journal } = this;
    const { plan } = store.state;
    if (store.layout.plan !== undefined) {
      const inGit = (await this.committablePaths()).filter((path) => !this.isHandWritten(path));
      await restorePaths(this.repo, this.base, inGit);
      for (const path of journal.data.commits ? store.held.keys() : [])
        if (this.#ignored.get(path) && !this.isHandWritten(path)) store.put(path, this.#atBase.get(path));
    }
    this.store = new PlanStore(store.root, store.layout, store.layout.plan === undefined ? reopened(plan) : undefined);
    if (journal.data.ticksFrom !== undefined) await this.#dropTicksSince(journal.data.ticksFrom);
    if (this.planEdited)
      this.store.adoptPlan(reconcilePlan(this.store.state.plan, plan.bytes, { onlyAdded: true }).plan);
    for (const entry of journal.data.pending) this.store.apply(entry);
    if (journal.data.pending.length > 0) this.store.save();
  }

  /** Ralph's own files, but for those that git ignores. */
  async committablePaths(): Promise<string[]> {
    const unknown = this.store.paths.filter((path) => !this.#ignored.has(path));
    const ignored = await ignoredAmong(this.repo, unknown);
    for (const path of unknown) this.#ignored.set(path, ignored.has(path));
    return this.store.paths.filter((path) => !this.#ignored.get(path));
  }

  /** The journal cannot write such a file of Ralph's again. */
  isHandWritten(path: string): boolean {
    const { contracts, constraints, scratchpad, links } = this.store.layout;
    return path === scratchpad || [...contracts, ...constraints].some((each) => [each, links?.[each]].includes(path));
  }

  protected rewordedContracts(): string[] {
    return rewordedSince(this.#atBase, this.store);
  }

  /** Only Ralph ticks. Someone who commits in its tree may take an agent's tick along. */
  async #dropTicksSince(commit: string): Promise<void> {
    const { layout, state } = this.store;
    const [known] = (
      await readBlobs(this.repo, layout.plan === undefined ? [] : [`${commit}:${layout.plan}`])
    ).values();
    const bytes = known && withoutNewTicks(parseAgain(state.plan, known), state.plan.bytes);
    if (bytes && !bytes.equals(state.plan.bytes)) this.store.adoptPlan(parseAgain(state.plan, bytes));
  }

  protected hasProgress(key: string): boolean {
    return historyOf(this.store.state.progress, key)?.progressed === true;
  }

  /** Where nothing is committed, such work stays in the tree like all other. */
  protected async stranded(): Promise<Stranded | undefined> {
    return undefined;
  }

  /** Takes back what a stop has cut short. */
  protected async dropUnfinishedSteps(): Promise<void> {}

  protected override async explain(rulings: readonly Ruling[]): Promise<string[]> {
    const undone = await super.explain(rulings);
    if (undone.length === 0) return undone;
    return [...undone, `The edited copy is kept in ${await this.park(await this.snapshot(), 'undone edits')}.`];
  }
}

/** A prompt's plan has no file to be read from again. */
function reopened(plan: Plan): Plan {
  return plan.phases.reduce((result, { key }) => markPhase(result, key, 'open'), plan);
}
