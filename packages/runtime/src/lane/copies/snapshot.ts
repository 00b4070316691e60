import type { Change } from '../../git/change.js';
import { readHead } from '../../git/head.js';
import { snapshot } from '../../git/tree.js';
import { isAccepted, refusalsIn } from '../verdict.js';
import type { AcceptedWork, Landing, WorkingCopy } from '../working-copy.js';
import { TrackedCopy } from './tracked.js';

/** The user's own tree, seen through a private index. Their index and their branch stay as they are. */
export class SnapshotCopy extends TrackedCopy implements WorkingCopy {
  /** With no commits to tell, accepted work is all that this run has changed. */
  readonly #start = this.base;

  protected snapshotWithout(unseen: readonly string[]): Promise<string> {
    return snapshot(this.repo, unseen);
  }

  async land({ verdict: given, entry, judgeAgain }: AcceptedWork): Promise<Landing> {
    const isStale = (await this.writtenSince(given.change.tree)).length > 0;
    const verdict = isStale ? await judgeAgain(false) : given;
    if (!isAccepted(verdict)) return { result: 'refused', refusals: refusalsIn(verdict) };
    this.record(entry());
    this.settle(await this.snapshot());
    return { result: 'landed', change: verdict.change };
  }

  async pickUp(): Promise<void> {}
  async landStop(): Promise<void> {}

  /** The tree is the user's, so it stays, as part of the base. */
  async clearCheckOutput(): Promise<undefined> {
    this.settle(await this.snapshot());
  }

  protected withAcceptedWork(attempt: Change): Promise<Change> {
    return this.between(this.#start, attempt.tree);
  }

  protected async commitsAtRisk(): Promise<{ tips: string[]; beyondBase: string[] }> {
    const { commit } = await readHead(this.repo);
    return { tips: commit === undefined ? [] : [commit], beyondBase: [] };
  }
}
