import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { isInside, readText } from '../text/files.js';
import { fields, git, type Repo } from './git.js';
import { innerOf, vetRepository } from './nested.js';
import { uncommittedPaths } from './tree.js';

/** Work that no commit would hold. */
export interface Stranded {
  /** Nested repositories with no commit. */
  repositories: readonly string[];
  /** Files with uncommitted edits. */
  inSubmodules: string[];
}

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
    const inner = innerOf(repo, folder);
    if (isInside(inner.root, repo.root) || !existsSync(join(inner.root, '.git'))) continue;
    await vetRepository(inner);
    for (const path of await uncommittedPaths(inner)) edits.set(`${folder}/${path}`, stampOf(join(inner.root, path)));
    for (const [path, stamp] of await editsInSubmodules(inner)) edits.set(`${folder}/${path}`, stamp);
  }
  return edits;
}

export async function gitlinksOf(repo: Repo): Promise<{ path: string; commit: string }[]> {
  return fields(await git(repo, ['ls-files', '-z', '--stage'])).flatMap((entry) => {
    const [, commit, path] = /^160000 (\w+) \d\t(.+)$/s.exec(entry) ?? [];
    return commit && path ? { path, commit } : [];
  });
}

function stampOf(path: string): string {
  if (!existsSync(path)) return 'gone';
  const { size, mtimeMs } = lstatSync(path);
  return `${size} ${mtimeMs}`;
}
