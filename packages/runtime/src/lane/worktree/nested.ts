import { cpSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../../errors.js';
import { answer, fields, git, gitError, tryGit, type Repo } from '../../git/git.js';
import { resolveCommit } from '../../git/head.js';
import { findRepo, NO_HOOKS } from '../../git/repo.js';
import { uncommittedPaths } from '../../git/tree.js';

/** A submodule in the user's checkout, and its copy in a worktree. */
export interface Submodule {
  /** From the outermost root. */
  path: string;
  original: Repo;
  /** Absent where the user has not fetched the commit that the worktree names. The folder is then empty. */
  copy?: Repo;
}

/** Gives a worktree the submodules that the user has, at the commits that it names. It uses no network. */
export async function checkOutSubmodules(checkout: Repo, worktree: Repo): Promise<Submodule[]> {
  if (!existsSync(join(worktree.root, '.gitmodules'))) return [];
  const found: Submodule[] = [];
  for (const { path, commit } of await gitlinksOf(worktree)) {
    const original = repositoryAt(checkout, path);
    if (!original) continue;
    const folder = join(worktree.root, path);
    if (!repositoryAt(worktree, path)) {
      await git(worktree, [...NO_HOOKS, 'clone', '-q', '--shared', '--no-checkout', '--', original.root, folder]);
    }
    const copy = repositoryAt(worktree, path);
    const args = [...NO_HOOKS, 'checkout', '-q', '--detach', commit];
    const moved = copy && (await resolveCommit(copy, commit)) ? await tryGit(copy, args) : undefined;
    if (copy && moved?.ok) {
      const inner = await checkOutSubmodules(original, copy);
      found.push({ path, original, copy }, ...inner.map((each) => ({ ...each, path: `${path}/${each.path}` })));
      continue;
    }
    // Left at another commit, it would be taken for the agent's change.
    if (copy && existsSync(join(copy.gitDir, 'index')) && (await holdsWork(copy, original))) {
      throw new RalphError(
        `The branch has moved the submodule ${path}, in which the agent has worked.`,
        'Make that change in the submodule yourself, then run again.',
      );
    }
    if (moved) throw gitError(args, moved.stderr);
    rmSync(folder, { recursive: true });
    mkdirSync(folder);
    found.push({ path, original });
  }
  return found;
}

/** No attempt ref can hold the files of a repository inside another. Copies those with work in them to `shelter`. */
export async function rescueNested(checkout: Repo, worktree: Repo, shelter: string): Promise<string[]> {
  const untracked = fields(await git(worktree, ['ls-files', '-z', '--others', '--exclude-standard']));
  const paths = [...(await gitlinksOf(worktree)).map(({ path }) => path), ...untracked];
  const rescued: string[] = [];
  for (const path of paths) {
    const nested = repositoryAt(worktree, path);
    if (!nested || !(await holdsWork(nested, repositoryAt(checkout, path)))) continue;
    cpSync(nested.root, join(shelter, path), { recursive: true, verbatimSymlinks: true });
    rescued.push(path);
  }
  return rescued;
}

async function holdsWork(nested: Repo, original: Repo | undefined): Promise<boolean> {
  if (!original || (await uncommittedPaths(nested)).length > 0) return true;
  // The reflog also knows the commits that a later checkout left behind.
  const commits = await answer(nested, ['rev-list', '--no-walk', '--reflog', '--all']);
  const known = await git(original, ['cat-file', '--batch-check'], { input: `${commits ?? ''}\n` });
  return /^[\da-f]+ missing$/m.test(known);
}

async function gitlinksOf(repo: Repo): Promise<{ path: string; commit: string }[]> {
  return fields(await git(repo, ['ls-files', '-z', '--stage'])).flatMap((entry) => {
    const [, commit, path] = /^160000 (\w+) \d\t(.+)$/s.exec(entry) ?? [];
    return commit && path ? { path, commit } : [];
  });
}

function repositoryAt({ root, env }: Repo, path: string): Repo | undefined {
  return existsSync(join(root, path, '.git')) ? findRepo(join(root, path), env) : undefined;
}
