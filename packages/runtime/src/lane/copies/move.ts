import { carry } from '../../git/attempts.js';
import { diffTrees, pathsOf } from '../../git/change.js';
import type { Checkout } from '../../git/checkout.js';
import { restorePaths, switchTree } from '../../git/tree.js';
import type { TrackedCopy } from './tracked.js';

/**
 * Moves a copy to a newer commit, and takes the attempt and the pending state along. Returns the files that conflict.
 * `onBare` is called while the tree holds that commit alone.
 */
export async function moveCopy(
  copy: TrackedCopy,
  { checkout, tip, onBare }: { checkout: Checkout; tip: string; onBare?(files: string[]): Promise<void> },
): Promise<string[]> {
  const { repo, base, journal } = copy;
  const change = await diffTrees(repo, base, await copy.snapshot());
  const carrying = { base, tree: change.tree };
  // Even with no work: the files of the old base must not be taken for an attempt on the new one.
  journal.write({ carrying, base: tip });
  await switchTree(repo, change.tree, tip);
  await checkout.moveHead(tip, base);
  const moved = pathsOf((await copy.between(base, tip)).files);
  // Whatever happens there, the attempt comes back into the tree first.
  const [outcome] = await Promise.allSettled([onBare?.(moved)]);

  const { paths } = copy.store;
  const rewritten = paths.filter((path) => !copy.isHandWritten(path));
  const hasEdits = pathsOf(change.files).some((path) => !rewritten.includes(path));
  const conflicts = hasEdits ? await carry(repo, carrying, rewritten) : [];
  const notes = conflicts.filter((path) => paths.includes(path));
  if (notes.length > 0) await copy.park(change.tree, 'conflicting notes', base);
  await restorePaths(repo, tip, notes);
  await copy.reloadStore();
  journal.write({ carrying: undefined });
  if (outcome.status === 'rejected') throw outcome.reason;
  return conflicts.filter((path) => !notes.includes(path));
}
