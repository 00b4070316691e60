import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { disarmFully } from '../describe/quote.js';
import { Checkout } from '../git/checkout.js';
import { git, type Repo } from '../git/git.js';
import { withIdentity } from '../git/repo.js';
import { bringIntoSight, snapshot, withPrivateIndex } from '../git/tree.js';
import { newWorktreePath } from '../git/worktree.js';
import type { Destination } from '../land/destination.js';
import type { MessageStyle } from '../land/messages.js';
import { GUARD_VARIABLE } from '../process/guarded.js';
import { issuesOf } from '../plan/origins.js';
import type { Session } from '../session/session.js';
import { treeFolderOf } from '../state/local/folders.js';
import { Journal, JOURNAL_VERSION, type JournalData } from '../state/local/journal.js';
import { PlanStore } from '../state/store.js';
import type { Job } from '../workspace/job.js';
import { ownPathsOf } from '../workspace/own-files.js';
import type { TrackedSetup } from './copies/tracked.js';
import { CommittingCopy } from './copies/committing.js';
import { PlainCopy } from './copies/plain.js';
import { SnapshotCopy } from './copies/snapshot.js';
import { Lane } from './lane.js';
import { checkOut, dismantle } from './worktree/lifecycle.js';
import { prepareWorktree } from './worktree/prepare.js';

/** Where a committing lane starts, and where its commits go. */
export interface Route {
  /** The user's checkout. */
  repo: Repo;
  base: string;
  branch?: string;
  destination: Destination;
}

/** The user's own tree, in which accepted work is committed. */
export async function openInPlace(
  session: Session,
  job: Job,
  { repo, base, branch, destination }: Route,
): Promise<Lane> {
  // State that is out of sight would be written anew, without its history.
  await bringIntoSight(repo, ownPathsOf(job.store.layout));
  const checkout = await Checkout.open(repo, branch);
  const journal = startJournal(session, job, treeFolderOf(job.workspace).journal, {
    root: repo.root,
    base,
    branch,
    commits: true,
    overlooked: checkout.overlookedByUser,
  });
  return Lane.open(
    session,
    job,
    committingCopy(setupOf(session, job, journal), job, { checkout, destination, isUsers: true }),
  );
}

/** A worktree of the lane's own, which is removed when the lane closes. `number` tells the lanes of a run apart. */
export async function openInWorktree(session: Session, job: Job, route: Route, number: number): Promise<Lane> {
  const { repo, branch: target, destination } = route;
  const root = newWorktreePath(repo, `${job.folder.id}-${number}`);
  const base = await destination.tip(route.base);
  const path = join(job.folder.lanes, `${number}.json`);
  const journal = startJournal(session, job, path, { root, base, target, commits: true, holdsNothing: true });

  const build = async (): Promise<Parameters<typeof Lane.open>> => {
    const worktree = await checkOut(session, repo, root, base);
    await bringIntoSight(worktree, ownPathsOf(job.store.layout));
    const { env, signal, launcher, say } = session;
    const prepared = await prepareWorktree({
      ...{ checkout: repo, worktree, env, signal, launcher, say },
      workspace: job.home,
      usesNx: job.graph !== undefined,
      installMs: job.settings.verifyTimeout,
    });
    // Commit hooks get the same environment, with the identity that the checkout's has gained.
    const identity = Object.fromEntries(Object.entries(repo.env).filter(([name]) => name.startsWith('GIT_')));
    const checkout = await Checkout.open({ ...worktree, env: { ...prepared.env, ...identity } });
    const setup = { ...setupOf(session, job, journal), close: () => dismantle(session, repo, journal, worktree) };
    journal.write({ holdsNothing: undefined, unseen: [] });
    say('info', `Working in ${root}.`);
    return [session, job, committingCopy(setup, job, { checkout, destination }), prepared];
  };
  const parts = await build().catch(async (error: unknown) => {
    await dismantle(session, repo, journal);
    throw error;
  });
  return Lane.open(...parts);
}

/** The user's own tree, in which nothing is committed. A lane that `onlyLooks` leaves nothing to recover. */
export async function openUncommitted(session: Session, job: Job, { onlyLooks = false } = {}): Promise<Lane> {
  const { root, repo: own } = job.workspace;
  const tracked = own ?? (await shadowRepository(session, job));
  if (!tracked) return openPlain(session, job);
  const repo = withPrivateIndex(await withIdentity(tracked), join(job.folder.scratch, 'index'));
  const base = await snapshot(repo, job.unseen);
  const journal = startJournal(session, job, onlyLooks ? undefined : treeFolderOf(job.workspace).journal, {
    root,
    base,
    commits: false,
  });
  return Lane.open(session, job, new SnapshotCopy({ ...setupOf(session, job, journal), repo }));
}

/** The user's own folder, with no git. Opening it writes nothing. */
export function openPlain(session: Session, job: Job): Promise<Lane> {
  const journal = startJournal(session, job, undefined, { root: job.workspace.root, base: '', commits: false });
  return Lane.open(session, job, new PlainCopy(setupOf(session, job, journal)));
}

export function styleOf({ redactor, statePrefix }: Session, { store, project, settings }: Job): MessageStyle {
  const { autoCommitMessage: format, verify } = settings;
  // Here a phase's title may be an outsider's words, or an agent's.
  const isOnForge = settings.pr || issuesOf(store.state.plan).length > 0;
  const redact = isOnForge ? (text: string) => disarmFully(redactor.text(text)) : redactor.text;
  return { plan: store.layout.plan, project: project?.name, format, statePrefix, unverified: !verify, redact };
}

function setupOf(session: Session, job: Job, journal: Journal): Omit<TrackedSetup, 'repo'> {
  const store = new PlanStore(journal.data.root, job.store.layout, job.store.state.plan);
  return { session, store, journal, id: job.folder.id, style: styleOf(session, job) };
}

function committingCopy(
  setup: Omit<TrackedSetup, 'repo'>,
  { settings }: Job,
  where: { checkout: Checkout; destination: Destination; isUsers?: boolean },
): CommittingCopy {
  return new CommittingCopy({ ...setup, ...where, tag: settings.autoTag, hookMs: settings.verifyTimeout });
}

export function startJournal(
  session: Session,
  { store, project, settings, unseen }: Job,
  path: string | undefined,
  tree: Pick<JournalData, 'root' | 'base' | 'branch' | 'commits' | 'target' | 'holdsNothing' | 'overlooked'>,
): Journal {
  const { layout, state } = store;
  // No later run takes over the worktree of a prompt.
  const journal = new Journal(layout.plan === undefined && tree.holdsNothing ? undefined : path, {
    version: JOURNAL_VERSION,
    tag: session.tag,
    untrusted: session.env[GUARD_VARIABLE],
    layout,
    project: project?.name,
    messageFormat: settings.autoCommitMessage,
    statePrefix: session.statePrefix,
    unseen,
    iteration: state.progress.iteration,
    pending: [],
    ...tree,
  });
  session.journals.add(journal);
  return journal;
}

/** Outside git, a repository in the temporary folder shows what has changed, for the options that need to know. */
async function shadowRepository(session: Session, job: Job): Promise<Repo | undefined> {
  const { settings, roles, constraints, workspace } = job;
  if (settings.stopOnNoChanges === 0 && !settings.diffStat && roles.size === 1 && !constraints) return undefined;
  const gitDir = join(job.folder.scratch, 'shadow.git');
  const env = { ...session.env, GIT_DIR: gitDir, GIT_WORK_TREE: workspace.root };
  const repo: Repo = { root: workspace.root, gitDir, commonDir: gitDir, env };
  mkdirSync(join(gitDir, 'info'), { recursive: true });
  await git(repo, ['init', '--quiet']);
  writeFileSync(join(gitDir, 'info', 'exclude'), 'node_modules/\n.venv/\n');
  return repo;
}
