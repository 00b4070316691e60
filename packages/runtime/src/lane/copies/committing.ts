import { unparkAttempt } from '../../git/attempts.js';
import { pathsOf, type Change } from '../../git/change.js';
import type { Checkout, Stranded } from '../../git/checkout.js';
import { answer } from '../../git/git.js';
import { isOfPhase, planCommits, type RalphCommit } from '../../git/history.js';
import { WorkWaits } from '../../land/destination.js';
import { Halt } from '../../session/halt.js';
import { historyOf } from '../../state/progress.js';
import { belongsToLoop } from '../../workspace/own-files.js';
import type { AcceptedWork, Landing, WorkingCopy } from '../working-copy.js';
import { HeadKeeper } from './head-keeper.js';
import { Lander, type LanderSetup } from './lander.js';
import { TrackedCopy, type TrackedSetup } from './tracked.js';

/** The user's tree or a worktree, in which accepted work is committed. HEAD and the index are Ralph's. */
export class CommittingCopy extends TrackedCopy implements WorkingCopy {
  onMove: WorkingCopy['onMove'];
  passesGuards: WorkingCopy['passesGuards'];
  readonly #checkout: Checkout;
  readonly #head: HeadKeeper;
  readonly #lander: Lander;
  readonly #start = this.base;

  constructor(setup: Omit<TrackedSetup, 'repo'> & LanderSetup & { isUsers?: boolean }) {
    super({ ...setup, repo: setup.checkout.repo });
    this.#checkout = setup.checkout;
    this.#head = new HeadKeeper(this, setup);
    this.#lander = new Lander(this, setup, {
      onMove: async (files) => this.onMove?.(files),
      keepHead: () => this.#keepHead(),
    });
  }

  protected snapshotWithout(unseen: readonly string[]): Promise<string> {
    return this.#checkout.snapshot(this.base, unseen);
  }

  override async changeOfPhase(key: string, attempt: Change): Promise<Change> {
    const { publishedSince } = this.#head;
    if (publishedSince?.key === key && !this.hasProgress(key)) return this.between(publishedSince.base, attempt.tree);
    return super.changeOfPhase(key, attempt);
  }

  override async hasWorkOn(key: string, attempt: Change): Promise<boolean> {
    if (this.rewordedContracts().length > 0) return true;
    const sinceBegun = await this.changeOfPhase(key, attempt);
    // Where no commit of its progress is found, as after a squash, the record of it counts.
    return sinceBegun.files.length > 0 || (this.hasProgress(key) && sinceBegun.base === attempt.base);
  }

  override async reclaim(): Promise<string[]> {
    return [...(await this.#head.keep()), ...(await this.keepOwnFiles())];
  }

  override async collect(): Promise<{ change: Change; notes: string[] }> {
    const folded = await this.#head.keep({ afterAgent: true });
    const { change, notes } = await super.collect();
    return { change, notes: [...folded, ...notes] };
  }

  override async undoWrites(
    since: string,
    writer: string,
    allowed?: (path: string) => boolean,
  ): Promise<string | undefined> {
    await this.#keepHead();
    // What has come with a commit that stays on the branch was written by no role and no check.
    const { brought } = this.#head;
    const edited = new Set(brought.size > 0 ? pathsOf(await this.writtenSince(this.base)) : []);
    const isBrought = (path: string): boolean => brought.has(path) && !edited.has(path);
    return super.undoWrites(since, writer, (path) => isBrought(path) || (allowed?.(path) ?? false));
  }

  override afterChecks(): Promise<void> {
    return this.#checkout.excuseSubmoduleEdits();
  }

  async clearCheckOutput(): Promise<string | undefined> {
    await this.#keepHead();
    return this.undoWrites(this.base, 'the checks');
  }

  override async catchUp(): Promise<void> {
    await this.#lander.catchUp();
  }

  land(work: AcceptedWork): Promise<Landing> {
    return this.#lander.land(work);
  }

  override landClosing(closing: AcceptedWork): Promise<boolean> {
    return this.#keepsState ? this.#lander.landState(closing.occasion, closing) : super.landClosing(closing);
  }

  async landStop(outcome: string): Promise<void> {
    if (!this.#keepsState) return;
    const occasion = { kind: 'stop', iteration: this.journal.data.iteration, what: `stopped - ${outcome}` } as const;
    await this.#lander.landState(occasion);
  }

  override leave(...args: Parameters<WorkingCopy['leave']>): Promise<void> {
    return super.leave(...args).catch(async (error: unknown) => {
      if (error instanceof WorkWaits) await this.close();
      throw error;
    });
  }

  async pickUp(key: string): Promise<void> {
    const ref = historyOf(this.store.state.progress, key)?.attempt;
    if (ref === undefined || this.attempt.length > 0) return;
    await this.privateFiles.list();
    const { paths } = this.store;
    if (
      await unparkAttempt(this.repo, ref, (file) => paths.includes(file.path) || this.privateFiles.isExposedBy(file))
    ) {
      this.session.say('info', `Picked up the attempt ${ref}.`);
      await this.change();
    } else {
      // What was staged has been reset, with any state that no commit holds yet.
      this.store.restore();
      this.session.warn(`The attempt ${ref} no longer applies, so the phase starts afresh.`);
    }
  }

  override async leavePhase(): Promise<void> {
    await super.leavePhase();
    if (this.#keepsState) await this.setAside('attempt', this.journal.data.phase);
  }

  override settle(base: string): void {
    super.settle(base);
    this.#head.brought.clear();
  }

  protected override stranded(): Promise<Stranded> {
    return this.#checkout.stranded();
  }

  protected override async dropUnfinishedSteps(): Promise<void> {
    await this.#keepHead({ afterAgent: this.journal.data.phase !== undefined }).catch((error: unknown) => {
      if (!(error instanceof Halt)) throw error;
      this.session.warn(error.message);
    });
    // A landing that was cut short has written a tick that no commit holds.
    if (this.journal.data.committing !== undefined) await this.#lander.takeBack();
  }

  protected async commitsAtRisk(base: string): Promise<{ tips: string[]; beyondBase: string[] }> {
    const tips = await this.#checkout.tips();
    const beyondBase =
      tips.length > 0 ? await answer(this.repo, ['rev-list', '--topo-order', ...tips, '--not', base]) : undefined;
    return { tips, beyondBase: beyondBase?.split('\n') ?? [] };
  }

  /** Other people's commits may lie between Ralph's, so only the files that Ralph's touched are kept. */
  protected async withAcceptedWork(attempt: Change, key?: string): Promise<Change> {
    const { layout, state } = this.store;
    if (layout.plan === undefined) return this.between(this.#start, attempt.tree);
    const all = await planCommits(this.repo, layout.plan, { since: state.progress.created_at });
    const commits = key === undefined ? this.#ofThisPlan(all) : all.filter((commit) => isOfPhase(commit, key));
    const paths = new Set([...commits.flatMap((commit) => commit.paths), ...pathsOf(attempt.files)]);
    const { files, ...range } = await this.between(commits.at(-1)?.parents[0] ?? attempt.base, attempt.tree);
    return { ...range, files: files.filter(({ path }) => paths.has(path) && !belongsToLoop(layout, path)) };
  }

  /** An earlier plan in the same file, which was closed before this one's first phase, is no part of it. */
  #ofThisPlan(newestFirst: RalphCommit[]): RalphCommit[] {
    const { phases } = this.store.state.plan;
    const oldest = newestFirst.findLastIndex((commit) => phases.some(({ key }) => isOfPhase(commit, key)));
    const closedBefore = newestFirst.findIndex(({ kind }, at) => at > oldest && kind === 'close');
    return newestFirst.slice(0, closedBefore < 0 ? undefined : closedBefore).filter(({ kind }) => kind === 'work');
  }

  /** A prompt has no state to commit, and no later run to pick an attempt up. */
  get #keepsState(): boolean {
    return this.store.layout.plan !== undefined;
  }

  async #keepHead(when?: { afterAgent: boolean }): Promise<void> {
    (await this.#head.keep(when)).forEach(this.session.warn);
  }
}
