import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { hooksFolder } from './hooks.js';
import { git, type Repo } from './git.js';
import { openOperation, putHead, readHead, resolveCommit } from './head.js';
import { overlookedFlags, restoreFlags, type Overlooked } from './overlooked.js';
import { editsInSubmodules } from './submodules.js';
import { literal, stageAll } from './tree.js';

/** Work that the checks can see, and that no commit would hold. */
export interface Stranded {
  /** Nested repositories with no commit. */
  repositories: string[];
  /** Files with uncommitted edits. */
  inSubmodules: string[];
}

const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

/** HEAD and the index of a working tree in which Ralph commits, and which an agent may have meddled with. */
export class Checkout {
  readonly repo: Repo;
  readonly branch: string | undefined;
  readonly overlookedByUser: Overlooked;
  #indexStamp = '';
  #unborn: string[] = [];
  #excusedInSubmodules = new Map<string, string>();
  #hooks: { config: string; folder: string } | undefined;

  private constructor(repo: Repo, branch: string | undefined, overlookedByUser: Overlooked) {
    this.repo = repo;
    this.branch = branch;
    this.overlookedByUser = overlookedByUser;
  }

  /** `overlooked` is for an index that a killed run has left, whose flags may be an agent's. */
  static async open(repo: Repo, branch?: string, overlooked?: Overlooked): Promise<Checkout> {
    const checkout = new Checkout(repo, branch, overlooked ?? (await overlookedFlags(repo)));
    await checkout.excuseSubmoduleEdits();
    if (!overlooked) checkout.trustIndex();
    return checkout;
  }

  /** The working tree as a tree object. The `unseen` files stay in it as they are in `base`. */
  async snapshot(base: string, unseen: readonly string[]): Promise<string> {
    if (this.#stampIndex() !== this.#indexStamp) await this.#repairIndex(base, unseen);
    this.#unborn = await stageAll(this.repo, unseen);
    const tree = await git(this.repo, ['write-tree']);
    this.trustIndex();
    return tree;
  }

  /** What the last snapshot left out. */
  async stranded(): Promise<Stranded> {
    const edits = [...(await editsInSubmodules(this.repo))];
    const inSubmodules = edits.flatMap(([path, stamp]) => (this.#excusedInSubmodules.get(path) === stamp ? [] : path));
    return { repositories: this.#unborn, inSubmodules };
  }

  /** Notes that what the submodules hold now is no agent's work: it is the user's, or a check wrote it. */
  async excuseSubmoduleEdits(): Promise<void> {
    this.#excusedInSubmodules = await editsInSubmodules(this.repo);
  }

  /** Points HEAD and the run's branch at a commit, if it is still at `from`. The files stay as they are. */
  moveHead(commit: string, from: string | undefined): Promise<void> {
    return putHead(this.repo, { branch: this.branch, commit }, from);
  }

  /** Where the run's branch stands, and what else was done to HEAD that cannot be taken for work. */
  async position(): Promise<{ tip?: string; misdeed?: string }> {
    const { repo } = this;
    const operation = openOperation(repo);
    const { branch, commit } = await readHead(repo);
    const tip = branch === this.branch ? commit : this.branch && (await resolveCommit(repo, this.branch));
    if (operation) return { tip, misdeed: `left a ${operation} open` };
    if (branch === this.branch) return { tip, misdeed: tip === undefined ? 'rewrote history' : undefined };
    return { tip, misdeed: `switched to ${branch?.replace('refs/heads/', 'branch ') ?? 'a detached head'}` };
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

  /** Someone else wrote the index, and may have hidden a change in it, or staged the user's edit or this run's output. */
  async #repairIndex(base: string, unseen: readonly string[]): Promise<void> {
    await restoreFlags(this.repo, base, this.overlookedByUser);
    if (unseen.length > 0) await git(this.repo, ['reset', '-q', base, '--', ...literal(unseen)]);
  }
}

function stampOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}
