import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { diffTrees, type Change } from './change.js';
import { hooksFolder } from './commit.js';
import { git, type Repo } from './git.js';
import { isAncestor, openOperation, putHead, readHead, resolveCommit } from './head.js';
import { editsInSubmodules } from './submodules.js';
import { literal, overlookedPaths, stageAll, stopOverlooking } from './tree.js';

export interface CheckoutSetup {
  repo: Repo;
  /** Where accepted work ends: a commit, or a snapshot where nothing is committed. */
  base: string;
  /** Whether accepted work is committed here, which makes HEAD and the index Ralph's. */
  commits: boolean;
  branch?: string;
  /** The files that this run prints to, which no snapshot may hold. */
  unseen: readonly string[];
}

/** Work that the checks can see, and that no commit would hold. */
export interface Stranded {
  /** Nested repositories with no commit. */
  repositories: string[];
  /** Files with uncommitted edits. */
  inSubmodules: string[];
}

const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

/** The working tree in which an agent works, seen through git. */
export class Checkout {
  readonly repo: Repo;
  readonly commits: boolean;
  readonly branch: string | undefined;
  base: string;
  readonly #unseen: readonly string[];
  #overlookedByUser = new Set<string>();
  #indexStamp = '';
  #unborn: string[] = [];
  #excusedInSubmodules = new Map<string, string>();
  #hooks: { config: string; folder: string } | undefined;

  private constructor({ repo, base, commits, branch, unseen }: CheckoutSetup) {
    this.repo = repo;
    this.base = base;
    this.commits = commits;
    this.branch = branch;
    this.#unseen = unseen;
  }

  static async open(setup: CheckoutSetup): Promise<Checkout> {
    const checkout = new Checkout(setup);
    if (setup.commits) checkout.#overlookedByUser = new Set(await overlookedPaths(setup.repo));
    await checkout.excuseSubmoduleEdits();
    checkout.trustIndex();
    return checkout;
  }

  async snapshot(): Promise<string> {
    if (this.commits && this.#stampIndex() !== this.#indexStamp) await this.#mendIndex();
    this.#unborn = await stageAll(this.repo, this.#unseen);
    const tree = await git(this.repo, ['write-tree']);
    this.trustIndex();
    return tree;
  }

  /** All that differs from the base: new, deleted, staged or committed. */
  async change(): Promise<Change> {
    return diffTrees(this.repo, this.base, await this.snapshot());
  }

  /** What the last snapshot left out. Where nothing is committed, that stays in the tree like all other work. */
  async stranded(): Promise<Stranded | undefined> {
    if (!this.commits) return undefined;
    const edits = [...(await editsInSubmodules(this.repo))];
    const inSubmodules = edits.flatMap(([path, stamp]) => (this.#excusedInSubmodules.get(path) === stamp ? [] : path));
    return { repositories: this.#unborn, inSubmodules };
  }

  /** Notes that what the submodules hold now is no agent's work: it is the user's, or a check wrote it. */
  async excuseSubmoduleEdits(): Promise<void> {
    if (this.commits) this.#excusedInSubmodules = await editsInSubmodules(this.repo);
  }

  /** Makes a commit the base, and HEAD. The files stay as they are. */
  async setBase(commit: string): Promise<void> {
    await putHead(this.repo, { branch: this.branch, commit });
    this.base = commit;
  }

  /**
   * Takes back commits that an agent made on the base, so that they are judged like any other change.
   * Returns what else it did to HEAD, where that cannot be taken for work.
   */
  async foldCommits(): Promise<string | undefined> {
    if (!this.commits) return undefined;
    const operation = openOperation(this.repo);
    if (operation) return `left a ${operation} open`;
    const { branch, commit } = await readHead(this.repo);
    if (branch !== this.branch) return `switched to ${branch?.replace('refs/heads/', 'branch ') ?? 'a detached head'}`;
    if (commit === this.base) return undefined;
    if (commit === undefined || !(await isAncestor(this.repo, this.base, commit))) return 'rewrote history';
    await this.setBase(this.base);
    return undefined;
  }

  /** Where HEAD stands, and the run's branch, on which an agent may have committed before it left. */
  async tips(): Promise<string[]> {
    const { branch, commit } = await readHead(this.repo);
    const left = this.branch !== undefined && this.branch !== branch && (await resolveCommit(this.repo, this.branch));
    return [commit, left].flatMap((tip) => tip || []);
  }

  /** Notes that the index is as Ralph left it, which spares the next snapshot a search of it. */
  trustIndex(): void {
    this.#indexStamp = this.#stampIndex();
  }

  /** Whether a commit runs any of the user's code. Git is asked again only after its configuration was written. */
  async hasCommitHooks(): Promise<boolean> {
    const { repo } = this;
    const config = stampOf(join(repo.commonDir, 'config'));
    if (this.#hooks?.config !== config) this.#hooks = { config, folder: await hooksFolder(repo) };
    const { folder } = this.#hooks;
    return COMMIT_HOOKS.some((name) => existsSync(join(folder, name)));
  }

  #stampIndex(): string {
    return stampOf(join(this.repo.gitDir, 'index'));
  }

  /** Someone else wrote the index, and may have hidden a change in it or staged this run's output. */
  async #mendIndex(): Promise<void> {
    const hidden = (await overlookedPaths(this.repo)).filter((path) => !this.#overlookedByUser.has(path));
    await stopOverlooking(this.repo, hidden);
    if (this.#unseen.length > 0) await git(this.repo, ['reset', '-q', this.base, '--', ...literal(this.#unseen)]);
  }
}

function stampOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}
