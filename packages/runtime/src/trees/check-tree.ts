import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { CheckResult } from '../events.js';
import type { Repo } from '../git/git.js';
import { readHead } from '../git/head.js';
import { uncoveredAmong } from '../git/ignored.js';
import { annexOf } from '../git/repo.js';
import { snapshot } from '../git/tree.js';
import type { Env } from '../process/start.js';
import type { Session } from '../session/session.js';
import { shareNxCache, type SharedCache } from './packages/nx-cache.js';
import type { Needs } from './packages/supplies.js';
import { takeSlot, viewOfCheckout, type Slot } from './slots.js';
import { openTree, type Subject, type Tree } from './tree.js';
import pLimit from 'p-limit';

/** The one place where checks, experiments, measures, fixers and hooks run. Its uses take turns, and must not nest. */
export class CheckTree {
  readonly root: string;
  readonly env: Env;
  readonly #inTurn = pLimit(1);
  /** The subject that it holds, while nothing has run there since. */
  #untouched: string | undefined;

  private constructor(
    private readonly tree: Tree,
    private readonly cache?: SharedCache,
  ) {
    this.root = tree.root;
    this.env = { ...tree.env, ...cache?.env };
  }

  static async open(session: Session, slot: Slot, needs: Needs): Promise<CheckTree> {
    const tree = await openTree(session, slot, 'check', needs);
    if (!needs.usesNx) return new CheckTree(tree);
    return new CheckTree(tree, await shareNxCache(slot.checkout, needs.workspace, annexOf(tree.root)));
  }

  /** Why the setup commands failed on the tree that it holds. */
  get setupFailure(): Error | undefined {
    return this.tree.supplies.failure;
  }

  /** For what only reads, and so spares the next use its cleaning. */
  read<T>(subject: Subject, use: () => Promise<T>): Promise<T> {
    return this.#inTurn(async () => {
      const key = JSON.stringify(subject);
      if (this.#untouched !== key) {
        this.#untouched = undefined;
        await this.tree.hold(subject);
        this.cache?.link();
        this.#untouched = key;
      }
      return use().finally(this.cache?.link);
    });
  }

  /** Whatever `use` writes is thrown away. */
  run<T>(subject: Subject, use: () => Promise<T>): Promise<T> {
    return this.read(subject, () => {
      this.#untouched = undefined;
      return use();
    });
  }

  /** The same, and returns the tree as `use` has left it. */
  rewrite<T>(subject: Subject, use: () => Promise<T>): Promise<{ result: T; tree: string }> {
    const { repo, supplies } = this.tree;
    return this.run(subject, async () => {
      const result = await use();
      // A check that has deleted its own folder has rewritten nothing.
      if (!existsSync(join(this.root, '.git'))) return { result, tree: subject.tree };
      return { result, tree: await snapshot(repo, await uncoveredAmong(repo, supplies.paths)) };
    });
  }

  /** Installs the packages from nothing. Returns the install that failed, if one did. */
  reinstall(subject: Subject): Promise<CheckResult | undefined> {
    return this.run(subject, () => this.tree.supplies.reinstall());
  }
}

/** A check tree for use outside a lane, and the user's checkout as a subject for it, uncommitted files included. */
export async function lendCheckTree(
  session: Session,
  checkout: Repo,
  needs: Needs,
): Promise<{ tree: CheckTree; subject: Subject; release(): void }> {
  const slot = await takeSlot(session, checkout);
  const subject = { tree: await snapshot(viewOfCheckout(slot)), head: await readHead(checkout) };
  return { tree: await CheckTree.open(session, slot, needs), subject, release: slot.release };
}
