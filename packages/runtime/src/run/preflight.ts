import { join } from 'node:path';
import { refuseWhileWorkWaits } from '../deliver/branch.js';
import {
  messageOf,
  phaseName,
  statePrefixes,
  subjectOf,
  workMessages,
  type MessageStyle,
} from '../deliver/messages.js';
import { RalphError, unlessRefused } from '../errors.js';
import { diffTrees, uncommittedPaths } from '../git/change.js';
import { COMMIT, gitThatSigns, trySigning } from '../git/commit.js';
import { gitError, literal, type Repo } from '../git/git.js';
import { openOperation, readHead, refuseOpenOperation } from '../git/head.js';
import { excludeLocally, ignoredAmong, pathAndFolders, untrackedFiles } from '../git/ignored.js';
import { withIdentity } from '../git/repo.js';
import { emptyTree, overlookedPaths, snapshot, stage } from '../git/tree.js';
import { withPrivateIndex } from '../git/view.js';
import { findSecrets } from '../judge/guards/secrets.js';
import { readyPhases } from '../plan/plan.js';
import { filesOf, PlanStore } from '../record/store.js';
import type { Session } from '../session/session.js';
import { readIfPresent } from '../text/files.js';
import { clip, listSome, shellWord } from '../text/words.js';
import { firstAccepted, withHook, type Objection } from '../trees/hooks.js';
import { needsOf, styleOf } from '../trees/open.js';
import { LEFTOVERS, leftoversAmong } from '../work/leftovers.js';
import type { Job } from '../workspace/job.js';
import { isLockFile } from '../workspace/kinds/files.js';
import { belongsToAnyLoop, belongsToLoop, type NamedPlans } from '../workspace/own-files.js';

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
export function onlyLooks({ store, settings }: Job): boolean {
  return store.isClosed && !settings.repair && !settings.worktree;
}

/**
 * Sees that commits can be made in the user's checkout, and commits the edits to the plan.
 * Every refusal comes before the first write, so a refused start touches no file of the project.
 */
export async function commitPlanEdits(session: Session, job: Job, repo: Repo): Promise<void> {
  const { plan } = job.store.layout;
  refuseOpenOperation(repo);

  const [uncommitted, ignored, { commit }] = await Promise.all([
    uncommittedPaths(repo),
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
  const unwanted = await leftoversAmong(repo, uncommitted);
  const isLeftover = (path: string): boolean => pathAndFolders(path).some((each) => unwanted.includes(each));
  const dirty = uncommitted.filter((path) => !job.unseen.includes(path) && !isLeftover(path));
  const named: NamedPlans = new Map();
  const taken = commit === undefined ? dirty : dirty.filter((path) => goesWithPlan(job, path, named));
  const left = dirty.filter((path) => !taken.includes(path));
  if (left.length > 0 && !job.settings.worktree) throw notClean(left, plan);
  await sayUnseen(session, job, repo, left);
  if (excludeLocally(repo, unwanted, LEFTOVERS) !== '')
    session.warn(`No rule ignored ${listSome(unwanted)}, so Ralph has added one to .git/info/exclude.`);
  if (commit === undefined) await refuseSecrets(session, job, repo);
  await settleCommitStyle(session, job, repo);
  if (commit === undefined || taken.length > 0) await commitAsPlan(session, job, repo, taken);
}

/** An untracked file that a command names is copied to the trees. */
async function sayUnseen(session: Session, job: Job, repo: Repo, left: readonly string[]): Promise<void> {
  const named = needsOf(job).named.filter((path) => left.includes(path));
  const copied = named.length > 0 ? await untrackedFiles(repo, '--', ...literal(named)) : [];
  const unseen = left.filter((path) => !copied.includes(path));
  if (unseen.length > 0) session.say('info', `Not committed, so the agent will not see them: ${listSome(unseen)}.`);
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
  const iteration = Math.max(job.store.state.progress.iteration, session.tally.lastNumber);
  const message = messageOf({ kind: 'plan', iteration }, styleOf(session, job));
  if (isFirst) await snapshot(repo, job.unseen);
  else await stage(repo, taken);
  const failure = await gitThatSigns(repo, [...COMMIT, '--', ...literal(isFirst ? [] : taken)], session, message);
  if (failure !== undefined) throw gitError(COMMIT, failure);
  const { commit: sha = '' } = await readHead(repo);
  const subject = subjectOf(message);
  session.say('info', `Committed as "${subject}": ${listSome(taken, 30)}`);
  session.emit({ type: 'commit', iteration, sha, subject });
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

function goesWithPlan({ store, settings }: Job, path: string, named: NamedPlans): boolean {
  const { plan } = store.layout;
  if (plan === undefined) return false;
  if (belongsToLoop(store.layout, path)) return true;
  // Left uncommitted, another project's new plan would bar this loop from the tree.
  if (!settings.worktree && belongsToAnyLoop(store.root, path, named)) return true;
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

/**
 * Gives the session a style of messages that the commit-msg hook accepts.
 * A hook that accepts none would refuse every phase, after the agent has been paid for it.
 */
async function settleCommitStyle(session: Session, job: Job, repo: Repo): Promise<void> {
  if (session.statePrefix !== undefined) return;
  const hook = { checkout: repo, needs: needsOf(job), name: 'commit-msg' } as const;
  await withHook(session, hook, ({ objection }) => settleWith(session, job, objection));
}

async function settleWith(session: Session, job: Job, ask: Objection): Promise<void> {
  const { settings, project, store } = job;
  const { plan, progress } = store.state;
  const [next] = readyPhases(plan);
  const phase = next && { ...next, project: undefined, total: plan.phases.length };
  const what = phase ? `completed ${phaseName(phase)}` : 'repair the plan';
  const occasion = { kind: 'work', iteration: progress.iteration + 1, what, phase } as const;
  const style = styleOf(session, job);
  const messagesIn = (each: MessageStyle): string[] => workMessages(occasion, each, []);

  const [usual = ''] = messagesIn(style);
  const isAsked = settings.commitStyle === 'conventional';
  const objection = isAsked && style.format === undefined ? undefined : await ask(usual);
  if (objection === undefined && !isAsked) return;
  if (objection !== undefined && style.format !== undefined) {
    throw refused(usual, objection, 'Change --auto-commit-message, or leave it out so that Ralph can choose.');
  }

  const prefixes = statePrefixes(project?.name);
  const stop = { kind: 'stop', iteration: occasion.iteration, what: 'stopped' } as const;
  const stops = prefixes.map((statePrefix) => messageOf(stop, { ...style, statePrefix }));
  const accepted = await firstAccepted(ask, stops);
  // No hook runs for a commit of state, so one that takes only `feat` and `fix` blocks nothing.
  const statePrefix = prefixes[stops.indexOf(accepted ?? '')] ?? prefixes[0];
  const messages = messagesIn({ ...style, statePrefix });
  if (accepted === undefined && (await firstAccepted(ask, messages)) === undefined) {
    const [tried = ''] = isAsked ? messages : [usual];
    const remedy = 'Give --auto-commit-message a format that the hook accepts; %d is the iteration.';
    throw refused(tried, objection ?? (await ask(tried)) ?? '', remedy);
  }
  if (!isAsked) {
    const why = `The commit-msg hook refuses "${subjectOf(usual)}"`;
    session.say('info', `${why}, so Ralph writes conventional commits, as with --commit-style=conventional.`);
  }
  session.statePrefix = statePrefix;
}

function refused(message: string, objection: string, remedy: string): RalphError {
  return new RalphError(`The commit-msg hook refuses "${subjectOf(message)}":\n${clip(objection, 2000)}`, remedy);
}
