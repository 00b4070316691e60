import { basename, dirname } from 'node:path';
import type { Repo } from '../git/git.js';
import type { Head } from '../git/head.js';
import type { Env } from '../process/start.js';
import type { Session } from '../session/session.js';
import { withSteps } from '../session/steps.js';
import { listSome } from '../text/words.js';
import { Clone } from './clone.js';
import { environmentIn } from './environment.js';
import { Supplies, type Needs } from './packages/supplies.js';

/** A clone with all else that it takes to build and test there. The work tree and the check tree are one each. */
export class Tree {
  readonly clone: Clone;
  readonly supplies: Supplies;
  /** For all that is started in it. */
  readonly env: Env;
  readonly #session: Session;
  #lacking = '';

  private constructor(session: Session, clone: Clone, env: Env, needs: Needs) {
    this.clone = clone;
    this.env = env;
    this.supplies = new Supplies(session, clone, env, needs);
    this.#session = session;
  }

  static async open(
    session: Session,
    checkout: Repo,
    place: { root: string; index: string },
    needs: Needs,
  ): Promise<Tree> {
    const env = await environmentIn(checkout, place.root, session.env, needs);
    return new Tree(session, new Clone(checkout, place), env, needs);
  }

  get root(): string {
    return this.clone.repo.root;
  }

  /** Makes it equal a git tree, with packages to match. Nothing else that was written in it stays. */
  hold(tree: string, head: Head): Promise<void> {
    const what = `preparing the ${basename(dirname(this.root))} tree`;
    return withSteps(this.#session.emit, 0, (tell) => this.#hold(tree, head, (name) => tell({ what, name })));
  }

  async #hold(tree: string, head: Head, tell: (part: string) => void): Promise<void> {
    tell('files');
    const { clone, supplies } = this;
    const empty = await clone.hold(tree, await supplies.kept());
    await clone.show(head);
    tell('packages');
    // What an install script writes beside the packages is nobody's work.
    if (await supplies.provide()) await clone.hold(tree, await supplies.kept());
    if (empty.length > 0 && this.#lacking !== String(empty))
      this.#session.warn(`Ralph's trees lack ${listSome(empty)}. Run "git submodule update" to fetch it.`);
    this.#lacking = String(empty);
  }
}
