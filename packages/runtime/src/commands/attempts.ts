import { unseenInTheWay } from '../deliver/remote/destination.js';
import { RalphError, UsageError } from '../errors.js';
import { ATTEMPTS, LOCAL_ONLY, plainCommit } from '../git/attempts.js';
import { diffTrees, pathsOf, uncommittedPaths } from '../git/change.js';
import { git, gitError, tryGit, type Repo } from '../git/git.js';
import { refuseOpenOperation } from '../git/head.js';
import { isOfPlan, refCommits } from '../git/history.js';
import { withIdentity } from '../git/repo.js';
import { unmergedPaths, WRITING_EVERYWHERE } from '../git/tree.js';
import { treeWith } from '../git/view.js';
import { listSome } from '../text/words.js';
import { findLoops, findWorkspace, refuseMissingPlan, type Selection, type Workspace } from '../workspace/workspace.js';
import { ownPathsOf } from '../workspace/own-files.js';
import { redactorFor } from '../workspace/secrets.js';
import { refuseWhileHeld } from '../record/local/lock.js';
import type { ParkedAttempt } from '../record/model.js';

export type Shown = { attempt: ParkedAttempt; patch: string };

export interface Restored {
  attempt: ParkedAttempt;
  files: string[];
  /** Left with conflict markers. */
  conflicts: string[];
  /** The attempt also changed the plan, which is never restored: it may hold ticks that nothing verified. */
  changedPlan: boolean;
}

/** Attempts outlast their plan, so a missing plan is a fault only where it has none. */
export async function listAttempts(selection?: Selection): Promise<ParkedAttempt[]> {
  const workspace = findWorkspace(selection);
  const attempts = await attemptsOf(workspace);
  if (workspace.named && attempts.length === 0) refuseMissingPlan(workspace, findLoops(workspace));
  return attempts;
}

/** Newest first. */
export async function attemptsOf(workspace: Workspace): Promise<ParkedAttempt[]> {
  const { repo, named } = workspace;
  const loops = findLoops(workspace);
  if (!repo) return [];
  return (await refCommits(repo, ATTEMPTS))
    .flatMap((commit) => {
      const { ref, sha, subject, iteration = 0 } = commit;
      const loop =
        loops.find(({ folder }) => ref.startsWith(`${ATTEMPTS}${folder.id}/`)) ??
        loops.find(({ plan }) => isOfPlan(commit, plan));
      if (named && !loop) return [];
      return {
        id: sha.slice(0, 7),
        ref,
        plan: loop?.plan ?? commit.plan?.shown ?? '',
        iteration,
        what: subject.replace(`Ralph iter ${iteration}: `, ''),
        parkedAt: commit.committedAt,
        secret: ref.endsWith(LOCAL_ONLY),
      };
    })
    .sort((a, b) => b.parkedAt.localeCompare(a.parkedAt) || b.iteration - a.iteration);
}

/** What an attempt changed, as a patch, without Ralph's own bookkeeping. */
export async function showAttempt(name?: string, selection: Selection = {}): Promise<Shown> {
  const [workspace, repo, attempt] = await choose(name, selection);
  const hidden = ownPaths(attempt).flatMap((path) => (path === attempt.plan ? [] : `:(exclude,literal)${path}`));
  const args = ['-c', 'core.quotePath=false', 'diff-tree', '-r', '-M', '--stat', '-p', `${attempt.ref}^`, attempt.ref];
  return { attempt, patch: redactorFor(workspace, selection.env).text(await git(repo, [...args, '--', ...hidden])) };
}

/** Applies an attempt to the working tree. It refuses, having touched nothing, where that could cost uncommitted work. */
export async function restoreAttempt(name?: string, selection: Selection = {}): Promise<Restored> {
  const [workspace, repo, attempt] = await choose(name, selection);
  refuseWhileHeld(workspace);
  refuseOpenOperation(repo);
  if ((await unmergedPaths(repo)).length > 0) throw new RalphError('A conflict is open.', 'Resolve it first.');
  const base = await git(repo, ['rev-parse', `${attempt.ref}^`]);
  const changed = pathsOf((await diffTrees(repo, base, attempt.ref)).files);
  const own = ownPaths(attempt);
  const omitted = changed.filter((path) => own.some((each) => overlap(path, each)));
  const files = changed.filter((path) => !omitted.includes(path));
  const work = await treeWith(repo, `${attempt.ref}^{tree}`, { from: base, paths: omitted });

  const dirty = (await uncommittedPaths(repo)).filter((path) => files.some((each) => overlap(path, each)));
  const endangered = [...dirty, ...(await unseenInTheWay(repo, base, work))];
  if (endangered.length > 0) {
    throw new RalphError(
      `Restoring ${attempt.id} would overwrite uncommitted work in ${listSome(endangered)}.`,
      'Commit, stash or move that first. Nothing was changed.',
    );
  }
  const named = await withIdentity(repo);
  const commit = await plainCommit(named, work, attempt.what, base);
  const args = [...WRITING_EVERYWHERE, 'cherry-pick', '--no-commit', commit];
  const { ok, stderr } = await tryGit(named, args);
  const conflicts = await unmergedPaths(repo);
  if (!ok && conflicts.length === 0) throw gitError(args, stderr);
  return { attempt, files, conflicts, changedPlan: omitted.includes(attempt.plan) };
}

async function choose(name: string | undefined, selection: Selection): Promise<[Workspace, Repo, ParkedAttempt]> {
  const workspace = findWorkspace(selection);
  const all = await listAttempts(selection);
  const commits =
    workspace.repo && name && /^[\da-f]{7,}$/i.test(name) ? await refCommits(workspace.repo, ATTEMPTS) : [];
  const hashed = commits.filter(({ sha }) => sha.startsWith(name?.toLowerCase() ?? '')).map(({ ref }) => ref);
  const isNamed = ({ ref }: ParkedAttempt): boolean => name === ref || ATTEMPTS + name === ref || hashed.includes(ref);
  const byName = name === undefined ? all.slice(0, 1) : all.filter(isNamed);
  const [attempt, ...others] = byName.length > 0 ? byName : all.filter(({ iteration }) => String(iteration) === name);
  if (!workspace.repo || all.length === 0)
    throw new RalphError('No work is parked here.', 'Ralph parks work when a run stops before it is accepted.');
  if (!attempt) throw new UsageError(`There is no attempt "${name}".`, '"ralph attempts" lists them.');
  if (others.some(({ id }) => id !== attempt.id)) {
    const ids = listSome([attempt, ...others].map(({ id }) => id));
    throw new UsageError(`Several attempts were parked in iteration ${name}.`, `Name one of ${ids}.`);
  }
  return [workspace, workspace.repo, attempt];
}

function overlap(a: string, b: string): boolean {
  return a === b || a.startsWith(`${b}/`) || b.startsWith(`${a}/`);
}

function ownPaths({ plan }: ParkedAttempt): string[] {
  return plan === 'prompt' || plan === '' ? [] : ownPathsOf({ plan, contracts: [], constraints: [] });
}
