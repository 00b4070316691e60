import type { Change } from '../../git/change.js';
import type { AcceptedWork, Landing, WorkingCopy } from '../working-copy.js';
import { BaseCopy } from './base.js';

const UNKNOWN: Change = { base: '', tree: '', files: [] };

/** A folder outside git, in which no change can be seen, guarded or undone. */
export class PlainCopy extends BaseCopy implements WorkingCopy {
  change = gives(UNKNOWN);
  changeOfPhase = gives(UNKNOWN);
  changeOfPlan = gives(UNKNOWN);
  writtenSince = gives([]);
  hasWorkOn = gives(false);
  sameEdits = gives(true);
  withRewording = gives(UNKNOWN);
  writePatch = gives(undefined);
  adoptIgnoreRules = gives(undefined);
  guard = gives({ refusals: [], notes: [] });
  undoWrites = gives(undefined);
  clearCheckOutput = gives(undefined);
  pickUp = gives(undefined);
  setAside = gives(undefined);

  isEmpty(): boolean {
    return false;
  }

  async collect(): Promise<{ change: Change; notes: string[] }> {
    return { change: UNKNOWN, notes: await this.keepOwnFiles() };
  }

  withTree(): never {
    throw new Error('Outside git there is no other tree');
  }

  async land({ entry }: AcceptedWork): Promise<Landing> {
    this.record(entry());
    return { result: 'landed', change: UNKNOWN };
  }

  leave(): Promise<void> {
    return this.close();
  }
}

function gives<T>(value: T): () => Promise<T> {
  return () => Promise.resolve(value);
}
