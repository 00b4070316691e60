import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { readBlobs, type ChangedFile } from '../git/change.js';
import type { Repo } from '../git/git.js';
import { endsLikeAPlan } from '../plan/find.js';
import type { Plan } from '../plan/plan.js';
import { parsePlan } from '../plan/read.js';
import { reconcilePlan } from '../plan/reconcile.js';
import { reconcileWithin } from '../record/contracts.js';
import { stateFilesOf } from '../record/names.js';
import type { PlanStore } from '../record/store.js';
import { readIfPresent } from '../text/files.js';
import { isFixture } from './fixtures.js';
import { belongsToAnyLoop, isPlan } from './own-files.js';
import { unlessRefused } from '../errors.js';

/** What becomes of an edit to a file that is not the agent's to change. */
export interface Ruling {
  path: string;
  /** What the file must hold. */
  bytes: Buffer | undefined;
  plan?: Plan;
  undone: string[];
}

/** Compares the loop's own files with what they should hold. It writes nothing. */
export function judgeOwnFiles(store: PlanStore): Ruling[] {
  return [...store.held].flatMap(([path, held]): Ruling[] => {
    const found = readIfPresent(join(store.root, path));
    if (found && held ? found.equals(held) : found === held) return [];
    if (path === store.layout.plan) {
      const { plan, undone } = reconcilePlan(store.state.plan, found);
      return [{ path, bytes: plan.bytes, plan, undone }];
    }
    if (store.layout.contracts.includes(path)) return [{ path, ...reconcileWithin(store, path, found) }];
    return [{ path, bytes: held, undone: [`Undid an edit to ${path}.`] }];
  });
}

/** The same for the files of other loops, which a change may have touched. */
export async function judgeOtherLoops(repo: Repo, files: readonly ChangedFile[]): Promise<Ruling[]> {
  const deleted = new Set(files.filter(({ status }) => status === 'deleted').map(({ path }) => path));
  const wasBegun = (path: string): boolean => endsLikeAPlan(path) && deleted.has(stateFilesOf(path).progress);
  const planLike = files.filter(({ path, status }) => {
    // A project that is removed or moved takes its plan along.
    if (status === 'added' || status === 'renamed' || !existsSync(join(repo.root, posix.dirname(path)))) return false;
    return wasBegun(path) || belongsToAnyLoop(repo.root, path);
  });
  const theirs: ChangedFile[] = [];
  for (const file of planLike) if (!(await isFixture(repo, file.path))) theirs.push(file);
  const blobs = await readBlobs(
    repo,
    theirs.flatMap(({ before }) => before ?? []),
  );
  return theirs.flatMap(({ path, before = '' }): Ruling[] => {
    const bytes = blobs.get(before);
    if (!bytes) return [];
    if (!wasBegun(path) && !isPlan(repo.root, path)) return [{ path, bytes, undone: [`Undid an edit to ${path}.`] }];
    const earlier = unlessRefused(() => parsePlan(bytes, path));
    const result = earlier && reconcilePlan(earlier, readIfPresent(join(repo.root, path)));
    if (!result?.undone.length) return [];
    return [{ path, bytes: result.plan.bytes, undone: result.undone.map((sentence) => `${path}: ${sentence}`) }];
  });
}
