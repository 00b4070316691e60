import { isClosing } from '../../closing.js';
import { RalphError } from '../../errors.js';
import { diffTrees, pathsOf, type ChangedFile } from '../../git/change.js';
import type { Checkout } from '../../git/checkout.js';
import { commitState, commitWork, gitThatSigns, signingFault, type HookSetup } from '../../git/commit.js';
import { holds } from '../../git/git.js';
import { readHead } from '../../git/head.js';
import { planCommits } from '../../git/history.js';
import { stage } from '../../git/tree.js';
import { isOnABranch } from '../../land/branch.js';
import { CommitBarred, lostEveryRace, MOST_RACES, WorkWaits, type Destination } from '../../land/destination.js';
import { bestMessage } from '../../land/hook.js';
import { fill, messageOf, subjectOf, workMessages, type Occasion } from '../../land/messages.js';
import { COMBINATION, commitRefusal, conflictRefusal, pushRefusal, rewriteRefusal } from '../../land/refusals.js';
import { isFinished } from '../../plan/order.js';
import { withDeadline } from '../../process/deadline.js';
import { historyOf } from '../../state/progress.js';
import { PlanStore } from '../../state/store.js';
import { toStored } from '../../state/stored-iteration.js';
import { slug } from '../../text/words.js';
import { belongsToAnyLoop } from '../../workspace/own-files.js';
import { accepts, isAccepted, refusalsIn } from '../verdict.js';
import type { AcceptedWork, Landing } from '../working-copy.js';
import { moveCopy } from './move.js';
import type { TrackedCopy } from './tracked.js';

export interface LanderSetup {
  checkout: Checkout;
  destination: Destination;
  /** The `autoTag` option. */
  tag?: string;
  /** How long a commit's hooks may take. Default: no limit. */
  hookMs?: number;
}

type OnMove = (files: string[]) => Promise<void>;

interface Callbacks {
  onMove: OnMove;
  /** Puts HEAD back on the base, which moves where someone else's commit must stay. */
  keepHead(): Promise<void>;
}

/** Turns accepted work and recorded state into commits. The branch gets no commit that wasn't judged on its parent. */
export class Lander {
  readonly #copy: TrackedCopy;
  readonly #setup: LanderSetup;
  readonly #onMove: OnMove;
  readonly #keepHead: Callbacks['keepHead'];
  #lastCommit: string | undefined;

  constructor(copy: TrackedCopy, setup: LanderSetup, { onMove, keepHead }: Callbacks) {
    this.#copy = copy;
    this.#setup = setup;
    this.#onMove = onMove;
    this.#keepHead = keepHead;
  }

  /** Ticks, writes the state and commits, all in one commit. */
  land(work: AcceptedWork): Promise<Landing> {
    return this.#setup.destination.exclusively(async () => {
      let { verdict } = work;
      for (let race = 0, rewrites = 0, isStale = false; race < MOST_RACES; race++) {
        const conflicts = await this.catchUp();
        const moved = conflicts !== undefined || verdict.change.base !== this.#copy.base;
        if (moved && !this.#isOpen(work.occasion)) return { result: 'superseded' };
        if (conflicts?.length) return { result: 'refused', refusals: [conflictRefusal(conflicts)] };
        if (moved || isStale) verdict = await work.judgeAgain(moved);
        if (!isAccepted(verdict)) {
          const refusals = refusalsIn(verdict);
          return { result: 'refused', refusals: moved && refusals.length > 0 ? [...refusals, COMBINATION] : refusals };
        }

        const { change } = verdict;
        const made = await this.#commit(change.tree, work);
        const arrival =
          'commit' in made && (await this.#publish(made.commit, work.occasion, made.message).catch(asBarred));
        if ('commit' in made && arrival === true) return { result: 'landed', change, commit: made.commit };
        await this.takeBack();
        if (arrival instanceof CommitBarred) return { result: 'refused', refusals: [pushRefusal(arrival)] };
        // Git refuses to commit where someone else has just done so.
        if (change.base !== this.#copy.base) continue;
        if ('failure' in made) return this.#refused(made.failure);
        isStale = 'rewritten' in made;
        if ('rewritten' in made && ++rewrites > 1)
          return { result: 'refused', refusals: [rewriteRefusal(made.rewritten)] };
      }
      throw lostEveryRace('The branch');
    });
  }

  /**
   * Commits what has been recorded, with no hooks. The tree must hold no work. With a `closing`,
   * it commits nothing and returns false where the branch has moved and the verdict no longer holds.
   */
  async landState(occasion: Occasion, closing?: AcceptedWork): Promise<boolean> {
    const copy = this.#copy;
    const { repo, journal } = copy;
    await this.#keepHead();
    if (!closing && !(await this.#stageState())) return true;

    return this.#setup.destination.exclusively(async () => {
      for (let race = 0; race < MOST_RACES; race++) {
        // A lane that only records its stop has no more use for its packages or its graph.
        await this.#moveToTip(closing && this.#onMove);
        if (closing && !(await this.#stillHolds(closing))) return false;
        // Another machine has closed the plan. What is recorded here goes into the commit of the stop.
        if (closing && !this.#isOpen(occasion)) return true;
        journal.write({ committing: copy.base });
        // The journal never holds a closing, so that no recovery writes it on a commit that nobody verified.
        if (closing && copy.store.apply(closing.entry())) copy.store.save();
        if (!(await this.#stageState())) {
          journal.write({ committing: undefined });
          return true;
        }
        await this.#writeState();
        const message = messageOf(occasion, copy.style);
        await commitState(repo, message, this.#hooks);
        const { commit = '' } = await readHead(repo);
        if (await this.#publish(commit, occasion, message)) return true;
        await this.takeBack();
      }
      throw lostEveryRace('The branch');
    });
  }

  /** Moves to the destination's tip. Returns the attempt's conflicts there, or undefined where nothing moved. */
  catchUp(): Promise<string[] | undefined> {
    return this.#moveToTip(this.#onMove);
  }

  /** Undoes a commit that has not landed, and the state that was written for it. The work stays in the tree. */
  async takeBack(): Promise<void> {
    await this.#keepHead();
    await this.#copy.reloadStore();
    this.#copy.journal.write({ committing: undefined, publishing: undefined });
  }

  /** A key that no longer signs is nothing that an agent could mend. */
  async #refused(output: string): Promise<Landing> {
    const { repo, session } = this.#copy;
    session.signal.throwIfAborted();
    const fault = await signingFault(repo, this.#hooks);
    if (fault) throw fault;
    return { result: 'refused', refusals: [commitRefusal(output)] };
  }

  get #hooks(): HookSetup {
    const { launcher, signal } = this.#copy.session;
    return { launcher, signal };
  }

  async #moveToTip(onBare: OnMove | undefined): Promise<string[] | undefined> {
    const { checkout, destination } = this.#setup;
    const { base } = this.#copy;
    const tip = await destination.tip(base);
    // A remote takes long enough to answer for someone to commit here.
    await this.#keepHead();
    if (base !== this.#copy.base) return this.#moveToTip(onBare);
    if (tip === base) return undefined;
    this.#lastCommit = undefined;
    return moveCopy(this.#copy, { checkout, tip, onBare });
  }

  async #stillHolds({ verdict, judgeAgain }: AcceptedWork): Promise<boolean> {
    const { repo, base, store } = this.#copy;
    if (accepts(verdict, base)) return true;
    if (!isFinished(store.state.plan)) return false;
    // Ticks and logs are written after every verification, so those of other loops call for none either.
    const moved = pathsOf((await diffTrees(repo, verdict.change.tree, base)).files);
    return moved.every((path) => belongsToAnyLoop(repo.root, path)) || accepts(await judgeAgain(true), base);
  }

  /** Tells whether there is any to commit. */
  async #stageState(): Promise<boolean> {
    const { repo, base } = this.#copy;
    await stage(repo, await this.#copy.committablePaths());
    return !(await holds(repo, ['diff-index', '--cached', '--quiet', base]));
  }

  async #writeState(): Promise<void> {
    const { repo, store } = this.#copy;
    const { plan } = store.layout;
    const search = { since: store.state.progress.created_at, most: 1 };
    if (plan !== undefined) this.#lastCommit ??= (await planCommits(repo, plan, search))[0]?.sha;
    store.save(this.#lastCommit);
    await stage(repo, await this.#copy.committablePaths());
  }

  /** A commit that holds anything but the judged tree and Ralph's own files counts as `rewritten`. */
  async #commit(
    tree: string,
    work: AcceptedWork,
  ): Promise<{ commit: string; message: string } | { failure: string } | { rewritten: string[] }> {
    const copy = this.#copy;
    const { repo, session } = copy;
    const entry = work.entry();
    copy.journal.write({ committing: tree });
    copy.store.apply(entry);
    await this.#writeState();
    const signal = withDeadline(session.signal, this.#setup.hookMs ?? 0);
    const hooks = { launcher: session.launcher, signal };
    const messages = workMessages(
      work.occasion,
      copy.style,
      entry.kind === 'iteration' ? [toStored(entry.record)] : [],
    );
    const isJudged = await this.#setup.checkout.hasCommitHooks();
    const message = await bestMessage(repo, isJudged ? messages : messages.slice(0, 1), hooks);
    const failure = await commitWork(repo, message, hooks);

    // HEAD is the judge: git may be ended in a post-commit hook, with the commit made.
    const { commit = copy.base } = await readHead(repo);
    if (commit === copy.base) return { failure: failure ?? 'git made no commit.' };
    const { files } = await copy.between(tree, commit);
    const rewritten = files.length > 0 ? files : await this.#leftByHooks(commit);
    return rewritten.length > 0 ? { rewritten: rewritten.map(({ path }) => path) } : { commit, message };
  }

  /** A hook may rewrite files without staging them, or format the state files, which then stand as it left them. */
  async #leftByHooks(commit: string): Promise<ChangedFile[]> {
    const { checkout } = this.#setup;
    if (!(await checkout.hasCommitHooks())) {
      checkout.trustIndex();
      return [];
    }
    const { root, layout, state } = this.#copy.store;
    if (layout.plan !== undefined) this.#copy.store = new PlanStore(root, layout, state.plan);
    return this.#copy.writtenSince(commit);
  }

  async #publish(commit: string, occasion: Occasion, message: string): Promise<boolean> {
    const copy = this.#copy;
    copy.journal.write({ publishing: commit });
    try {
      if (!(await this.#setup.destination.publish(commit, copy.base))) return false;
    } catch (error) {
      // Once the destination has kept the commit on a branch, it is no attempt any more.
      if (!(error instanceof RalphError) || error instanceof CommitBarred) throw error;
      if (!(error instanceof WorkWaits) && !(await isOnABranch(copy.repo, commit))) throw error;
      copy.settle(commit);
      throw new WorkWaits(error.message, error.remedy);
    }
    copy.settle(commit);
    this.#lastCommit = commit;
    const subject = subjectOf(message);
    copy.session.emit({ type: 'commit', iteration: occasion.iteration, sha: commit, subject });
    if (occasion.kind === 'work') await this.#tag(commit, occasion, subject);
    return true;
  }

  async #tag(commit: string, occasion: Occasion, subject: string): Promise<void> {
    const { repo, style, session } = this.#copy;
    if (this.#setup.tag === undefined) return;
    const name = fill(this.#setup.tag, occasion, style.project, (value) => value && slug(style.redact(value)));
    const args = ['tag', '--annotate', '--file=-', '--', name, commit];
    const failure = await gitThatSigns(repo, args, { ...this.#hooks, input: subject });
    if (failure !== undefined) session.warn(`The commit stands, without the tag ${name}. git tag failed: ${failure}`);
  }

  /** Whether the work is still wanted. The closing has no history until it is begun. */
  #isOpen({ phase }: Occasion): boolean {
    const { plan, progress } = this.#copy.store.state;
    if (!phase) return false;
    return isClosing(phase)
      ? !historyOf(progress, phase.key)?.done
      : plan.phases.some(({ key, done }) => key === phase.key && !done);
  }
}

function asBarred(error: unknown): CommitBarred {
  if (error instanceof CommitBarred) return error;
  throw error;
}
