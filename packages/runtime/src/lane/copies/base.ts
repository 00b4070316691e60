import type { PhaseRef } from '../../events.js';
import type { ChangedFile } from '../../git/change.js';
import type { Session } from '../../session/session.js';
import type { Entry } from '../../state/entries.js';
import type { Journal } from '../../state/local/journal.js';
import type { PlanStore } from '../../state/store.js';
import { judgeOwnFiles, type Ruling } from '../../workspace/own-edits.js';
import type { AcceptedWork } from '../working-copy.js';

export interface CopySetup {
  session: Session;
  store: PlanStore;
  journal: Journal;
  /** Gives up the tree. Default: removes the journal. */
  close?(): Promise<void>;
}

/** What every working copy does: it keeps the plan's state and the journal in step, and commits nothing. */
export abstract class BaseCopy {
  readonly session: Session;
  readonly journal: Journal;
  readonly parked: string[] = [];
  readonly close: () => Promise<void>;
  store: PlanStore;
  attempt: readonly ChangedFile[] = [];
  phasesAdded = 0;
  /** Phases were added to the plan here, and the base does not hold them yet. */
  protected planEdited = false;

  constructor({ session, store, journal, close }: CopySetup) {
    this.session = session;
    this.store = store;
    this.journal = journal;
    this.close = close ?? (async () => journal.remove());
  }

  get root(): string {
    return this.store.root;
  }

  get base(): string {
    return this.journal.data.base;
  }

  async begin(iteration: number, phase: PhaseRef | undefined): Promise<void> {
    this.journal.write({ iteration, phase });
  }

  record(entry: Entry): void {
    if (!this.store.apply(entry)) return;
    this.journal.write({ pending: [...this.journal.data.pending, entry] });
    this.store.save();
  }

  async keepOwnFiles(): Promise<string[]> {
    const { store } = this;
    const rulings = judgeOwnFiles(store);
    const notes = await this.explain(rulings);
    for (const { path, bytes, plan } of rulings) {
      this.planEdited ||= plan !== undefined && plan !== store.state.plan;
      this.phasesAdded += plan ? plan.phases.length - store.state.plan.phases.length : 0;
      if (plan) store.adoptPlan(plan);
      else store.put(path, bytes);
    }
    return notes;
  }

  reclaim(): Promise<string[]> {
    return this.keepOwnFiles();
  }

  async landClosing({ entry }: AcceptedWork): Promise<boolean> {
    this.record(entry());
    return true;
  }

  async leavePhase(): Promise<void> {
    const { phase } = this.journal.data;
    if (phase) this.store.mark(phase.key, 'open');
  }

  async afterChecks(): Promise<void> {}
  async catchUp(): Promise<void> {}

  /** What to log of edits that are about to be undone. */
  protected async explain(rulings: readonly Ruling[]): Promise<string[]> {
    return rulings.flatMap(({ undone }) => undone);
  }
}
