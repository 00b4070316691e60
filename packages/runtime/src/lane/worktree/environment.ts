import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join, relative } from 'node:path';
import type { Env } from '../../process/start.js';
import { isInside } from '../../text/files.js';
import type { Roots } from './mirror.js';

/** Lists of folders, which `npx` and pnpm's shims point at the checkout's packages. */
const FOLDERS = /^(PATH|NODE_PATH|INIT_CWD|PROJECT_CWD|npm_config_local_prefix|npm_package_json)$/i;
/** To Nx, two lanes that run the same task under one outer run would look like a task that calls itself. */
const OUTER_NX = /^NX_(INVOCATION_.*|WORKSPACE_ROOT_PATH)$/;

/** An environment in which nothing that is started in a worktree finds its way back to the user's checkout. */
export function environmentIn({ from, to }: Roots, env: Env): Env {
  const moved = (path: string): string => {
    if (!isAbsolute(path) || !isInside(from, path)) return path;
    const there = join(to, relative(from, path));
    return path.includes('node_modules') || existsSync(there) ? there : path;
  };
  const entries = Object.entries(env)
    .filter(([name]) => !OUTER_NX.test(name))
    .map(([name, value]) => [name, FOLDERS.test(name) ? value?.split(delimiter).map(moved).join(delimiter) : value]);
  return {
    ...(Object.fromEntries(entries) as Env),
    // A daemon would outlive the worktree.
    NX_DAEMON: 'false',
  };
}

/** pnpm would hard-link new packages to its store, and so to the checkout's. Version 11 renamed the variable. */
export const PNPM_COPIES: Env = {
  npm_config_package_import_method: 'clone-or-copy',
  pnpm_config_package_import_method: 'clone-or-copy',
};
