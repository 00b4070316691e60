import { existsSync, lstatSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Launcher } from '../../process/launcher.js';
import type { Env } from '../../process/start.js';
import { entriesOf } from '../../text/folders.js';
import { nestedEnv } from '../../verify/nx/environment.js';
import { objectAt, readManifest } from '../../verify/manifest.js';
import { findNx, streamNx } from '../../verify/nx/program.js';

export interface SharedCache {
  /** For every Nx in the worktree. */
  env: Env;
  /** Makes the links again, which `nx reset` in the worktree removes. */
  link(): void;
}

/**
 * Lets a worktree use the cache of the user's workspace. The cache is a folder and a database. The rest of Nx's
 * data must stay apart: an Nx that finds the project graph being built waits, and then reads the other tree's.
 */
export async function shareNxCache(
  workspace: string,
  annex: string,
  { env, launcher, signal }: { env: Env; launcher: Launcher; signal: AbortSignal },
): Promise<SharedCache | undefined> {
  const nx = findNx(workspace);
  const nxJson = readManifest(workspace, 'nx.json');
  const inNxJson = nxJson.cacheDirectory ?? objectAt(nxJson, 'tasksRunnerOptions', 'default', 'options').cacheDirectory;
  const namedCache = env.NX_CACHE_DIRECTORY || (typeof inNxJson === 'string' ? inNxJson : undefined);
  const namedData = env.NX_WORKSPACE_DATA_DIRECTORY || env.NX_PROJECT_GRAPH_CACHE_DIRECTORY;
  if (!nx || (!namedCache && !namedData && nx.major >= 23 && sharesUnderHome(env))) return undefined;

  const own = { NX_CACHE_DIRECTORY: join(annex, 'nx-cache'), NX_WORKSPACE_DATA_DIRECTORY: join(annex, 'nx-data') };
  // There SQLite does not follow a link to find a database's log, so two trees would corrupt it.
  if (process.platform === 'win32') return namedCache || namedData ? { env: own, link() {} } : undefined;

  const cache = resolve(workspace, namedCache ?? '.nx/cache');
  const data = resolve(workspace, namedData || '.nx/workspace-data');
  const databases = (): string[] => entriesOf(data).flatMap(({ name }) => (name.endsWith('.db') ? name : []));
  // Nx makes its database at its first run, even of no task.
  if (databases().length === 0) {
    const call = { cwd: workspace, env: nestedEnv(workspace, env), signal };
    await streamNx(launcher, ['run-many', '--targets=ralph-no-task'], call);
  }
  return {
    env: own,
    link() {
      for (const folder of [cache, own.NX_WORKSPACE_DATA_DIRECTORY]) mkdirSync(folder, { recursive: true });
      linkTo(cache, own.NX_CACHE_DIRECTORY);
      for (const name of databases()) linkTo(join(data, name), join(own.NX_WORKSPACE_DATA_DIRECTORY, name));
    },
  };
}

/** Where nothing is configured and it may write there, Nx keeps one cache for all checkouts of a repository. */
function sharesUnderHome(env: Env): boolean {
  const folder = join(env.HOME ?? homedir(), '.nx');
  return entriesOf(folder).some(({ name }) => existsSync(join(folder, name, 'databases')));
}

function linkTo(target: string, path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  rmSync(path, { recursive: true, force: true });
  symlinkSync(target, path);
}
