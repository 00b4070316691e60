import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { answer, git, type Repo } from '../../git/git.js';
import { NO_HOOKS } from '../../git/repo.js';
import { literal } from '../../git/tree.js';
import type { Env } from '../../process/start.js';

/** Writes trees and commits beside the user's index, and moves no ref. Until one is moved, a kill costs nothing. */
export class Scribe {
  readonly #repo: Repo;
  readonly #scratch: string;
  #signs: boolean | undefined;

  constructor(repo: Repo, scratch: string) {
    mkdirSync(scratch, { recursive: true });
    const index = join(scratch, 'finish.index');
    for (const leftover of [index, `${index}.lock`]) rmSync(leftover, { force: true });
    this.#repo = { ...repo, env: { ...repo.env, GIT_INDEX_FILE: index } };
    this.#scratch = scratch;
  }

  /** A commit's tree, with some files as `base` has them. */
  async treeWithout(commit: string, paths: readonly string[], base: string): Promise<string> {
    await git(this.#repo, ['read-tree', commit]);
    if (paths.length > 0) await git(this.#repo, [...NO_HOOKS, 'reset', '-q', base, '--', ...literal(paths)]);
    return git(this.#repo, ['write-tree']);
  }

  /** A commit's tree, with these contents. `undefined` deletes a file. */
  async treeWith(commit: string, contents: ReadonlyMap<string, Buffer | undefined>): Promise<string> {
    const file = join(this.#scratch, 'finish.blob');
    await git(this.#repo, ['read-tree', commit]);
    const gone = [...contents].flatMap(([path, content]) => (content ? [] : path));
    await git(this.#repo, ['update-index', '--force-remove', '--', ...gone]);
    for (const [path, content] of contents) {
      if (!content) continue;
      writeFileSync(file, content);
      const blob = await git(this.#repo, ['hash-object', '-w', `--path=${path}`, '--', file]);
      await git(this.#repo, ['update-index', '--add', '--cacheinfo', '100644', blob, path]);
    }
    return git(this.#repo, ['write-tree']);
  }

  /** Signed, where the user signs. `author` holds git's variables for one. */
  async commit(tree: string, parent: string, message: string, author?: Env): Promise<string> {
    this.#signs ??= (await answer(this.#repo, ['config', '--bool', 'commit.gpgSign'])) === 'true';
    const args = ['commit-tree', ...(this.#signs ? ['-S'] : []), '-p', parent, tree];
    return git(this.#repo, args, { input: message, env: author });
  }
}
