import { dirname, join, posix } from 'node:path';
import type { Repo } from '../../git/git.js';
import { confinedTo } from '../../git/settings.js';
import { restoreTree } from '../../git/tree.js';
import { annexOf } from '../../git/worktree.js';
import { withDeadline } from '../../process/deadline.js';
import type { Launcher } from '../../process/launcher.js';
import type { Env } from '../../process/start.js';
import { foldersUp, relativePath } from '../../text/files.js';
import { listSome } from '../../text/words.js';
import { has } from '../../verify/manifest.js';
import { environmentIn, PNPM_COPIES } from './environment.js';
import { isPackages, neededFiles, removeUnignored } from './ignored.js';
import { lockFileFollower } from './install.js';
import { mirror } from './mirror.js';
import { checkOutSubmodules, type Submodule } from './nested.js';
import { shareNxCache } from './nx-cache.js';
import { takeSpare } from './spares.js';

export interface WorktreeSetup {
  checkout: Repo;
  worktree: Repo;
  /** The workspace root in the user's checkout. */
  workspace: string;
  usesNx: boolean;
  env: Env;
  launcher: Launcher;
  signal: AbortSignal;
  /** How long an install may take. 0 is no limit. */
  installMs: number;
  say(level: 'info' | 'warn', message: string): void;
}

export interface PreparedWorktree {
  /** For all that is started in the worktree. */
  env: Env;
  /** Follows the tree to a new commit, while it holds that commit alone. */
  afterMove(): Promise<void>;
  /** Follows the lock file of a change that the guard has passed. */
  beforeChecks(): Promise<void>;
}

/** Gives a new worktree what git does not: submodules, packages, the ignored files that checks need, and Nx's cache. */
export async function prepareWorktree(setup: WorktreeSetup): Promise<PreparedWorktree> {
  const { checkout, worktree, workspace, launcher, signal, installMs, say } = setup;
  const roots = { from: checkout.root, to: worktree.root };
  const submodules = async (): Promise<Submodule[]> => {
    const all = await checkOutSubmodules(checkout, worktree);
    const empty = all.filter(({ copy }) => !copy).map(({ path }) => path);
    if (empty.length > 0) say('warn', `The worktree lacks ${listSome(empty)}. Run "git submodule update" to fetch it.`);
    return all;
  };

  const packages = await copyIgnored(setup, await submodules());
  const cache = setup.usesNx ? await shareNxCache(workspace, annexOf(worktree.root), setup) : undefined;
  cache?.link();

  const above = foldersUp(workspace, checkout.root);
  const usesPnpm = above.some((folder) => has(folder, 'pnpm-lock.yaml'));
  const env = {
    ...environmentIn(roots, setup.env),
    ...confinedTo(worktree.root),
    ...cache?.env,
    ...(usesPnpm && PNPM_COPIES),
  };
  const install = lockFileFollower({
    roots,
    folders: [...new Set([...above.map((each) => relativePath(checkout.root, each) || '.'), ...packages.map(dirname)])],
    env,
    launcher,
    say,
    signal: () => withDeadline(signal, installMs),
  });
  const installOnBase = async (): Promise<void> => {
    // What an install script writes to tracked files is nobody's work.
    if (!signal.aborted && (await install())) await restoreTree(worktree, 'HEAD');
  };
  await installOnBase();

  return {
    env,
    async afterMove() {
      await submodules();
      await installOnBase();
    },
    async beforeChecks() {
      cache?.link();
      await install();
    },
  };
}

/** Returns the node_modules among them. */
async function copyIgnored(setup: WorktreeSetup, submodules: readonly Submodule[]): Promise<string[]> {
  const { checkout, worktree, workspace, signal, say } = setup;
  const packages: string[] = [];
  for (const { path: prefix, original, copy } of [{ path: '', original: checkout, copy: worktree }, ...submodules]) {
    if (!copy) continue;
    const paths = await neededFiles(original, copy, prefix === '' ? relativePath(checkout.root, workspace) : '');
    if (prefix === '') await takeSpare(worktree.root, paths.filter(isPackages));
    for (const path of paths) await mirror({ from: checkout.root, to: worktree.root }, join(prefix, path), signal);

    const exposed = await removeUnignored(copy, paths);
    if (exposed.length > 0) {
      say('warn', `The worktree goes without ${listSome(exposed)}, which the committed .gitignore does not name.`);
    }
    packages.push(...paths.filter(isPackages).map((path) => posix.join(prefix, path)));
  }
  return packages;
}
