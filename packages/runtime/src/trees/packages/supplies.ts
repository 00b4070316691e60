import { dirname, join, posix } from 'node:path';
import type { CheckResult } from '../../events.js';
import { fields, git } from '../../git/git.js';
import { literal } from '../../git/tree.js';
import { withDeadline } from '../../process/deadline.js';
import type { Env } from '../../process/start.js';
import type { Session } from '../../session/session.js';
import { removeAll } from '../../text/folders.js';
import { has } from '../../verify/manifest.js';
import type { Clone, Kept } from '../clone.js';
import { installAnew } from './clean.js';
import { lockFileFollower, type InstallSetup } from './install.js';
import { foldersAbove, isPackages, localFilesOf } from './local-files.js';
import { mirror } from './mirror.js';
import { sealsOf, type Seals } from './seals.js';

/** What a job needs of its trees. */
export interface Needs {
  /** The workspace's root, from the repository's. */
  workspace: string;
  usesNx: boolean;
  /** Files that the options name, and that git may not track. */
  named: readonly string[];
  /** How long an install or a hook may take. 0 is no limit. */
  installMs: number;
}

/** Compilers check these against the sources themselves, and are slow without them. */
const COMPILER_CACHES = [
  { folder: 'target', beside: 'Cargo.toml' },
  { folder: '.gradle', beside: 'gradlew' },
  { folder: '.angular', beside: 'package.json' },
  { folder: '.nx', beside: 'nx.json' },
];

/** All that one of Ralph's trees has beyond its git tree: packages, and local files such as `.env`. */
export class Supplies {
  /** From the tree's root. */
  paths: readonly string[] = [];
  readonly #setup: InstallSetup;
  readonly #clone: Clone;
  readonly #needs: Needs;
  #local: readonly string[] | undefined;
  #seals: Seals | undefined;
  #follow: (() => Promise<boolean>) | undefined;
  /** Its packages are no longer a copy of the checkout's. */
  #hasInstalled = false;

  constructor(session: Session, clone: Clone, env: Env, needs: Needs) {
    const roots = { from: clone.checkout.root, to: clone.repo.root };
    const signal = (): AbortSignal => withDeadline(session.signal, needs.installMs);
    this.#setup = { roots, env, launcher: session.launcher, signal, stopping: session.signal, say: session.say };
    this.#clone = clone;
    this.#needs = needs;
  }

  async kept(): Promise<Kept> {
    if (!this.#local) this.paths = this.#local = await localFilesOf(this.#clone.checkout, this.#needs);
    const [paths, above] = [new Set(this.paths), new Set(this.paths.flatMap(foldersAbove))];
    const isCache = (path: string): boolean =>
      COMPILER_CACHES.some(
        ({ folder, beside }) =>
          posix.basename(path) === folder && has(this.#setup.roots.to, posix.join(path, '..', beside)),
      );
    return (path) => paths.has(path) || isCache(path) || (above.has(path) && 'some within');
  }

  /** Puts back whatever has been written to, and follows the lock file. Tells whether it ran an install. */
  async provide(): Promise<boolean> {
    const { roots, stopping } = this.#setup;
    const tracked = new Set(await this.#trackedAmong(this.#local ?? []));
    const local = (this.#local ?? []).filter((path) => !tracked.has(path));
    for (const path of local.filter((each) => !isPackages(each))) await mirror(roots, path, stopping);
    if (!this.#seals || !(await this.#repair(this.#seals))) {
      for (const path of local.filter(isPackages))
        if (has(roots.to, dirname(path))) await mirror(roots, path, stopping);
      this.#follow = lockFileFollower(this.#setup, this.#folders());
      this.#hasInstalled = false;
      this.#seal();
    }
    return this.follow();
  }

  /** Installs where the lock file is no longer the one that the packages were installed for. Tells whether it did. */
  async follow(): Promise<boolean> {
    if (this.#setup.stopping.aborted || !(await this.#follow?.())) return false;
    await this.#adoptInstalled();
    return true;
  }

  /** Installs from nothing, as in a teammate's clone. Returns the install that failed, if one did. */
  async reinstall(): Promise<CheckResult | undefined> {
    const folders = this.paths.filter(isPackages);
    this.#seals = undefined;
    const failure = await installAnew(this.#setup, folders);
    if (!failure) await this.#adoptInstalled();
    return failure;
  }

  /** False where only a new install can bring a package back. */
  async #repair(sealed: Seals): Promise<boolean> {
    const { roots, stopping } = this.#setup;
    const found = sealsOf(roots.to, this.paths.filter(isPackages));
    for (const path of found.keys()) if (!sealed.has(path)) removeAll(join(roots.to, path));
    const broken = [...sealed].flatMap(([path, seal]) => (found.get(path) === seal ? [] : path));
    if (broken.length === 0) return true;
    if (this.#hasInstalled) return false;
    for (const path of broken) await mirror(roots, path, stopping);
    this.#seal();
    return true;
  }

  async #adoptInstalled(): Promise<void> {
    const installed = (await this.#clone.untracked()).filter(isPackages);
    this.paths = [...new Set([...this.paths, ...installed])];
    this.#hasInstalled = true;
    this.#seal();
  }

  #seal(): void {
    this.#seals = sealsOf(this.#setup.roots.to, this.paths.filter(isPackages));
  }

  /** Where a lock file may stand. */
  #folders(): string[] {
    const { workspace } = this.#needs;
    return [
      ...new Set(['.', ...foldersAbove(workspace), workspace || '.', ...this.paths.filter(isPackages).map(dirname)]),
    ];
  }

  /** The tree's own version of a file counts, where it has one. */
  async #trackedAmong(paths: readonly string[]): Promise<string[]> {
    const files = paths.filter((path) => !isPackages(path));
    return files.length > 0 ? fields(await git(this.#clone.repo, ['ls-files', '-z', '--', ...literal(files)])) : [];
  }
}
