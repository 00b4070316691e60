import { join } from 'node:path';
import { diffTrees, pathsOf, type Change } from '../../git/change.js';
import type { Checkout } from '../../git/checkout.js';
import { isAncestor } from '../../git/head.js';
import { readCommits, type RalphCommit } from '../../git/history.js';
import { arrivalsOn, isMadeByTheRun, lastTicking, nameCommits, type Arrivals, type Move } from '../../git/moves.js';
import { resetPaths, restorePaths } from '../../git/tree.js';
import { Halt } from '../../session/halt.js';
import { stateFilesOf } from '../../state/names.js';
import { readIfPresent, replaceFile } from '../../text/files.js';
import type { WorkingCopy } from '../working-copy.js';
import type { TrackedCopy } from './tracked.js';

type Copy = TrackedCopy & Pick<WorkingCopy, 'onMove' | 'passesGuards'>;

/**
 * Deals with what others do to HEAD while Ralph has the tree. In the user's checkout, published commits and the
 * user's own stay, and become the base. All others are taken into the change, and named.
 */
export class HeadKeeper {
  readonly #copy: Copy;
  readonly #checkout: Checkout;
  readonly #isUsers: boolean;
  /** Where the branch was last seen. */
  #tip: string | undefined;
  /** The files that the commits which stayed have changed. */
  readonly brought = new Set<string>();
  /** Where an agent has published some of its phase's work: the base before that. */
  publishedSince: { key: string; base: string } | undefined;

  constructor(copy: Copy, { checkout, isUsers = false }: { checkout: Checkout; isUsers?: boolean }) {
    this.#copy = copy;
    this.#checkout = checkout;
    this.#isUsers = isUsers;
  }

  /**
   * Leaves HEAD on the base, and returns what to log. Whatever cannot be taken for work halts the run, with all of it
   * parked. `afterAgent`: an agent has just written, so the tree may hold work that nobody has seen.
   */
  async keep({ afterAgent = false } = {}): Promise<string[]> {
    const { repo, base } = this.#copy;
    const position = await this.#checkout.position();
    const { tip = base, misdeed } = position;
    this.#tip = position.tip;
    if (tip === base) return misdeed ? this.#halt(misdeed, base) : [];

    const arrivals = await arrivalsOn(repo, base, tip);
    const floor = this.#isUsers ? arrivals.published : base;
    if (misdeed) return this.#halt(misdeed, floor, arrivals.moves);
    if (!(await isAncestor(repo, floor, tip))) return this.#halt('rewrote history', base);
    const staying = (this.#isUsers && (await this.#usersCommit(arrivals, afterAgent))) || floor;

    const notes = await this.#announce(await readCommits(repo, [tip, '--not', staying]), arrivals.moves);
    if (staying === base) await this.#checkout.moveHead(base, tip);
    else notes.push(await this.#adopt(staying, arrivals.moves));
    return notes;
  }

  /**
   * An agent in a container leaves no mark in the reflog either. So a commit counts as the
   * user's only where it has not taken all of the agent's work with it, and breaks no guard.
   * Nor can it stay on top of one that must go.
   */
  async #usersCommit({ users, published, moves }: Arrivals, afterAgent: boolean): Promise<string | undefined> {
    const copy = this.#copy;
    if (users === undefined) return undefined;
    const beneath = await readCommits(copy.repo, [users, '--not', published]);
    if (beneath.some((commit) => isMadeByTheRun(commit, moves))) return undefined;
    if (!afterAgent && copy.attempt.length === 0) return users;
    if ((await copy.writtenSince(users)).length === 0) return undefined;
    return (await this.#passesGuards(await copy.between(published, users))) ? users : undefined;
  }

  async #passesGuards(change: Change): Promise<boolean> {
    const copy = this.#copy;
    return (
      change.files.length === 0 || copy.withTree(change.tree, async () => (await copy.passesGuards?.(change)) ?? false)
    );
  }

  async #announce(folded: readonly RalphCommit[], moves: readonly Move[]): Promise<string[]> {
    const copy = this.#copy;
    const isLanding = copy.journal.data.committing !== undefined;
    const named = folded.filter((commit) => !isLanding || !isMadeByTheRun(commit, moves));
    if (named.length === 0) return [];
    const note = `Took ${nameCommits(named)} off the branch and into the change, to be judged with it.`;
    if (named.every((commit) => isMadeByTheRun(commit, moves))) return [note];
    return [`${note} A copy is kept in ${await copy.park(await copy.snapshot(), 'folded commits')}.`];
  }

  async #adopt(commit: string, moves: readonly Move[]): Promise<string> {
    const copy = this.#copy;
    const { repo, base, store, journal } = copy;
    const kept = (await isAncestor(repo, base, commit))
      ? ''
      : ` The branch as it was is kept in ${await copy.park(`${base}^{tree}`, 'rebased commits')}.`;
    const edits = [...store.held].flatMap(([path, held]) => {
      const found = readIfPresent(join(store.root, path));
      return found && !held?.equals(found) ? [{ path, found }] : [];
    });
    const commits = await this.#makeBase(commit, moves);

    // Ralph's files are read from the new base. What was edited beyond that is then judged as usual.
    const committable = await copy.committablePaths();
    const edited = edits.filter(({ path }) => committable.includes(path));
    await restorePaths(
      repo,
      commit,
      edited.map(({ path }) => path),
    );
    const uncommitted = edited.filter(({ path, found }) => !readIfPresent(join(store.root, path))?.equals(found));
    await copy.reloadStore();
    for (const { path, found } of uncommitted) replaceFile(join(store.root, path), found);

    const change = await copy.between(base, commit);
    const files = pathsOf(change.files);
    for (const path of files) this.brought.add(path);
    await this.#bringBack(files, base);
    const { phase } = journal.data;
    const isAgents = commits.some((each) => isMadeByTheRun(each, moves));
    if (phase && isAgents && this.publishedSince?.key !== phase.key && (await this.#passesGuards(change)))
      this.publishedSince = { key: phase.key, base };
    if (files.length > 0) await copy.withTree(commit, async () => copy.onMove?.(files, { unverified: true }));
    return `Ralph goes on from ${nameCommits(commits)}, which came onto the branch meanwhile and which it has not verified.${kept}`;
  }

  /** Ralph may have been putting the tree back to the old base just as a commit changed these files. */
  async #bringBack(files: readonly string[], oldBase: string): Promise<void> {
    const { repo, base, privateFiles } = this.#copy;
    const written = new Set(pathsOf(await this.#copy.writtenSince(oldBase)));
    const undone = files.filter((path) => !written.has(path));
    await resetPaths(repo, base, undone);
    await restorePaths(
      repo,
      base,
      undone.filter((path) => !privateFiles.has(path)),
    );
  }

  /** Returns the commits that have come in. */
  async #makeBase(commit: string, moves: readonly Move[]): Promise<RalphCommit[]> {
    const { repo, base, journal, store } = this.#copy;
    const { plan = '' } = store.layout;
    const commits = await readCommits(repo, [commit, '--not', base]);
    const ticking = lastTicking(commits, plan, moves);
    // `git commit -a` takes along what has been recorded.
    const { files } = await diffTrees(repo, ticking ?? base, commit);
    const pending = pathsOf(files).includes(stateFilesOf(plan).progress) ? [] : journal.data.pending;
    journal.write({ base: commit, pending, ticksFrom: ticking ?? journal.data.ticksFrom ?? base });
    await this.#checkout.moveHead(commit, this.#tip);
    return commits;
  }

  async #halt(misdeed: string, floor: string, moves: readonly Move[] = []): Promise<never> {
    const copy = this.#copy;
    const ref = await copy.park(await copy.snapshot(), 'moved HEAD');
    const where = floor === copy.base ? 'where it was' : 'on its last published commit';
    if (floor === copy.base) await this.#checkout.moveHead(floor, this.#tip);
    else await this.#makeBase(floor, moves);
    await copy.discard(await copy.change());
    // The contract and the limits on disk may be another branch's, and would be taken for the user's.
    copy.store.restore();
    await copy.reloadStore();
    const aside = this.#isUsers ? ' If it was you, add --worktree.' : '';
    throw new Halt({
      outcome: 'failed',
      message: `The agent ${misdeed}. Its files and commits are kept as ${ref}, and the branch is back ${where}.`,
      remedy: `"git show ${ref}" shows them. Tell the agent in the plan to leave git alone, then run again.${aside}`,
    });
  }
}
