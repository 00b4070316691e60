import { delimiter, isAbsolute, join, relative } from 'node:path';
import { confinedTo } from '../git/settings.js';
import type { Env } from '../process/start.js';
import { isInside } from '../text/files.js';
import { has } from '../verify/manifest.js';
import { nxEnvironments } from '../verify/nx/environment.js';
import type { Job } from '../workspace/job.js';
import type { Roots } from './packages/mirror.js';

/** Lists of folders, which `npx` and pnpm's shims point at the checkout's packages. */
const FOLDERS = /^(PATH|NODE_PATH|INIT_CWD|PROJECT_CWD|npm_config_local_prefix|npm_package_json)$/i;
/** To Nx, two lanes that run the same task under one outer run would look like a task that calls itself. */
const OUTER_NX = /^NX_(INVOCATION_.*|WORKSPACE_ROOT_PATH)$/;

/** An environment in which nothing that is started in one of Ralph's trees finds its way back to the user's checkout. */
export function environmentIn({ from, to }: Roots, env: Env): Env {
  const moved = (path: string): string =>
    isAbsolute(path) && isInside(from, path) ? join(to, relative(from, path)) : path;
  const entries = Object.entries(env)
    .filter(([name]) => !OUTER_NX.test(name))
    .map(([name, value]) => [name, FOLDERS.test(name) ? value?.split(delimiter).map(moved).join(delimiter) : value]);
  return {
    ...(Object.fromEntries(entries) as Env),
    ...confinedTo(to),
    // A daemon would outlive the run.
    NX_DAEMON: 'false',
    // pnpm would hard-link new packages to its store, and so to the checkout's. Version 11 renamed the variable.
    ...(has(from, 'pnpm-lock.yaml') && {
      npm_config_package_import_method: 'clone-or-copy',
      pnpm_config_package_import_method: 'clone-or-copy',
    }),
  };
}

/** An agent's Nx has a cache of its own, so that the one which Ralph believes learns only from the check tree. */
export function agentEnvironment({ graph }: Job, workspace: string, env: Env): Env {
  if (!graph && !has(workspace, 'nx.json')) return env;
  // Every Nx workspace has git ignore this folder.
  const own = join(workspace, '.nx', 'workspace-data', 'agent');
  return {
    ...(graph ? nxEnvironments({ root: workspace, env }, graph).agents : env),
    NX_CACHE_DIRECTORY: join(own, 'cache'),
    NX_WORKSPACE_DATA_DIRECTORY: join(own, 'data'),
    NX_DAEMON: 'false',
    NX_SKIP_REMOTE_CACHE: 'true',
    NX_NO_CLOUD: 'true',
    NX_SELF_HOSTED_REMOTE_CACHE_SERVER: undefined,
    NX_SELF_HOSTED_REMOTE_CACHE_ACCESS_TOKEN: undefined,
    NX_CLOUD_ACCESS_TOKEN: undefined,
  };
}
