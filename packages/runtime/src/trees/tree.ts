import type { Head } from '../git/head.js';
import type { Env } from '../process/start.js';
import type { Session } from '../session/session.js';
import { withSteps } from '../session/steps.js';
import { listSome } from '../text/words.js';
import { Clone } from './clone.js';
import { environmentIn } from './environment.js';
import { Supplies, type Needs } from './packages/supplies.js';
import { placeIn, type Slot } from './slots.js';

/** A clone with all else that it takes to build and test there. The work tree and the check tree are one each. */
export interface Tree {
  root: string;
  clone: Clone;
  supplies: Supplies;
  /** For all that is started in it. */
  env: Env;
  /** Makes it equal a git tree, with packages to match. Nothing else that was written in it stays. */
  hold(tree: string, head: Head): Promise<void>;
}

/** It writes no file before the first `hold`. */
export async function openTree(session: Session, slot: Slot, kind: 'work' | 'check', needs: Needs): Promise<Tree> {
  const clone = new Clone(slot.checkout, placeIn(slot, kind));
  const { root } = clone.repo;
  const env = await environmentIn(slot.checkout, root, session.env, needs);
  const supplies = new Supplies(session, clone, env, needs);
  const what = `preparing the ${kind} tree`;
  let lacking = '';
  const hold: Tree['hold'] = (tree, head) =>
    withSteps(session.emit, 0, async (tell) => {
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
  return { root, clone, supplies, env, hold };
}
