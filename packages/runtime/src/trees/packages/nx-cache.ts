import { constants, copyFileSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { answer, type Repo } from '../../git/git.js';
import type { Env } from '../../process/start.js';
import { digest } from '../../record/local/folders.js';
import { entriesOf, lookAt, removeAll } from '../../text/files.js';
import { objectAt } from '../../checks/manifest.js';
import { readNxJson } from '../../checks/nx/workspace.js';
import { system } from '../../system/current.js';

export interface SharedCache {
  /** For every Nx in the check tree. */
  env: Env;
  /** Called before and after each use of the tree, since Nx makes its database late and `nx reset` removes links. */
  link(): void;
}

const PREFERRED_REMOTES = ['origin', 'upstream', 'base'];
const HOST_AND_PATH =
  /^(?:git@([^:]+):|https?:\/\/(?:[^@]+@)?([^/]+)\/|ssh:\/\/[^@]+@([^:/]+)(?::\d+)?\/)(.+?)(?:\.git)?$/;

/**
 * Lets the check tree use the cache of the user's workspace. The cache is a folder and a database. The rest of Nx's
 * data must stay apart: an Nx that finds the project graph being built waits, and then reads the other tree's.
 */
export async function shareNxCache(checkout: Repo, workspace: string, annex: string): Promise<SharedCache> {
  const [ownCache, ownData] = [join(annex, 'nx-cache'), join(annex, 'nx-data')];
  const env = { NX_CACHE_DIRECTORY: ownCache, NX_WORKSPACE_DATA_DIRECTORY: ownData };
  // Nx keeps a file's hash while its date is the same to the second, and this tree can change twice within one.
  const forgetFiles = (): void => {
    for (const { name } of entriesOf(ownData)) if (name.startsWith('nx_files')) removeAll(join(ownData, name));
  };
  // On Windows, SQLite does not follow a link to find a database's log, so two trees would corrupt it.
  if (!system.posixFiles) return { env, link: forgetFiles };

  const { cache, data } = await foldersOfNx(checkout, workspace);
  const databasesIn = (folder: string): string[] =>
    entriesOf(folder).flatMap((entry) => (entry.isFile() && entry.name.endsWith('.db') ? entry.name : []));
  return {
    env,
    link() {
      forgetFiles();
      for (const folder of [cache, data, ownData]) mkdirSync(folder, { recursive: true });
      linkTo(cache, ownCache);
      // Where the user has yet to run a task, the first database is made here. One with a log is not whole.
      for (const name of databasesIn(ownData))
        if (!existsSync(join(data, name)) && !lookAt(join(ownData, `${name}-wal`))?.size)
          copyFileSync(join(ownData, name), join(data, name), constants.COPYFILE_FICLONE);
      for (const name of databasesIn(data)) linkTo(join(data, name), join(ownData, name));
    },
  };
}

/** Where the user's own Nx keeps its results, and their database. */
async function foldersOfNx(checkout: Repo, workspace: string): Promise<{ cache: string; data: string }> {
  const { env } = checkout;
  const root = join(checkout.root, workspace);
  const nxJson = readNxJson(root);
  const inNxJson = nxJson.cacheDirectory ?? objectAt(nxJson, 'tasksRunnerOptions', 'default', 'options').cacheDirectory;
  const cache = env.NX_CACHE_DIRECTORY || (typeof inNxJson === 'string' ? inNxJson : '');
  const data = env.NX_WORKSPACE_DATA_DIRECTORY || env.NX_PROJECT_GRAPH_CACHE_DIRECTORY;
  if (!cache && !data) {
    // From version 23, every start of Nx makes this folder. Its name comes from the remote, which Ralph's clones lack.
    const id = nxJson.nxCloudId ?? nxJson.nxCloudAccessToken ?? digest(`${await nameOf(checkout)}#${workspace}`, 64);
    const shared = join(env.HOME ?? homedir(), '.nx', digest(String(id)));
    if (existsSync(join(shared, 'databases'))) return { cache: join(shared, 'cache'), data: join(shared, 'databases') };
  }
  return { cache: resolve(root, cache || '.nx/cache'), data: resolve(root, data || '.nx/workspace-data') };
}

/** What Nx calls a repository: its remote's host and path, or else its first commit. */
async function nameOf(repo: Repo): Promise<string | undefined> {
  const listed = (await answer(repo, ['config', '--local', '--get-regexp', '^remote\\..*\\.url$'])) ?? '';
  const remotes = [...listed.matchAll(/^remote\.(.+?)\.url (.+)$/gm)].flatMap(([, remote, url = '']) => {
    const parts = HOST_AND_PATH.exec(url)?.slice(1).filter(Boolean);
    return parts ? { remote, name: parts.join('/').toLowerCase().replace(/\/+$/, '') } : [];
  });
  const [chosen] = [
    ...PREFERRED_REMOTES.flatMap((each) => remotes.filter(({ remote }) => remote === each)),
    ...remotes,
  ];
  if (chosen) return chosen.name;
  return (await answer(repo, ['rev-list', '--max-parents=0', '--ignore-missing', 'HEAD']))?.split('\n').sort()[0];
}

function linkTo(target: string, path: string): void {
  removeAll(path);
  symlinkSync(target, path);
}
