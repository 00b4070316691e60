import { RalphError } from '../errors.js';
import type { Emit, Refusal } from '../events.js';
import { diffTrees, pathsOf, type Change } from '../git/change.js';
import type { Checkout } from '../git/checkout.js';
import { commitState, commitWork } from '../git/commit.js';
import { git, tryGit } from '../git/git.js';
import { readHead } from '../git/head.js';
import { planCommits } from '../git/history.js';
import { stage } from '../git/tree.js';
import { isLoopFile } from '../guard/own-files.js';
import { isFinished } from '../plan/order.js';
import { PlanStore } from '../state/store.js';
import type { Entry } from '../state/entries.js';
import { slug } from '../text/words.js';
import { isOnABranch } from './branch.js';
import { WorkWaits, type Destination } from './destination.js';
import { fill, messageOf, subjectOf, type Occasion } from './messages.js';
import { COMBINATION, commitRefusal, conflictRefusal, rewriteRefusal } from './refusals.js';
import type { Site } from './site.js';

export interface LanderSetup {
  site: Site;
  destination: Destination;
  emit: Emit;
  redact(text: string): string;
  /** The `autoTag` option. */
  tag?: string;
  /** Called when the base has moved, with the files that differ, while the tree holds the new base alone. */
  onMove?(files: string[]): Promise<void>;
}

export interface AcceptedWork {
  /** As it was verified. */
  change: Change;
  occasion: Occasion;
  /** What to record in the same commit. */
  entry(): Entry;
  /** Guards and verifies the tree as it is now. */
  judgeAgain(): Promise<{ change: Change; refusals: Refusal[] }>;
  /** Ends a commit hook that hangs. */
  hookSignal(): AbortSignal;
}

/** The closing of a plan, which is true only of a tree that passes its checks. */
export interface Verdict {
  entry(): Entry;
  /** Verifies the tree as it is now. */
  stillHolds(): Promise<boolean>;
}

export type Landing =
  | { result: 'landed'; commit?: string }
  | { result: 'refused'; refusals: Refusal[] }
  /** Someone else has finished or removed the phase meanwhile. */
  | { result: 'superseded' };

const MOST_RACES = 20;

/** Turns accepted work and recorded state into commits. The branch gets no commit that wasn't verified on its parent. */
export class Lander {
  readonly #setup: LanderSetup;
  #lastCommit: string | undefined;

  constructor(setup: LanderSetup) {
    this.#setup = setup;
  }

  /** Ticks, writes the state and commits, all in one commit. */
  async land(work: AcceptedWork): Promise<Landing> {
    const { site, destination } = this.#setup;
    const { checkout } = site;
    if (!checkout?.commits) {
      site.record(work.entry());
      if (checkout) site.settle(checkout, await checkout.snapshot());
      return { result: 'landed' };
    }

    return destination.exclusively(async () => {
      let { change } = work;
      let rewrites = 0;
      for (let race = 0, stale = false; race < MOST_RACES; race++) {
        const conflicts = await this.catchUp();
        if (conflicts && !this.#isOpen(work.occasion)) return { result: 'superseded' };
        if (conflicts?.length) return { result: 'refused', refusals: [conflictRefusal(conflicts)] };
        if (conflicts || stale) {
          const judged = await work.judgeAgain();
          const refusals = conflicts ? [...judged.refusals, COMBINATION] : judged.refusals;
          if (judged.refusals.length > 0) return { result: 'refused', refusals };
          ({ change } = judged);
        }

        const made = await this.#commit(checkout, change, work);
        if (made.commit !== undefined && (await this.#publish(checkout, made.commit, work.occasion, change))) {
          return { result: 'landed', commit: made.commit };
        }
        await this.takeBack();
        if (made.failure !== undefined) return { result: 'refused', refusals: [commitRefusal(made.failure)] };
        stale = made.rewritten !== undefined;
        if (made.rewritten && ++rewrites > 1) return { result: 'refused', refusals: [rewriteRefusal(made.rewritten)] };
      }
      throw lostEveryRace();
    });
  }

  /**
   * Commits what has been recorded, with no hooks. The tree must hold no work. With a `verdict`,
   * it commits nothing and returns false where the branch has moved and that no longer holds.
   */
  async landState(occasion: Occasion, verdict?: Verdict): Promise<boolean> {
    const { site, destination } = this.#setup;
    const { checkout } = site;
    if (!checkout?.commits || site.style.plan === undefined) {
      if (verdict) site.record(verdict.entry());
      return true;
    }
    if (!verdict && !(await this.#stageState(checkout))) return true;

    return destination.exclusively(async () => {
      for (let race = 0; race < MOST_RACES; race++) {
        const verified = checkout.base;
        // A lane that only records its stop has no more use for its packages or its graph.
        await this.#moveToTip(verdict && this.#setup.onMove);
        if (verdict && !(await this.#stillHolds(checkout, verified, verdict))) return false;
        // Another machine has closed the plan. What is recorded here goes into the commit of the stop.
        if (verdict && site.store.state.progress.closing?.done) return true;
        site.journal.write({ committing: checkout.base });
        // The journal never holds a verdict, so that no recovery writes it on a commit that nobody verified.
        if (verdict && site.store.apply(verdict.entry())) site.store.save();
        if (!(await this.#stageState(checkout))) {
          site.journal.write({ committing: undefined });
          return true;
        }
        site.store.save(await this.#previousCommit(checkout));
        await stage(checkout.repo, await site.committablePaths());
        await commitState(checkout.repo, this.#message(occasion));
        const { commit = '' } = await readHead(checkout.repo);
        if (await this.#publish(checkout, commit, occasion)) return true;
        await this.takeBack();
      }
      throw lostEveryRace();
    });
  }

  /** Moves to the destination's tip. Returns the attempt's conflicts there, or undefined where nothing moved. */
  catchUp(): Promise<string[] | undefined> {
    return this.#moveToTip(this.#setup.onMove);
  }

  /** Undoes a commit that has not landed, and the state that was written for it. The work stays in the tree. */
  async takeBack(): Promise<void> {
    const { site } = this.#setup;
    await site.checkout?.setBase(site.checkout.base);
    await site.reloadStore();
    site.journal.write({ committing: undefined, publishing: undefined });
  }

  async #moveToTip(onMove: LanderSetup['onMove']): Promise<string[] | undefined> {
    const { site, destination } = this.#setup;
    if (!site.checkout?.commits) return undefined;
    const tip = await destination.tip(site.checkout.base);
    if (tip === site.checkout.base) return undefined;
    this.#lastCommit = undefined;
    return site.moveTo(tip, onMove);
  }

  async #stillHolds({ repo, base }: Checkout, verified: string, verdict: Verdict): Promise<boolean> {
    if (base === verified) return true;
    if (!isFinished(this.#setup.site.store.state.plan)) return false;
    // Ticks and logs are written after every verification, so those of other loops call for none either.
    const moved = pathsOf((await diffTrees(repo, verified, base)).files);
    return moved.every((path) => isLoopFile(repo.root, path)) || verdict.stillHolds();
  }

  /** Tells whether there is any to commit. */
  async #stageState({ repo, base }: Checkout): Promise<boolean> {
    await stage(repo, await this.#setup.site.committablePaths());
    return !(await tryGit(repo, ['diff-index', '--cached', '--quiet', base])).ok;
  }

  async #commit(checkout: Checkout, change: Change, work: AcceptedWork): Promise<Made> {
    const { site } = this.#setup;
    const { repo } = checkout;
    const entry = work.entry();
    site.journal.write({ committing: change.tree });
    site.store.apply(entry);
    site.store.save(await this.#previousCommit(checkout));
    await stage(repo, await site.committablePaths());
    const failure = await commitWork(repo, this.#message(work.occasion), work.hookSignal());

    // HEAD is the judge: git may be ended in a post-commit hook, with the commit made.
    const { commit = checkout.base } = await readHead(repo);
    if (commit === checkout.base) return { failure: failure ?? 'git made no commit.' };
    const { files } = site.withoutOwn(await diffTrees(repo, change.tree, commit));
    const rewritten = files.length > 0 ? files : await this.#leftByHooks(checkout, commit);
    return rewritten.length > 0 ? { rewritten: rewritten.map(({ path }) => path) } : { commit };
  }

  /** A hook may rewrite files without staging them, or format the state files, which then stand as it left them. */
  async #leftByHooks(checkout: Checkout, commit: string): Promise<Change['files']> {
    const { site } = this.#setup;
    if (!(await checkout.hasCommitHooks())) {
      checkout.trustIndex();
      return [];
    }
    const { root, layout, state } = site.store;
    if (layout.plan !== undefined) site.store = new PlanStore(root, layout, state.plan);
    return (await site.writtenSince(commit)).files;
  }

  async #publish(checkout: Checkout, commit: string, occasion: Occasion, change?: Change): Promise<boolean> {
    const { site, destination, emit } = this.#setup;
    site.journal.write({ publishing: commit });
    try {
      if (!(await destination.publish(commit, checkout.base))) return false;
    } catch (error) {
      // Once the destination has kept the commit on a branch, it is no attempt any more.
      if (!(error instanceof RalphError)) throw error;
      if (!(error instanceof WorkWaits) && !(await isOnABranch(checkout.repo, commit))) throw error;
      site.settle(checkout, commit);
      throw new WorkWaits(error.message, error.remedy);
    }
    site.settle(checkout, commit);
    this.#lastCommit = commit;
    const subject = subjectOf(occasion, site.style);
    emit({ type: 'commit', iteration: occasion.iteration, sha: commit, subject });
    if (change) await this.#tag(checkout, commit, occasion, subject);
    return true;
  }

  async #tag(checkout: Checkout, commit: string, occasion: Occasion, subject: string): Promise<void> {
    const { tag, site, emit, redact } = this.#setup;
    if (tag === undefined) return;
    const name = fill(tag, occasion, site.style.project, (value) => value && slug(redact(value)));
    await git(checkout.repo, ['tag', '--annotate', '--file=-', '--', name, commit], { input: subject }).catch(
      (error: Error) =>
        emit({
          type: 'notice',
          level: 'warn',
          message: `The commit stands, without the tag ${name}. ${error.message}`,
        }),
    );
  }

  async #previousCommit({ repo }: Checkout): Promise<string | undefined> {
    const { style, store } = this.#setup.site;
    if (style.plan === undefined) return undefined;
    const search = { since: store.state.progress.created_at, most: 1 };
    return (this.#lastCommit ??= (await planCommits(repo, style.plan, search))[0]?.sha);
  }

  #message(occasion: Occasion): string {
    return messageOf(occasion, this.#setup.site.style);
  }

  #isOpen({ phase }: Occasion): boolean {
    const { plan, progress } = this.#setup.site.store.state;
    if (phase?.position === 0) return !progress.closing?.done;
    return plan.phases.some(({ key, done }) => key === phase?.key && !done);
  }
}

/** One of the three is set. */
interface Made {
  commit?: string;
  failure?: string;
  rewritten?: string[];
}

function lostEveryRace(): RalphError {
  return new RalphError(
    `The branch moved ${MOST_RACES} times while Ralph tried to land.`,
    'Run again when it is quieter.',
  );
}
