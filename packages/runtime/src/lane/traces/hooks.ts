import { join } from 'node:path';
import { hooksFolder } from '../../git/hooks.js';
import { answer, git, type Repo } from '../../git/git.js';
import { ignoredAmong } from '../../git/tree.js';
import { stampConfig } from '../../guard/ignores.js';
import { isInside, relativePath } from '../../text/files.js';
import { entriesOf } from '../../text/folders.js';
import type { SavedFile } from './saved-files.js';

/** Where git looks for hooks, and why. */
export interface HookSettings {
  stamp: string;
  folder: string;
  /** `core.hooksPath` by scope. */
  paths: Record<string, string>;
}

const SCOPES = ['global', 'local', 'worktree'];

/** Git is asked again only after its configuration was written. */
export async function readHookSettings(repo: Repo, known?: HookSettings): Promise<HookSettings> {
  const stamp = stampConfig(repo);
  if (known?.stamp === stamp) return known;
  const listed = await answer(repo, ['config', '-z', '--show-scope', '--get-all', 'core.hooksPath']);
  const entries = [...(listed ?? '').matchAll(/([^\0]+)\0([^\0]*)\0/g)].map(([, scope = '', path = '']) => [
    scope,
    path,
  ]);
  return { stamp, folder: await hooksFolder(repo), paths: Object.fromEntries(entries) as HookSettings['paths'] };
}

export function hooksIn({ folder }: HookSettings): string[] {
  return entriesOf(folder).flatMap(({ name }) => (/^\.|\.sample$/.test(name) ? [] : join(folder, name)));
}

/** Tells whether it had to change anything. */
export async function restoreHooksPath(repo: Repo, now: HookSettings, wanted: HookSettings['paths']): Promise<boolean> {
  const changed = SCOPES.filter((scope) => now.paths[scope] !== wanted[scope]);
  for (const scope of changed) {
    const path = wanted[scope];
    const edit = path === undefined ? ['--unset-all', 'core.hooksPath'] : ['--replace-all', 'core.hooksPath', path];
    await git(repo, ['config', `--${scope}`, ...edit]);
  }
  return changed.length > 0;
}

/** Those that git does not see. An edit to a hook that it tracks is part of the change, and the guard's to judge. */
export async function unseenHooks(repo: Repo, hooks: readonly SavedFile[]): Promise<SavedFile[]> {
  const isInTree = ({ path }: SavedFile): boolean => isInside(repo.root, path) && !isInside(repo.commonDir, path);
  const nameOf = ({ path }: SavedFile): string => relativePath(repo.root, path);
  const ignored = await ignoredAmong(repo, hooks.filter(isInTree).map(nameOf));
  return hooks.filter((file) => !isInTree(file) || ignored.has(nameOf(file)));
}
