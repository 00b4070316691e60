import { statSync } from 'node:fs';
import { join } from 'node:path';
import { diffTrees, pathsOf } from '../git/change.js';
import type { Repo } from '../git/git.js';
import { readHead } from '../git/head.js';
import { restorePaths, withPrivateIndex } from '../git/tree.js';
import { returnIgnoreRules } from '../lane/copies/loan.js';
import { SnapshotCopy } from '../lane/copies/snapshot.js';
import { promptPlan } from '../plan/draft.js';
import type { Session } from '../session/session.js';
import { Journal, type JournalData } from '../state/local/journal.js';
import { PlanStore } from '../state/store.js';

/**
 * Puts back the files that a killed run had swapped for an experiment, and no others. Where anyone has edited one of
 * them since, or HEAD has moved, those stay as they are, and the tree from before the experiment is parked.
 */
export async function returnLoan(session: Session, given: Repo, data: JournalData, path: string): Promise<void> {
  const { tree: own, lent } = data.carrying ?? {};
  if (own === undefined || lent === undefined) return;
  const repo = withPrivateIndex(given, `${path}.index`);
  const store = new PlanStore(repo.root, { ...data.layout, plan: undefined }, promptPlan(''));
  const setup = { session, store, repo, id: 'experiment', style: { redact: session.redactor.text } };
  const copy = new SnapshotCopy({ ...setup, journal: new Journal(undefined, data) });

  const hasMoved = (await readHead(repo)).commit !== lent.head;
  const paths = pathsOf((await copy.between(own, lent.tree)).files);
  const returned = hasMoved ? [] : await returnIgnoreRules(repo, own, { tree: lent.tree, paths });
  const onDisk = await copy.snapshot();
  const differing = async (tree: string): Promise<string[]> => pathsOf((await diffTrees(repo, tree, onDisk)).files);
  const [notOwn, notLent] = [new Set(await differing(own)), new Set(await differing(lent.tree))];
  const swapped = paths.filter((file) => notOwn.has(file));
  // A kill may fall between deleting a file and writing it.
  const isHalfWritten = (file: string): boolean => !statSync(join(repo.root, file), { throwIfNoEntry: false })?.size;
  const untouched = hasMoved ? [] : swapped.filter((file) => !notLent.has(file) || isHalfWritten(file));

  const ref = untouched.length < swapped.length && (await copy.park(own, 'killed'));
  await restorePaths(repo, own, untouched);
  if (ref) {
    session.warn(
      `A run was killed during an experiment, and the tree has changed since. ${ref} has it as it was before.`,
    );
  } else if (swapped.length + returned.length > 0)
    session.warn('A run was killed during an experiment. The files are back as they were.');
}
