import { Halt, RalphError } from '../errors.js';
import { diffTrees, pathsOf } from '../git/change.js';
import { git, type Repo } from '../git/git.js';
import { isAncestor, openOperation, putHead, readHead, resolveCommit, type Head } from '../git/head.js';
import { readCommits, type RalphCommit } from '../git/history.js';
import type { JournalData } from '../record/local/journal.js';
import { stateFilesOf } from '../record/names.js';
import { listSome, oneLine } from '../text/words.js';
import type { WorkingCopy } from './working-copy.js';

/** The user's HEAD and index, while their checkout is the work tree of a run that commits. */
export class CheckoutHead {
  constructor(
    private readonly checkout: Repo,
    private readonly branch: string | undefined,
  ) {}

  /** Points the run's branch at a commit, if it is still at `from`. The files stay as they are. */
  async move(commit: string, from: string | undefined): Promise<void> {
    await putHead(this.checkout, { branch: this.branch, commit }, from);
    await git(this.checkout, ['reset', '-q', commit, '--', '.']);
  }

  /**
   * Puts HEAD back on the base, so that what an agent has committed is judged with the rest of its change. Returns what
   * to log. A published commit stays, and so does any under a sandbox, where no agent can commit. That stops the run.
   */
  async keep(copy: WorkingCopy): Promise<string[]> {
    const { checkout, branch } = this;
    const { base, session } = copy;
    const head = await readHead(checkout);
    const operation = openOperation(checkout);
    if (!operation && head.branch === branch && head.commit === base) return [];

    const tip = head.branch === branch ? head.commit : branch && (await resolveCommit(checkout, branch));
    const isAhead = tip !== undefined && (await isAncestor(checkout, base, tip));
    const misdeed =
      (operation && `left a ${operation} open`) ??
      (head.branch === branch ? !isAhead && 'rewrote history' : `switched to ${nameOf(head)}`);
    const isUsers = session.launcher.sandbox !== undefined;
    if (isUsers && misdeed)
      throw new RalphError(`You ${misdeed} in the tree that Ralph was working in.`, `Run again when you are done.`);
    if (!isAhead && tip && (await isRebasedOnRemote(checkout, base, tip)))
      throw new RalphError('The branch was rebased while Ralph was working in this tree.', 'Run again to go on.');

    const floor = !isAhead ? base : isUsers ? tip : await newestPublished(checkout, base, tip);
    const taken = tip === undefined ? [] : await readCommits(checkout, [tip, '--not', floor]);
    await copy.change();
    copy.journal.write(await onArrivals(checkout, copy.journal.data, floor));
    await this.move(floor, tip);
    const notes = taken.length > 0 ? [`Took ${nameCommits(taken)} off the branch and into the change.`] : [];
    if (!misdeed && floor === base) return notes;

    notes.forEach(session.warn);
    if (!misdeed) {
      const stayed = nameCommits(await readCommits(checkout, [floor, '--not', base]));
      const message = `${stayed} came onto the branch while Ralph was working in this tree. That stays, unverified.`;
      throw new Halt({ outcome: 'failed', message, remedy: 'Look at it, then run again.' });
    }
    const ref = await copy.setAside('moved HEAD');
    // The contract and the limits on disk may be another branch's, and would be taken for the user's.
    copy.store.restore();
    throw new Halt({
      outcome: 'failed',
      message: `The agent ${misdeed}. ${ref ? `Its files are kept as ${ref}, and the` : 'The'} branch is back in place.`,
      remedy: 'Tell the agent in the plan to leave git alone, then run again. "git reflog" shows what it did.',
    });
  }
}

/** The last commit from `base` to `tip` that a remote has. Otherwise the base. */
export async function newestPublished(repo: Repo, base: string, tip: string): Promise<string> {
  const unpublished = await readCommits(repo, ['--first-parent', tip, '--not', base, '--remotes']);
  const commit = unpublished.length > 0 ? unpublished.at(-1)?.parents[0] : tip;
  return commit !== undefined && (await isAncestor(repo, base, commit)) ? commit : base;
}

/** As after `git pull --rebase`: `tip` has all the work of `base`, and published commits that it lacks. */
async function isRebasedOnRemote(repo: Repo, base: string, tip: string): Promise<boolean> {
  const count = async (...args: string[]): Promise<number> => Number(await git(repo, ['rev-list', '--count', ...args]));
  const dropped = await count('--cherry-pick', '--left-only', '--no-merges', `${base}...${tip}`);
  return dropped === 0 && (await count(tip, '--not', base)) > (await count(tip, '--not', base, '--remotes'));
}

/** What a journal must say once commits of others are its base. Their ticks do not count. */
export async function onArrivals(repo: Repo, data: JournalData, base: string): Promise<Partial<JournalData>> {
  if (base === data.base) return {};
  // `git commit -a` takes along what has been recorded.
  const changed = pathsOf((await diffTrees(repo, data.base, base)).files);
  const isRecorded = changed.includes(stateFilesOf(data.layout.plan ?? '').progress);
  return { base, ticksFrom: data.ticksFrom ?? data.base, pending: isRecorded ? [] : data.pending };
}

/** Such as `1a2b3c4 "Fix the total"`, oldest first. */
export function nameCommits(newestFirst: readonly RalphCommit[]): string {
  const names = newestFirst.map(({ sha, subject }) => `${sha.slice(0, 7)} "${oneLine(subject, 100)}"`);
  return listSome(names.reverse(), 20);
}

function nameOf({ branch }: Head): string {
  return branch?.replace('refs/heads/', 'branch ') ?? 'a detached head';
}
