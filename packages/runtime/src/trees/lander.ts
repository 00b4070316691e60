import { isClosing, type Refusal } from '../events.js';
import { isOnABranch } from '../deliver/branch.js';
import { CommitBarred, lostEveryRace, MOST_RACES, WorkWaits, type Destination } from '../deliver/destination.js';
import type { Merge } from '../deliver/merge.js';
import { fill, messageOf, subjectOf, workMessages, type Occasion } from '../deliver/messages.js';
import { RalphError } from '../errors.js';
import { carry } from '../git/attempts.js';
import { pathsOf, type Change } from '../git/change.js';
import { commitTree, gitThatSigns } from '../git/commit.js';
import { git, type Repo } from '../git/git.js';
import { stage } from '../git/tree.js';
import { treeWith } from '../git/view.js';
import { isFinished } from '../plan/plan.js';
import type { Entry } from '../record/entries.js';
import { historyOf } from '../record/progress.js';
import { toStored } from '../record/stored-iteration.js';
import { listSome, slug } from '../text/words.js';
import { belongsToAnyLoop } from '../workspace/own-files.js';
import type { CheckoutHead } from './checkout-head.js';
import type { GitHooks } from './hooks.js';
import { takeRewrites } from './rewrites.js';
import { accepts, isAccepted, refusalsIn, type Verdict } from './verdict.js';
import type { WorkingCopy } from './working-copy.js';

export interface LanderSetup {
  checkout: Repo;
  destination: Destination;
  /** Present where the checkout is the work tree. */
  head?: CheckoutHead;
  hooks?: GitHooks;
  /** The `autoTag` option. */
  tag?: string;
  /** Called when the base has moved, with the files that differ. */
  onMove?(files: string[]): Promise<void>;
}

/** Follows the refusals of work that was accepted before the branch moved. */
const COMBINATION: Refusal = {
  rule: 'conflict',
  message: 'The work was accepted alone, but not together with what has landed meanwhile. The tree now holds both.',
};
const HOOK_REFUSED: Refusal = { rule: 'commit', message: 'git commit failed: a hook or the signing refused it.' };

/** Makes accepted work the base of a working copy: as a commit, or as a mere snapshot. */
export type Lander = Pick<Committer, 'land' | 'landClosing' | 'landStop' | 'catchUp'> &
  Partial<Pick<Committer, 'standOn'>>;

interface AcceptedWork {
  verdict: Verdict;
  occasion: Occasion;
  /** What to record together with it. */
  entry(): Entry;
  /** Hears how long the commit hooks took. */
  onHooks?(ms: number): void;
  /** Judges the tree as it is now: on a base that has `moved`, or after a hook has rewritten it. */
  judgeAgain(moved: boolean): Promise<Verdict>;
}

type Landing =
  | { result: 'landed'; change: Change; commit?: string }
  /** With no refusals, a gate could not decide. */
  | { result: 'refused'; refusals: Refusal[] }
  /** Someone else has finished or removed the phase meanwhile. */
  | { result: 'superseded' };

/** Turns accepted work and recorded state into commits. The branch gets no commit that wasn't judged on its parent. */
export class Committer {
  readonly #repo: Repo;
  #lastCommit: string | undefined;
  #removed: readonly string[] = [];
  /** Set while the base is a merge that no branch holds. */
  #merge: Merge['parents'] | undefined;

  constructor(
    private readonly copy: WorkingCopy,
    private readonly setup: LanderSetup,
  ) {
    if (!copy.repo) throw new Error('Outside git nothing is committed');
    this.#repo = copy.repo;
  }

  /** Ticks, writes the state and commits, all in one commit. */
  land(work: AcceptedWork): Promise<Landing> {
    return this.setup.destination.exclusively(async () => {
      let { verdict } = work;
      for (let race = 0, rewrites = 0, isStale = false; race < MOST_RACES; race++) {
        const [own] = this.#merge ?? [];
        if (own && own !== (await this.setup.destination.tip(own))) return { result: 'superseded' };
        const conflicts = own ? undefined : await this.catchUp();
        const moved = conflicts !== undefined;
        if (moved && !this.#isOpen(work.occasion)) return { result: 'superseded' };
        if (conflicts?.length) return { result: 'refused', refusals: [conflictRefusal(conflicts)] };
        if (moved || isStale) verdict = await work.judgeAgain(moved);
        if (!isAccepted(verdict)) {
          const refusals = refusalsIn(verdict);
          return { result: 'refused', refusals: moved && refusals.length > 0 ? [...refusals, COMBINATION] : refusals };
        }
        const { change } = verdict;
        const made = await this.#orTakenBack(() => this.#commitWork(change.tree, work));
        if (made.commit) return { result: 'landed', change, commit: made.commit };
        if (made.refusal) return { result: 'refused', refusals: [made.refusal] };
        const files = made.rewritten;
        isStale = files !== undefined;
        if (!files) continue;
        const message = `A commit hook rewrites ${listSome(files)} anew at every commit.`;
        if (++rewrites > 1) return { result: 'refused', refusals: [{ rule: 'commit', message, files }] };
        this.copy.session.say('info', `A commit hook rewrote ${listSome(files)}, so the change is judged again.`);
      }
      throw lostEveryRace('The branch');
    });
  }

  /** Records that the plan is closed. False where the branch has moved, and the verdict no longer holds. */
  async landClosing(closing: AcceptedWork): Promise<boolean> {
    if (this.copy.store.layout.plan !== undefined) return this.#landState(closing.occasion, closing);
    this.copy.record(closing.entry());
    return true;
  }

  /** Commits what has been recorded, and no work. The `removed` files of Ralph's go with it. */
  async landStop(outcome: string, removed: readonly string[] = []): Promise<void> {
    const { store, journal, base } = this.copy;
    // A prompt has no state to commit.
    if (store.layout.plan === undefined) return;
    this.#removed = removed;
    if (journal.data.pending.length > 0 || !(await this.#isBase(await this.#withState(base))))
      await this.#landState({ kind: 'stop', iteration: journal.data.iteration, what: `stopped - ${outcome}` });
  }

  /** Makes a merge the base. Work that lands on it is that merge, and `catchUp` gives it up. */
  async standOn({ commit, parents }: Merge): Promise<void> {
    this.#merge = parents;
    await this.#moveTo(commit);
  }

  /** Returns the attempt's conflicts on the tip, or undefined where nothing moved. */
  async catchUp({ isStopping = false } = {}): Promise<string[] | undefined> {
    const tip = await this.setup.destination.tip(this.#merge?.[0] ?? this.copy.base);
    this.#merge = undefined;
    return this.#moveTo(tip, isStopping);
  }

  async #moveTo(tip: string, isStopping = false): Promise<string[] | undefined> {
    const [copy, repo, { head, onMove }] = [this.copy, this.#repo, this.setup];
    const { base, own } = copy;
    if (tip === base) return own.refresh().then(() => undefined);
    this.#lastCommit = undefined;

    const change = await copy.change();
    const { paths } = copy.store;
    const generated = paths.filter((path) => !own.isHandWritten(path));
    const work = await treeWith(repo, change.tree, { from: base, paths: generated });
    const { tree, conflicts } = await carry(repo, { base, tree: work }, tip);
    const notes = conflicts.filter((path) => paths.includes(path));
    if (notes.length > 0) await copy.park(change.tree, 'conflicting notes');

    await copy.switchTo({ base: tip, tree }, change);
    await head?.move(tip, base);
    const differing = pathsOf((await copy.diff(change.tree, tree)).files).filter((path) => own.isHandWritten(path));
    await copy.take(tree, differing);
    await copy.take(tip, notes);
    await own.reload();
    // A lane that only records its stop has no more use for its graph.
    if (!isStopping) await onMove?.(pathsOf((await copy.between(base, tip)).files));
    return conflicts.filter((path) => !notes.includes(path));
  }

  /** Commits without hooks. */
  #landState(occasion: Occasion, closing?: AcceptedWork): Promise<boolean> {
    const { copy } = this;
    return this.setup.destination.exclusively(async () => {
      for (let race = 0; race < MOST_RACES; race++) {
        await this.catchUp({ isStopping: !closing });
        if (closing && !(await this.#stillHolds(closing))) return false;
        // Another machine has closed the plan. What is recorded here goes into the commit of the stop.
        if (closing && !this.#isOpen(occasion)) return true;
        const { commit } = await this.#orTakenBack(async () => {
          // The journal never holds a closing, so that no recovery writes it on a commit that nobody verified.
          if (closing && copy.store.apply(closing.entry())) copy.store.save();
          if (await this.#isBase(await this.#withState(copy.base))) {
            copy.settle(copy.base);
            return { commit: copy.base };
          }
          await this.#save();
          return this.#publish(await this.#withState(copy.base), occasion, messageOf(occasion, copy.style));
        });
        if (commit) return true;
      }
      throw lostEveryRace('The branch');
    });
  }

  async #stillHolds({ verdict, judgeAgain }: AcceptedWork): Promise<boolean> {
    const { base, root, store } = this.copy;
    if (accepts(verdict, base)) return true;
    if (!isFinished(store.state.plan)) return false;
    // Ticks and logs are written after every verification, so those of other loops call for none either.
    const moved = pathsOf((await this.copy.diff(verdict.change.tree, base)).files);
    const named = new Map<string, string[]>();
    return moved.every((path) => belongsToAnyLoop(root, path, named)) || accepts(await judgeAgain(true), base);
  }

  /** Unless a commit lands, the state that was written for it goes again. */
  async #orTakenBack(commit: () => Promise<Made>): Promise<Made> {
    const { journal, own, base } = this.copy;
    let made: Made = {};
    try {
      return (made = await commit());
    } finally {
      if (!made.commit && this.copy.base === base) {
        await own.reload();
        journal.write({ publishing: undefined });
      }
    }
  }

  /** The commit holds the judged tree and Ralph's own files. What a hook writes beyond those must be judged first. */
  async #commitWork(judged: string, work: AcceptedWork): Promise<Made> {
    const copy = this.copy;
    const entry = work.entry();
    copy.store.apply(entry);
    await this.#save();
    let tree = await this.#withState(judged);
    const iterations = entry.kind === 'iteration' ? [toStored(entry.record)] : [];
    const messages = workMessages(work.occasion, copy.style, iterations);
    const { branch, target = branch, base: commit } = copy.journal.data;
    const hooked = await this.setup.hooks?.run({ tree, head: { branch: target, commit } }, messages);
    if (hooked?.ms !== undefined) work.onHooks?.(hooked.ms);
    copy.session.signal.throwIfAborted();

    const rewritten = await takeRewrites(copy, tree, hooked?.tree ?? tree);
    if (hooked?.failure !== undefined) return { refusal: { ...HOOK_REFUSED, detail: hooked.failure } };
    if (rewritten.length > 0) return { rewritten };
    if (hooked?.ms !== undefined && work.onHooks) {
      // The record is written again, so that the commit holds the time of its own hooks.
      await copy.own.reload();
      copy.store.apply(work.entry());
      await this.#save();
      tree = await this.#withState(judged);
    }
    return this.#publish(tree, work.occasion, hooked?.message ?? messages[0] ?? '').catch((error: unknown) => {
      if (!(error instanceof CommitBarred)) throw error;
      // No agent can fix this one, so it pauses the plan at once.
      return { refusal: { rule: 'push', message: `${error.message} ${error.remedy}` } };
    });
  }

  async #save(): Promise<void> {
    this.#lastCommit ??= (await this.copy.commitsOfPlan(1))[0]?.sha;
    this.copy.store.save(this.#lastCommit);
  }

  /** A tree with Ralph's own files as they are now. */
  async #withState(tree: string): Promise<string> {
    await git(this.#repo, ['read-tree', '--reset', tree]);
    await stage(this.#repo, [...(await this.copy.own.committable()), ...this.#removed]);
    return git(this.#repo, ['write-tree']);
  }

  async #isBase(tree: string): Promise<boolean> {
    return (await this.copy.diff(this.copy.base, tree)).files.length === 0;
  }

  async #publish(tree: string, occasion: Occasion, message: string): Promise<Made> {
    const [copy, { checkout, destination, head }] = [this.copy, this.setup];
    const { base, session } = copy;
    const parents = this.#merge ?? ([base] as const);
    const [parent] = parents;
    const commit = await commitTree(checkout, { tree, parents, message }, session);
    copy.journal.write({ publishing: commit });
    await head?.move(commit, parent);
    let isKept = false;
    try {
      isKept = await destination.publish(commit, parent, this.setup.hooks?.prePush);
    } catch (error) {
      if (!(error instanceof RalphError) || error instanceof CommitBarred) throw error;
      // Once the destination has kept the commit on a branch, it is no attempt any more.
      isKept = error instanceof WorkWaits || (await isOnABranch(checkout, commit));
      throw isKept ? new WorkWaits(error.message, error.remedy) : error;
    } finally {
      if (isKept) this.#merge = undefined;
      if (isKept) copy.settle(commit);
      else await head?.move(parent, commit);
    }
    if (!isKept) return {};
    this.#lastCommit = commit;
    const subject = subjectOf(message);
    session.emit({ type: 'commit', iteration: occasion.iteration, sha: commit, subject });
    if (occasion.kind === 'work') await this.#tag(commit, occasion, subject);
    return { commit };
  }

  async #tag(commit: string, occasion: Occasion, subject: string): Promise<void> {
    const { style, session } = this.copy;
    const { tag, checkout } = this.setup;
    if (tag === undefined) return;
    const name = fill(tag, occasion, style.project, (value) => value && slug(style.redact(value)));
    const args = ['tag', '--annotate', '--file=-', '--', name, commit];
    const failure = await gitThatSigns(checkout, args, session, subject);
    if (failure !== undefined) session.warn(`The commit stands, without the tag ${name}. git tag failed: ${failure}`);
  }

  /** Whether the work is still wanted. The closing has no history until it is begun. */
  #isOpen({ phase }: Occasion): boolean {
    const { plan, progress } = this.copy.store.state;
    if (!phase) return false;
    return isClosing(phase)
      ? !historyOf(progress, phase.key)?.done
      : plan.phases.some(({ key, done }) => key === phase.key && !done);
  }
}

/** With none of these, someone else was quicker. */
interface Made {
  commit?: string;
  refusal?: Refusal;
  rewritten?: string[];
}

/** Accepted work stays in the tree. The user's index and their branch stay as they are. */
export function withoutCommits(copy: WorkingCopy): Lander {
  return {
    catchUp: async () => undefined,
    async land({ verdict: given, entry, judgeAgain }) {
      const isStale = (await copy.since(given.change.tree)).files.length > 0;
      const verdict = isStale ? await judgeAgain(false) : given;
      if (!isAccepted(verdict)) return { result: 'refused', refusals: refusalsIn(verdict) };
      copy.record(entry());
      copy.settle((await copy.change()).tree);
      return { result: 'landed', change: verdict.change };
    },
    async landClosing({ entry }) {
      copy.record(entry());
      return true;
    },
    landStop: async () => {},
  };
}

export function conflictRefusal(files: string[]): Refusal {
  const message = `The work conflicts with what has landed meanwhile. Resolve the conflict markers in ${listSome(files)}.`;
  return { rule: 'conflict', message, files };
}
