import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { answer, git, type Repo } from '../git/git.js';
import { nestedRepositoriesIn, repositoryAt, vetNestedRepositories } from '../git/nested.js';
import { uncommittedPaths } from '../git/tree.js';
import type { Env } from '../process/start.js';
import { localRoot } from '../record/local/folders.js';
import type { Session } from '../session/session.js';
import { listSome } from '../text/words.js';
import type { Subject } from './check-tree.js';
import type { Needs } from './packages/supplies.js';
import type { Slot } from './slots.js';
import { openTree } from './tree.js';

/** Where the agent works: a clone of Ralph's own, or the user's checkout. */
export interface WorkTree {
  readonly root: string;
  /** For agents. */
  readonly env: Env;
  /** Its files as Ralph sees them. Absent outside git, where no change can be seen, guarded or undone. */
  readonly repo?: Repo;
  /** The user's own files and folders that were put there. */
  readonly supplied?: readonly string[];
  /** Called before an agent starts, with the commit that its work is counted from. */
  show?(base: string): Promise<void>;
  /** Called when a change has moved a submodule. */
  keepSubmoduleCommits?(): Promise<void>;
  /** Called once Ralph has put another version of these files there. */
  afterSwitch?(paths: readonly string[]): Promise<void>;
}

/** A clone that holds a tree on a commit, and nothing that an earlier lane left there. */
export async function cloneAsWorkTree(
  session: Session,
  slot: Slot,
  needs: Needs,
  { tree, head }: Subject,
): Promise<WorkTree & { repo: Repo }> {
  const { clone, supplies, root, env, hold } = await openTree(session, slot, 'work', needs);
  await hold(tree, head);
  if (supplies.failure) throw supplies.failure;
  return {
    root,
    env,
    repo: clone.repo,
    get supplied() {
      return supplies.paths;
    },
    show: (commit) => clone.show({ ...head, commit }),
    keepSubmoduleCommits: () => clone.keepSubmoduleCommits(),
    async afterSwitch(paths) {
      await clone.fillSubmodules(await supplies.kept(), paths);
      await supplies.follow();
    },
  };
}

/** No attempt ref can hold the files of a repository inside another. Those with work in them are copied, before a later lane clears them away. */
export async function rescueNested(session: Session, checkout: Repo, view: Repo): Promise<void> {
  const shelter = join(localRoot(checkout, checkout.root), 'kept', session.runId);
  const rescued: string[] = [];
  await vetNestedRepositories(view);
  for (const { path } of await nestedRepositoriesIn(view)) {
    const nested = repositoryAt(view, path);
    if (!nested || !(await holdsWork(nested, repositoryAt(checkout, path)))) continue;
    cpSync(nested.root, join(shelter, path), { recursive: true, verbatimSymlinks: true });
    rescued.push(path);
  }
  if (rescued.length > 0)
    session.warn(`No commit can hold the work in ${listSome(rescued)}. It is kept in ${shelter}.`);
}

async function holdsWork(nested: Repo, original: Repo | undefined): Promise<boolean> {
  if (!original || (await uncommittedPaths(nested)).length > 0) return true;
  // The reflog also knows the commits that a later checkout left behind.
  const commits = await answer(nested, ['rev-list', '--no-walk', '--reflog', '--all']);
  const known = await git(original, ['cat-file', '--batch-check'], { input: `${commits ?? ''}\n` });
  return /^[\da-f]+ missing$/m.test(known);
}
