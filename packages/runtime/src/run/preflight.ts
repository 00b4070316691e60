import { join } from 'node:path';
import { RalphError, unlessRefused } from '../errors.js';
import { diffTrees } from '../git/change.js';
import { COMMIT, gitThatSigns, trySigning } from '../git/commit.js';
import { gitError, type Repo } from '../git/git.js';
import { openOperation, readHead, refuseOpenOperation } from '../git/head.js';
import { withIdentity } from '../git/repo.js';
import { emptyTree, literal, overlookedPaths, snapshot, stage, uncommittedPaths } from '../git/tree.js';
import { ignoredAmong } from '../git/ignored.js';
import { withPrivateIndex } from '../git/view.js';
import { findSecrets } from '../judge/guards/secrets.js';
import { refuseWhileWorkWaits } from '../deliver/branch.js';
import { messageOf, subjectOf, type Occasion } from '../deliver/messages.js';
import type { Session } from '../session/session.js';
import { isClosed } from '../record/progress.js';
import { filesOf, PlanStore } from '../record/store.js';
import { readIfPresent } from '../text/files.js';
import { listSome, shellWord } from '../text/words.js';
import { styleOf } from '../trees/open.js';
import { sortOutLeftovers } from '../work/leftovers.js';
import type { Job } from '../workspace/job.js';
import { belongsToAnyLoop, belongsToLoop } from '../workspace/own-files.js';
import { settleCommitStyle } from './commit-style.js';
import { isLockFile } from '../workspace/kinds/files.js';

/** Makes the user's checkout ready for a run that commits, and returns it. Undefined for any other run. */
export async function preflight(session: Session, job: Job): Promise<Repo | undefined> {
  if (!job.settings.autoCommit || onlyLooks(job)) return undefined;
  if (!job.workspace.repo)
    throw new RalphError('--auto-commit needs a git repository.', 'Run "git init", or leave the option out.');
  const repo = await withIdentity(job.workspace.repo);
  await commitPlanEdits(session, job, repo);
  return repo;
}

/** A closed plan is only verified, which needs no clean tree and leaves no trail. */
export function onlyLooks({ store: { state }, settings }: Job): boolean {
  return isClosed(state.progress, state.plan) && !settings.repair && !settings.worktree;
}

/**
 * Sees that commits can be made in the user's checkout, and commits the edits to the plan.
 * Every refusal comes before the first write, so a refused start touches no file of the project.
 */
export async function commitPlanEdits(session: Session, job: Job, repo: Repo): Promise<void> {
  const { plan } = job.store.layout;
  refuseOpenOperation(repo);

  const [{ others, exclude }, ignored, { commit }] = await Promise.all([
    uncommittedPaths(repo).then((paths) => sortOutLeftovers(repo, paths)),
    ignoredAmong(repo, plan === undefined ? [] : [plan]),
    readHead(repo),
    trySigning(repo, session),
    refuseWhileWorkWaits(repo, job.folder.id),
  ]);
  if (ignored.size > 0) {
    throw new RalphError(
      `Git ignores ${plan}, so its ticks cannot be committed.`,
      `Run "git add -f ${plan}", or use --no-auto-commit.`,
    );
  }
  await refuseOverlookedState(job, repo);
  const dirty = others.filter((path) => !job.unseen.includes(path));
  const taken = commit === undefined ? dirty : dirty.filter((path) => goesWithPlan(job, path));
  const left = dirty.filter((path) => !taken.includes(path));
  if (left.length > 0 && !job.settings.worktree) throw notClean(left, plan);
  if (left.length > 0) session.say('info', `Not committed, so the agent will not see them: ${listSome(left)}.`);
  const excluded = exclude();
  if (excluded) session.warn(excluded);
  if (commit === undefined) await refuseSecrets(session, job, repo);
  await settleCommitStyle(session, job, repo);
  if (commit === undefined || taken.length > 0) await commitAsPlan(session, job, repo, taken);
}

/** Every landing ticks the plan, so an edit that the user makes to it during a run has to be committed first. */
export async function commitEditsToPlan(session: Session, job: Job, repo: Repo): Promise<void> {
  const { plan = '' } = job.store.layout;
  const isReadable = unlessRefused(() => new PlanStore(repo.root, job.store.layout)) !== undefined;
  if (isReadable && !openOperation(repo) && (await uncommittedPaths(repo)).includes(plan))
    await commitAsPlan(session, job, repo, [plan]);
}

/** The first commit of a repository takes every file. */
async function commitAsPlan(session: Session, job: Job, repo: Repo, taken: readonly string[]): Promise<void> {
  const isFirst = (await readHead(repo)).commit === undefined;
  const occasion: Occasion = {
    kind: 'plan',
    iteration: Math.max(job.store.state.progress.iteration, session.tally.lastNumber),
  };
  const message = messageOf(occasion, styleOf(session, job));
  if (isFirst) await snapshot(repo, job.unseen);
  else await stage(repo, taken);
  const failure = await gitThatSigns(repo, [...COMMIT, '--', ...literal(isFirst ? [] : taken)], session, message);
  if (failure !== undefined) throw gitError(COMMIT, failure);
  const { commit: sha = '' } = await readHead(repo);
  const subject = subjectOf(message);
  session.say('info', `Committed as "${subject}": ${listSome(taken, 30)}`);
  session.emit({ type: 'commit', iteration: occasion.iteration, sha, subject });
}

/** With core.ignoreStat, git overlooks every file that it has ever staged. */
async function refuseOverlookedState({ store }: Job, repo: Repo): Promise<void> {
  const written = filesOf({ ...store.layout, contracts: [], constraints: [], links: {} });
  const overlooked = written.length > 0 ? await overlookedPaths(repo) : [];
  const own = overlooked.filter((path) => written.includes(path));
  if (own.length === 0) return;
  const flags = ['--no-assume-unchanged', '--no-skip-worktree'];
  const commands = flags.map((flag) => `"git update-index ${flag} ${own.map(shellWord).join(' ')}"`);
  const everywhere =
    '"git config core.ignoreStat false" and "git ls-files -z | git update-index -z --no-assume-unchanged --stdin"';
  throw new RalphError(
    `Git has been told to overlook changes to ${listSome(own)}, so no tick could be committed.`,
    `Run ${commands.join(' and ')}. If core.ignoreStat is the cause, run ${everywhere}.`,
  );
}

/** What installing Ralph and its generators write. */
const SET_UP =
  /(^|\/)((nx|project|package|deno)\.json|pnpm-workspace\.yaml|\.(git|nx|prettier)ignore|skills\/ralph\/SKILL\.md|workflows\/ralph\.yml)$/;

function goesWithPlan({ store, settings }: Job, path: string): boolean {
  const { plan } = store.layout;
  if (plan === undefined) return false;
  if (belongsToLoop(store.layout, path)) return true;
  // Left uncommitted, another project's new plan would bar this loop from the tree.
  if (!settings.worktree && belongsToAnyLoop(store.root, path)) return true;
  return (
    store.state.progress.iteration === 0 &&
    (SET_UP.test(path) || isLockFile(path)) &&
    /ralph/i.test(String(readIfPresent(join(store.root, path))))
  );
}

function notClean(paths: string[], plan: string | undefined): RalphError {
  const aside = plan === undefined ? '' : ' Without --no-worktree, Ralph leaves them alone.';
  return new RalphError(
    `The tree has uncommitted changes, which would be taken for the agent's: ${listSome(paths, 20)}.`,
    `Commit or stash them, and have git ignore what is private. --no-auto-commit works on top of them.${aside}`,
  );
}

/** The first commit of a repository takes every file. */
async function refuseSecrets({ redactor }: Session, job: Job, repo: Repo): Promise<void> {
  const tree = await snapshot(withPrivateIndex(repo, join(job.folder.scratch, 'index')), job.unseen);
  const found = await findSecrets(repo, await diffTrees(repo, await emptyTree(repo), tree), redactor.credentials);
  if (found.length === 0) return;
  throw new RalphError(
    `The first commit would hold secrets: ${listSome(found)}.`,
    'Name them in .gitignore, or make that commit yourself.',
  );
}
