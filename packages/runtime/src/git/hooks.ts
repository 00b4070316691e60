import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { git, type Repo } from './git.js';

export async function hooksFolder(repo: Repo): Promise<string> {
  // Without the settings that Ralph adds, one of which may turn hooks off.
  const env = { GIT_CONFIG_PARAMETERS: repo.env.GIT_CONFIG_PARAMETERS };
  return resolve(repo.root, await git(repo, ['rev-parse', '--git-path', 'hooks'], { env }));
}

export async function hasHook(repo: Repo, name: string): Promise<boolean> {
  return existsSync(join(await hooksFolder(repo), name));
}
