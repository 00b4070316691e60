import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { findRepo } from '../git/repo.js';
import { foldersUp } from '../text/files.js';
import type { AgentRequest } from './agent.js';

/**
 * Where Nx keeps its cache and database beyond the workspace. In a sandbox that denies
 * these folders Nx either fails, or caches the agent's runs where verification never looks.
 */
export function nxFolders({ cwd, env }: Pick<AgentRequest, 'cwd' | 'env'>): string[] {
  if (!existsSync(join(cwd, 'nx.json'))) return [];
  // `cacheDirectory` in nx.json is left out: an agent could widen its own sandbox by editing it.
  const own = [env.NX_CACHE_DIRECTORY || '.nx/cache', env.NX_WORKSPACE_DATA_DIRECTORY || '.nx/workspace-data'];

  // From a worktree, Nx 22 uses the main checkout's folders. Later versions share one in the user's home.
  const repo = findRepo(cwd, env);
  const roots = repo && repo.gitDir !== repo.commonDir ? [cwd, dirname(repo.commonDir)] : [cwd];
  const folders = new Set([
    join(env.HOME ?? homedir(), '.nx'),
    ...roots.flatMap((root) => own.map((folder) => resolve(root, folder))),
  ]);
  return [...folders].filter((folder) => !foldersUp(folder).includes(cwd) && existsSync(folder));
}
