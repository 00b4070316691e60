import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { git, type Repo } from './git.js';
import { system } from '../system/current.js';

export async function hooksFolder(repo: Repo): Promise<string> {
  // Without the settings that Ralph adds, one of which may turn hooks off.
  const env = { GIT_CONFIG_PARAMETERS: repo.env.GIT_CONFIG_PARAMETERS };
  return resolve(repo.root, await git(repo, ['rev-parse', '--git-path', 'hooks'], { env }));
}

/** Git passes over a hook that is not executable. Windows has no such mark. */
export function isHook(path: string): boolean {
  return existsSync(path) && (!system.posixFiles || (statSync(path).mode & 0o111) !== 0);
}
