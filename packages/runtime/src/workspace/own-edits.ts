import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { has } from '../checks/manifest.js';
import { unlessRefused } from '../errors.js';
import { readBlobs, type ChangedFile } from '../git/change.js';
import type { Repo } from '../git/git.js';
import { planCommits } from '../git/history.js';
import { endsLikeAPlan } from '../plan/find.js';
import type { Plan } from '../plan/plan.js';
import { parsePlan } from '../plan/read.js';
import { reconcilePlan } from '../plan/reconcile.js';
import { reconcileWithin } from '../record/contracts.js';
import { localRoot, planFolder } from '../record/local/folders.js';
import { stateFilesOf } from '../record/names.js';
import type { PlanStore } from '../record/store.js';
import { readIfPresent } from '../text/files.js';
import { isAmongTests } from './kinds/files.js';
import { belongsToAnyLoop, isPlan, possiblePlansOf, type NamedPlans } from './own-files.js';

/** What becomes of an edit to a file that is not the agent's to change. */
export interface Ruling {
  path: string;
  /** What the file must hold. */
  bytes: Buffer | undefined;
  plan?: Plan;
  undone: string[];
}

/** Folders that often hold samples, and sometimes a real project. */
const SAMPLES =
  /(^|\/)([\w.]+[-_])?(examples?|samples?|templates?|mocks?|stubs?|snapshots?|golden|expected|cases|corpus|data|assets|resources|e2e|spec|tests?|testing|src)\//i;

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
  const named: NamedPlans = new Map();
  const planLike = files.filter(({ path, status }) => {
    // A project that is removed or moved takes its plan along.
    if (status === 'added' || status === 'renamed' || !existsSync(join(repo.root, posix.dirname(path)))) return false;
    return wasBegun(path) || belongsToAnyLoop(repo.root, path, named);
  });
  const theirs: ChangedFile[] = [];
  for (const file of planLike) if (!(await isFixture(repo, file.path))) theirs.push(file);
  const ids = theirs.flatMap(({ before }) => before ?? []);
  const blobs = await readBlobs(repo, ids);
  return theirs.flatMap(({ path, before = '' }): Ruling[] => {
    const bytes = blobs.get(before);
    if (!bytes) return [];
    if (!wasBegun(path) && !isPlan(repo.root, path, named))
      return [{ path, bytes, undone: [`Undid an edit to ${path}.`] }];
    const earlier = unlessRefused(() => parsePlan(bytes, path));
    const result = earlier && reconcilePlan(earlier, readIfPresent(join(repo.root, path)));
    if (!result?.undone.length) return [];
    return [{ path, bytes: result.plan.bytes, undone: result.undone.map((sentence) => `${path}: ${sentence}`) }];
  });
}

/** Whether a file that looks like a plan, or like its state, is only a test's data or a sample. */
async function isFixture(repo: Repo, path: string): Promise<boolean> {
  const folder = posix.dirname(path.replace(/(^|\/)\.ralph\/.*/s, '$1.ralph'));
  const isProject = has(repo.root, 'nx.json') && has(join(repo.root, folder), 'project.json', 'package.json');
  if (!isAmongTests(folder) && (isProject || !SAMPLES.test(`${folder}/`))) return false;
  // Wherever it lies, one that Ralph has worked on is a plan.
  for (const plan of possiblePlansOf(repo.root, path)) {
    if (existsSync(planFolder(localRoot(repo, repo.root), plan).events)) return false;
    if ((await planCommits(repo, plan, { since: '', most: 1 })).length > 0) return false;
  }
  return true;
}
