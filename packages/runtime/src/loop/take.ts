import { join } from 'node:path';
import { pathsOf, type Change } from '../git/change.js';
import { restorePaths } from '../git/tree.js';
import { isBegun } from '../workspace/own-files.js';
import { judgeOtherLoops, judgeOwnFiles, type Ruling } from '../workspace/own-edits.js';
import type { Site } from '../land/site.js';
import { replaceFile } from '../text/files.js';
import { listSome } from '../text/words.js';
import { note } from './call.js';
import type { Iteration, Lane } from './context.js';
import { Halt } from '../session/halt.js';

/** The change after a role has run: all since the base, with its commits folded in and forbidden edits undone. */
export async function takeChange(it: Iteration): Promise<Change> {
  const { site } = it.lane;
  await keepHead(site);
  for (const sentence of await keepOwnFiles(site)) note(it, sentence);

  let change = await site.work();
  // A prompt may well ask for a plan to be written or ticked by hand. Only one that Ralph has begun is out of bounds.
  const guarded = change.files.filter(({ path }) => it.loop.mode === 'plan' || isBegun(site.store.root, path));
  const rulings = site.checkout ? await judgeOtherLoops(site.checkout.repo, guarded) : [];
  if (rulings.length > 0) {
    for (const sentence of await explain(site, rulings)) note(it, sentence);
    for (const { path, bytes = '' } of rulings) replaceFile(join(site.store.root, path), bytes);
    change = await site.work();
  }
  it.lane.attempt = change;
  return change;
}

/** Folds an agent's commits into its change. Anything else that it did to HEAD halts the run, with all of it parked. */
export async function keepHead(site: Site): Promise<void> {
  const { checkout } = site;
  const misdeed = await checkout?.foldCommits();
  if (!checkout || misdeed === undefined) return;
  const ref = await site.park(await checkout.snapshot(), 'moved HEAD');
  await checkout.setBase(checkout.base);
  await site.discard(await site.work());
  // The contract and the limits on disk may be another branch's, and would be taken for the user's.
  site.store.restore();
  await site.reloadStore();
  throw new Halt({
    outcome: 'failed',
    message: `The agent ${misdeed}. Its files and commits are kept as ${ref}, and the branch is back where it was.`,
    remedy: `"git show ${ref}" shows them. Tell the agent in the plan to leave git alone, then run again.`,
  });
}

/** Undoes what may not stand of the edits to Ralph's files, and adopts the rest. Returns what to log. */
export async function keepOwnFiles(site: Site): Promise<string[]> {
  const rulings = judgeOwnFiles(site.store);
  const sentences = await explain(site, rulings);
  for (const { path, bytes, plan } of rulings) {
    site.planEdited ||= plan !== undefined && plan !== site.store.state.plan;
    site.phasesAdded += plan ? plan.phases.length - site.store.state.plan.phases.length : 0;
    if (plan) site.store.adoptPlan(plan);
    else site.store.put(path, bytes);
  }
  return sentences;
}

/** Undoes what was written since a snapshot, but for the files that `allowed` lets stand. Returns what to log, if anything. */
export async function undoWrites(
  { site }: Lane,
  since: string,
  writer: string,
  allowed: (path: string) => boolean = () => false,
): Promise<string | undefined> {
  const written = await site.writtenSince(since);
  const paths = pathsOf(written.files.filter((file) => !pathsOf([file]).every(allowed)));
  if (!site.checkout || paths.length === 0) return undefined;
  const ref = await site.park(written.tree, 'undone edits');
  await restorePaths(site.checkout.repo, since, paths);
  return `Undid what ${writer} wrote to ${listSome(paths)}. A copy is kept in ${ref}.`;
}

async function explain(site: Site, rulings: readonly Ruling[]): Promise<string[]> {
  const undone = rulings.flatMap((ruling) => ruling.undone);
  if (undone.length === 0 || !site.checkout) return undone;
  const ref = await site.park(await site.checkout.snapshot(), 'undone edits');
  return [...undone, `The edited copy is kept in ${ref}.`];
}
