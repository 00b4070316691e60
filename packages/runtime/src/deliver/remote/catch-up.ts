import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RalphError } from '../../errors.js';
import { ATTEMPTS } from '../../git/attempts.js';
import { readBlob } from '../../git/change.js';
import { gitThatSigns } from '../../git/commit.js';
import { answer, git, tryGit, tryGitPatiently, type Repo } from '../../git/git.js';
import { isAncestor, putHead, readHead, refuseOpenOperation, resolveCommit } from '../../git/head.js';
import { isOfPhase, isOfPlan, readCommits, type RalphCommit } from '../../git/history.js';
import { findRepo, removeWorktree } from '../../git/repo.js';
import { emptyTree, unmergedPaths } from '../../git/tree.js';
import { isFinished } from '../../plan/plan.js';
import { parsePlan } from '../../plan/read.js';
import { CLOSING_KEY } from '../../record/progress.js';
import type { Session } from '../../session/session.js';
import { clip, count, listSome, shellWord } from '../../text/words.js';
import type { Job } from '../../workspace/job.js';
import { asArrival, fastForward } from '../branch.js';
import { refuseToOverwrite, rewritten } from './destination.js';
import { usersCommits, type Remote } from './remote.js';
import { replayState } from './replay.js';
import { NAME_A_BRANCH } from './target.js';

interface CatchingUp {
  session: Session;
  job: Job;
  /** The user's checkout, whose lock the caller holds. */
  repo: Repo;
  remote: Remote;
  /** Commits the edits to the plan, or refuses the start for other edits. */
  clearTree(): Promise<unknown>;
}

/** Puts the checkout on top of the remote's tip, as `git pull --rebase` would, but never leaves a conflict in it. */
export async function catchUpWith(setup: CatchingUp, tip: string | undefined): Promise<void> {
  const { repo, remote, session } = setup;
  const { branch, commit: head } = await readHead(repo);
  if (head === tip) return;
  if (tip === undefined) return branch ? undefined : Promise.reject(notOnBranch(remote));
  refuseOpenOperation(repo);
  if (head !== undefined) {
    await remote.deepen(async () => (await answer(repo, ['merge-base', head, tip])) !== undefined);
    if (await isAncestor(repo, head, tip)) {
      const fault = await fastForward({ repo, branch, warn: session.warn }, tip, head);
      if (fault === undefined) return session.say('info', `Caught up with ${remote.name}.`);
    } else {
      if (!branch && (await isTrialMerge(setup, head, tip))) return moveTo(setup, head, tip);
      const tracking = `refs/remotes/${remote.name}`;
      const forkPoint =
        (await resolveCommit(repo, tracking)) && (await answer(repo, ['merge-base', '--fork-point', tracking, head]));
      if (forkPoint && !(await isAncestor(repo, forkPoint, tip))) {
        // A pull since the tip was read looks the same.
        const latest = await remote.tip();
        if (latest === tip || latest === undefined) throw rewritten(remote, forkPoint);
        return catchUpWith(setup, latest);
      }
      if (await isAncestor(repo, tip, head)) return;
    }
    await setup.clearTree();
  }
  await rebaseOnto(setup, tip);
}

/**
 * For a pull request, CI checks out a merge that exists on no branch. Anything else on a detached
 * head must be Ralph's: a fork's commits are not to be pushed to a branch that shares their name.
 */
async function isTrialMerge({ repo, remote, session }: CatchingUp, head: string, tip: string): Promise<boolean> {
  // A shallow clone hides the parents from every other command.
  const request = /^tree \w+\nparent \w+\nparent (\w+)/.exec(await git(repo, ['cat-file', 'commit', head]))?.[1];
  if (request && (await resolveCommit(repo, request)) && (await isAncestor(repo, request, tip))) {
    session.say(
      'info',
      `HEAD is the merge of a pull request, ${head.slice(0, 7)}. Ralph works on ${remote.name} itself.`,
    );
    return true;
  }
  if ((await backlogOf(repo, head, tip)).some(({ kind }) => kind === undefined)) throw notOnBranch(remote);
  return false;
}

async function rebaseOnto(setup: CatchingUp, tip: string): Promise<void> {
  const { repo, remote, session } = setup;
  const { commit: head } = await readHead(repo);
  const backlog = head === undefined ? [] : await backlogOf(repo, head, tip);
  if (head === undefined || backlog.length === 0) return moveTo(setup, head, tip);
  if (backlog.some(({ parents }) => parents.length !== 1))
    throw diverged(remote, 'the local commits hold a merge, or share no history with it');

  if (await isSuperseded(setup, backlog, tip)) {
    const ref = `${ATTEMPTS}${remote.id}/superseded-${head.slice(0, 7)}`;
    await git(repo, ['update-ref', ref, head]);
    await moveTo(setup, head, tip);
    const commits = count(backlog.length, 'unpushed commit');
    return session.say('warn', `Another run has taken the plan further on ${remote.name}. ${ref} keeps ${commits}.`);
  }
  const copy = await rebased(setup, head, tip);
  if ((await readHead(repo)).commit !== head) return catchUpWith(setup, tip);
  await moveTo(setup, head, copy);
  session.say('info', `Rebased ${count(backlog.length, 'unpushed commit')} onto ${remote.name}.`);
}

/** Whether the commits hold only state, and work on phases that another run has finished since. */
async function isSuperseded({ repo, job }: CatchingUp, backlog: RalphCommit[], tip: string): Promise<boolean> {
  const plan = job.store.state.plan.path;
  if (backlog.some((each) => !isOfPlan(each, plan) || each.kind === 'plan')) return false;
  const theirs = await backlogOf(repo, tip, backlog[0]?.sha);
  const bytes = await readBlob(repo, tip, plan);
  if (!bytes || !theirs.some((each) => isOfPlan(each, plan) && each.kind !== 'plan')) return false;
  const there = parsePlan(bytes, plan, job.settings.planTag);
  const done = there.phases.flatMap((phase) => (phase.done ? phase.key : []));
  return backlog.every(
    (each) => !each.phase || [...done, ...(isFinished(there) ? [CLOSING_KEY] : [])].some((key) => isOfPhase(each, key)),
  );
}

/** In a worktree of its own, so that neither a conflict nor a kill shows in the user's checkout. */
async function rebased({ repo, remote, job, session }: CatchingUp, head: string, tip: string): Promise<string> {
  const plainly = ['rebase.updateRefs', 'rerere.enabled'].flatMap((key) => ['-c', `${key}=false`]);
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'ralph-aside-')));
  try {
    await git(repo, ['worktree', 'add', '--quiet', '--force', '--detach', root, head]);
    const worktree = findRepo(root, { ...repo.env, GIT_EDITOR: 'true' });
    if (worktree?.root !== root) throw new Error(`git made no worktree at ${root}`);
    for (let step = ['-q', '--merge', '--no-autosquash', tip]; ; step = ['--continue']) {
      const failure = await gitThatSigns(worktree, [...plainly, 'rebase', ...step], session);
      if (failure === undefined) return await git(worktree, ['rev-parse', 'HEAD']);
      const conflicts = await unmergedPaths(worktree);
      if (await replayState(worktree, conflicts, job.store.layout)) continue;
      const why = conflicts.length > 0 ? `they conflict in ${listSome(conflicts)}` : `git says: ${clip(failure, 1000)}`;
      throw diverged(remote, why);
    }
  } finally {
    await removeWorktree(repo, root);
  }
}

/** Uncommitted edits come along, or else nothing moves. Nor does it where a commit has come in on top of `head`. */
async function moveTo({ repo, remote, session }: CatchingUp, head: string | undefined, commit: string): Promise<void> {
  const parent = head ?? (await emptyTree(repo));
  await refuseToOverwrite(repo, parent, commit);
  await tryGit(repo, ['update-index', '-q', '--refresh']);
  // `git reset --keep` would move the branch from wherever it stands by then.
  const { ok, stderr } = await asArrival({ repo, warn: session.warn }, { commit, parent }, async () => {
    const result = await tryGitPatiently(repo, ['read-tree', '-m', '-u', parent, commit]);
    if (!result.ok) return result;
    await putHead(repo, { ...(await readHead(repo)), commit }, head).catch(async (error: unknown) => {
      await tryGitPatiently(repo, ['read-tree', '-m', '-u', commit, 'HEAD']);
      throw error;
    });
    return result;
  });
  if (ok) return;
  throw new RalphError(
    `This checkout cannot catch up with ${remote.name}:\n${clip(stderr.trim(), 1000)}`,
    'Commit or stash your edits, and start Ralph again.',
  );
}

function diverged({ name, target }: Remote, why: string): RalphError {
  return new RalphError(
    `This checkout and ${name} have diverged, and ${why}.`,
    `Bring them together with "git pull --rebase ${shellWord(target.remote)} ${shellWord(target.branch)}" or a merge, and start Ralph again.`,
  );
}

function notOnBranch({ name }: Remote): RalphError {
  return new RalphError(`HEAD is detached, at a commit that ${name} does not hold.`, NAME_A_BRANCH);
}

/** What `head` has beyond `tip`, newest first, without paths. */
export async function backlogOf(repo: Repo, head: string, tip: string | undefined): Promise<RalphCommit[]> {
  // A branch that is new to the remote still starts from one that is not.
  return head === tip ? [] : readCommits(repo, [head, '--not', tip ?? '--remotes']);
}

export async function refuseUsersCommits({ repo, target }: Remote, head: string, tip?: string): Promise<void> {
  const own = await usersCommits(repo, head, tip);
  if (own.length === 0) return;
  throw new RalphError(
    `Ralph would publish commits that you have not pushed: ${listSome(own.map(({ sha }) => sha.slice(0, 7)))}.`,
    `Run "git push ${shellWord(target.remote)} ${shellWord(`HEAD:refs/heads/${target.branch}`)}", or move them to another branch.`,
  );
}
