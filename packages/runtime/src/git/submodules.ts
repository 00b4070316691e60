import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { isInside, readText } from '../text/files.js';
import type { Repo } from './git.js';
import { vetRepository } from './nested.js';
import { uncommittedPaths } from './tree.js';

/** The folders that the text of a .gitmodules names. */
export function declaredSubmodules(text: string): string[] {
  return [...text.matchAll(/^\s*path *= *"?(.+?)"?\s*$/gm)].flatMap(([, path]) => path ?? []);
}

/**
 * The uncommitted files inside submodules, at any depth, each with a stamp that a write changes.
 * It starts one git process for each submodule that is checked out.
 */
export async function editsInSubmodules(repo: Repo): Promise<Map<string, string>> {
  const edits = new Map<string, string>();
  for (const folder of declaredSubmodules(readText(join(repo.root, '.gitmodules')))) {
    const inner = { ...repo, root: join(repo.root, folder) };
    if (isInside(inner.root, repo.root) || !existsSync(join(inner.root, '.git'))) continue;
    await vetRepository(inner);
    for (const path of await uncommittedPaths(inner)) edits.set(`${folder}/${path}`, stampOf(join(inner.root, path)));
    for (const [path, stamp] of await editsInSubmodules(inner)) edits.set(`${folder}/${path}`, stamp);
  }
  return edits;
}

function stampOf(path: string): string {
  if (!existsSync(path)) return 'gone';
  const { size, mtimeMs } = lstatSync(path);
  return `${size} ${mtimeMs}`;
}
