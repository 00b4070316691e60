import { delimiter, isAbsolute } from 'node:path';
import { isInside } from '../text/files.js';
import type { Env } from './start.js';

/** Present while a sandbox is in use. It lists the folders that can be written from inside. */
export const GUARD_VARIABLE = 'AGENT_RALPH_UNTRUSTED';

/** An environment in which what Ralph starts outside the sandbox runs no program from these folders. */
export function guarded(env: Env, folders: readonly string[]): Env {
  return { ...env, [GUARD_VARIABLE]: folders.join(delimiter) };
}

export function isGuarded(env: Env): boolean {
  return env[GUARD_VARIABLE] !== undefined;
}

/** PATH without what an agent could have written. `npx` and Nx put the tree's node_modules first on it. */
export function safePath(env: Env, ...others: string[]): string {
  const untrusted = [...(env[GUARD_VARIABLE]?.split(delimiter) ?? []), ...others].filter(Boolean);
  return (env.PATH ?? '')
    .split(delimiter)
    .filter((entry) => isAbsolute(entry) && !untrusted.some((folder) => isInside(folder, entry)))
    .join(delimiter);
}
