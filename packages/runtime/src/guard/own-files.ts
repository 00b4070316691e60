import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { RalphError } from '../errors.js';
import { readBlobs, type ChangedFile } from '../git/change.js';
import type { Repo } from '../git/git.js';
import { reconcileContract } from '../options/contract.js';
import { findPlan, planHome } from '../plan/find.js';
import type { Plan } from '../plan/plan.js';
import { parsePlan } from '../plan/read.js';
import { reconcilePlan } from '../plan/reconcile.js';
import type { PlanStore } from '../state/store.js';
import { readIfPresent } from '../text/files.js';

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
    if (store.layout.contracts.includes(path)) return [{ path, ...reconcileContract(held, found) }];
    return [{ path, bytes: held, undone: [`Undid an edit to ${path}.`] }];
  });
}

/** The same for the files of other loops, which a change may have touched. */
export async function judgeOtherLoops(repo: Repo, files: readonly ChangedFile[]): Promise<Ruling[]> {
  const theirs = files.filter(({ path, status }) => {
    // A project that is removed or moved takes its plan along.
    if (status === 'added' || status === 'renamed' || !existsSync(join(repo.root, posix.dirname(path)))) return false;
    return isLoopFile(repo.root, path);
  });
  const blobs = await readBlobs(
    repo,
    theirs.flatMap(({ before }) => before ?? []),
  );
  return theirs.flatMap(({ path, before = '' }): Ruling[] => {
    const bytes = blobs.get(before);
    if (!bytes) return [];
    if (planHome(path) === undefined) return [{ path, bytes, undone: [`Undid an edit to ${path}.`] }];
    const earlier = unlessRefused(() => parsePlan(bytes, path));
    const result = earlier && reconcilePlan(earlier, readIfPresent(join(repo.root, path)));
    if (!result?.undone.length) return [];
    return [{ path, bytes: result.plan.bytes, undone: result.undone.map((sentence) => `${path}: ${sentence}`) }];
  });
}

const BESIDE_A_PLAN = /(^|\/)(progress\.(json|txt)|ralph_log\.md|failure\.json|constraints\.json)$/;

/** Whether a path is some loop's plan, or one of the files beside it. */
export function isLoopFile(root: string, path: string): boolean {
  if (planHome(path) !== undefined || /(^|\/)\.ralph\/([^/]+\.)?iterations\.jsonl$/.test(path)) return true;
  return BESIDE_A_PLAN.test(path) && unlessRefused(() => findPlan(join(root, posix.dirname(path)))) !== undefined;
}

export function isBesideProgress(root: string, path: string): boolean {
  return existsSync(join(root, posix.dirname(path), 'progress.json'));
}

function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof RalphError) return undefined;
    throw error;
  }
}
