import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { answer, git, type Repo } from '../git/git.js';
import type { Head } from '../git/head.js';
import { nestedRepositoriesIn, repositoryAt, vetNestedRepositories } from '../git/nested.js';
import type { Env } from '../process/start.js';
import { localRoot } from '../record/local/folders.js';
import type { Session } from '../session/session.js';
import { listSome } from '../text/words.js';
import { Clone } from './clone.js';
import { environmentIn } from './environment.js';
import { Supplies, type Needs } from './packages/supplies.js';
import { placeIn, type Slot } from './slots.js';
import { uncommittedPaths } from '../git/change.js';

/** A clone with all else that it takes to build and test there. The work tree and the check tree are one each. */
export interface Tree {
  root: string;
  /** Its files as Ralph sees them. */
  repo: Repo;
  clone: Clone;
  supplies: Supplies;
  /** For all that is started in it. */
  env: Env;
  /** Makes it equal a git tree, with packages to match. Nothing else that was written in it stays. */
  hold(subject: Subject): Promise<void>;
}

/** A git tree, as an uncommitted change on a commit. */
export interface Subject {
  tree: string;
  head: Head;
}

/** Where the agent works: a clone, or the user's checkout. With no `repo`, no change can be seen, guarded or undone. */
export interface WorkTree extends Pick<Tree, 'root' | 'env'>, Partial<Pick<Tree, 'repo' | 'clone' | 'supplies'>> {
  /** Called before an agent starts, with the commit that its work is counted from. */
  show?(base: string): Promise<void>;
}

/** It writes no file before the first `hold`. */
export async function openTree(session: Session, slot: Slot, kind: 'work' | 'check', needs: Needs): Promise<Tree> {
  const clone = new Clone(slot.checkout, placeIn(slot, kind));
  const { root } = clone.repo;
  const env = await environmentIn(slot.checkout, root, session.env, needs);
  const supplies = new Supplies(session, clone, env, needs);
  const what = `preparing the ${kind} tree`;
  let lacking = '';
  const hold: Tree['hold'] = ({ tree, head }) =>
    session.withSteps(0, async (tell) => {
      tell({ what, name: 'files' });
      const empty = await clone.hold(tree, await supplies.kept());
      await clone.show(head);
      tell({ what, name: 'packages' });
      // What an install script writes beside the packages is nobody's work.
      if (await supplies.provide()) await clone.hold(tree, await supplies.kept());
      if (empty.length > 0 && lacking !== String(empty))
        session.warn(`Ralph's trees lack ${listSome(empty)}. Run "git submodule update" to fetch it.`);
      lacking = String(empty);
    });
  return { root, repo: clone.repo, clone, supplies, env, hold };
}

/** A clone that holds a tree on a commit, and nothing that an earlier lane left there. */
export async function openWorkTree(session: Session, slot: Slot, needs: Needs, subject: Subject): Promise<Tree> {
  const tree = await openTree(session, slot, 'work', needs);
  await tree.hold(subject);
  if (tree.supplies.failure) throw tree.supplies.failure;
  return tree;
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
