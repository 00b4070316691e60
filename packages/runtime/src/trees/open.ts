import { basename, join, resolve } from 'node:path';
import type { Destination } from '../deliver/destination.js';
import type { MessageStyle } from '../deliver/messages.js';
import type { Repo } from '../git/git.js';
import { readHead } from '../git/head.js';
import { foldersAbove, ignoredAmong } from '../git/ignored.js';
import { shadowRepository, withIdentity } from '../git/repo.js';
import { bringIntoSight, snapshot } from '../git/tree.js';
import { withPrivateIndex } from '../git/view.js';
import { issuesOf } from '../plan/origins.js';
import { GUARD_VARIABLE } from '../process/guarded.js';
import { disarmFully } from '../record/description/quote.js';
import { treeFolderOf } from '../record/local/folders.js';
import { Journal, JOURNAL_VERSION, type JournalData } from '../record/local/journal.js';
import { PlanStore } from '../record/store.js';
import type { Session } from '../session/session.js';
import { isInside, lookAt, relativePath } from '../text/files.js';
import type { Job } from '../workspace/job.js';
import { isOutputFolder } from '../workspace/kinds/output.js';
import { ownPathsOf } from '../workspace/own-files.js';
import { CheckTree } from './check-tree.js';
import { CheckoutHead } from './checkout-head.js';
import { GitHooks } from './hooks.js';
import type { LanderSetup } from './lander.js';
import { Lane, needsCheckTree, type LaneParts } from './lane.js';
import type { Needs } from './packages/supplies.js';
import { placeIn, takeSlot, type Slot } from './slots.js';
import { cloneAsWorkTree, rescueNested, type WorkTree } from './work-tree.js';
import { WorkingCopy } from './working-copy.js';

/** Where a committing lane starts, and where its commits go. */
export interface Route {
  /** The user's checkout. */
  repo: Repo;
  base: string;
  branch?: string;
  destination: Destination;
}

/** A clone of Ralph's own, from which accepted work lands. `number` tells the lanes of a run apart. */
export async function openInClone(session: Session, job: Job, route: Route, number: number): Promise<Lane> {
  const { repo: checkout, branch: target, destination } = route;
  const base = await destination.tip(route.base);
  const slot = await lend(session, checkout);
  const needs = needsOf(job);
  // Git brings neither an agent's script that is not committed, nor state that it ignores.
  const named = [...needs.named, ...(await ignoredAmong(checkout, job.store.paths))];
  const head = { branch: target, commit: base };
  const tree = await cloneAsWorkTree(session, checkout, { slot, needs: { ...needs, named }, head, files: base });
  await bringIntoSight(tree.repo, ownPathsOf(job.store.layout));

  const path = join(job.folder.lanes, `${number}.json`);
  slot.reserve(path);
  const { root, index } = placeIn(slot, 'work', checkout);
  const unseen = needs.named.filter((each) => tree.supplied?.includes(each));
  const journal = startJournal(session, job, path, { root, index, base, target, unseen, commits: true });
  session.say('info', `Working in ${root}.`);
  return Lane.open(session, job, {
    copy: copyOf(session, job, tree, journal),
    ...(await committing(session, job, { checkout, destination }, slot)),
    async close() {
      await rescueNested(session, checkout, tree.repo);
      journal.remove();
      slot.reserve(undefined);
      slot.release();
    },
  });
}

/** The user's checkout, in which accepted work is committed. */
export async function openInPlace(session: Session, job: Job, route: Route): Promise<Lane> {
  const { repo: checkout, base, branch, destination } = route;
  // State that is out of sight would be written anew, without its history.
  await bringIntoSight(checkout, ownPathsOf(job.store.layout));
  const slot = await lend(session, checkout);
  const repo = withPrivateIndex(checkout, join(slot.folder, 'checkout.index'));
  const { root } = checkout;
  const journal = startJournal(session, job, treeFolderOf(job.workspace).journal, {
    root,
    base,
    branch,
    commits: true,
  });
  return Lane.open(session, job, {
    copy: copyOf(session, job, { root, repo, env: session.env }, journal),
    ...(await committing(session, job, { checkout, destination, head: new CheckoutHead(checkout, branch) }, slot)),
    close: async () => slot.release(),
  });
}

/**
 * The user's checkout, in which nothing is committed. Given a `base`, the lane only looks at what differs from that, and
 * leaves nothing to recover.
 */
export async function openUncommitted(
  session: Session,
  job: Job,
  { base, onlyLooks = base !== undefined }: { base?: string; onlyLooks?: boolean } = {},
): Promise<Lane> {
  const { root, repo: own } = job.workspace;
  const tracked = own ?? (needsShadow(job) ? await shadowRepository(root, job.folder.scratch, session.env) : undefined);
  if (!tracked) return openPlain(session, job);
  const checkout = await withIdentity(tracked);
  const slot = await lend(session, checkout);
  const repo = withPrivateIndex(checkout, join(slot.folder, 'checkout.index'));
  const path = onlyLooks ? undefined : treeFolderOf(job.workspace).journal;
  const journal = startJournal(session, job, path, {
    root,
    base: base ?? (await snapshot(repo, job.unseen)),
    commits: false,
  });
  return Lane.open(session, job, {
    copy: copyOf(session, job, { root, repo, env: session.env }, journal),
    checkTree: await CheckTree.open(session, checkout, slot, needsOf(job)),
    close: async () => slot.release(),
  });
}

/** A clone with the user's files as they are, for agents that only read. Nothing leaves it. */
export async function openCopy(session: Session, job: Job): Promise<Lane> {
  const { root, repo } = job.workspace;
  const checkout = await withIdentity(repo ?? (await shadowRepository(root, job.folder.scratch, session.env)));
  const slot = await lend(session, checkout);
  const base = await snapshot(withPrivateIndex(checkout, join(slot.folder, 'checkout.index')), job.unseen);
  const place = { slot, needs: needsOf(job), head: await readHead(checkout), files: base };
  // Its git stays on the user's commit, of which the base is no more than a snapshot.
  const tree = { ...(await cloneAsWorkTree(session, checkout, place)), show: undefined };
  const journal = startJournal(session, job, undefined, { ...placeIn(slot, 'work', checkout), base, commits: false });
  return Lane.open(session, job, { copy: copyOf(session, job, tree, journal), close: async () => slot.release() });
}

/** The user's own folder, with no git and no check tree. Opening it writes nothing. */
export function openPlain(session: Session, job: Job): Promise<Lane> {
  const { root } = job.workspace;
  const journal = startJournal(session, job, undefined, { root, base: '', commits: false });
  return Lane.open(session, job, { copy: copyOf(session, job, { root, env: session.env }, journal) });
}

export function needsOf({ workspace: { root }, home, graph, settings }: Job): Needs {
  const { agentCommand = '', acpCommand = '', agentArg, verifyCmd, fixCmd, setupCmd, verifyTimeout } = settings;
  const filesIn = (commands: readonly string[]): string[] =>
    commands
      .flatMap((each) => each.split(/[\s'"=;&|]+/))
      .map((word) => resolve(home, word))
      .filter((path) => isInside(root, path) && !isInside(join(root, '.git'), path) && lookAt(path)?.isFile())
      .map((path) => relativePath(root, path));
  // A check such as `node dist/cli.js` must run what the change builds, and not the user's last build.
  const isBuilt = (path: string): boolean =>
    foldersAbove(path).some((folder) => !basename(folder).startsWith('.') && isOutputFolder(folder));
  const named = [
    ...filesIn([agentCommand, acpCommand, ...agentArg, ...fixCmd, ...setupCmd]),
    ...filesIn(verifyCmd).filter((path) => !isBuilt(path)),
  ];
  return {
    workspace: relativePath(root, home),
    usesNx: graph !== undefined,
    named,
    setupCmd,
    installMs: verifyTimeout,
  };
}

export function styleOf({ redactor, statePrefix }: Session, { store, project, settings }: Job): MessageStyle {
  const { autoCommitMessage: format, verify } = settings;
  // Here a phase's title may be an outsider's words, or an agent's.
  const isOnForge = settings.pr || issuesOf(store.state.plan).length > 0;
  const redact = isOnForge ? (text: string) => disarmFully(redactor.text(text)) : redactor.text;
  return { plan: store.layout.plan, project: project?.name, format, statePrefix, unverified: !verify, redact };
}

/** The run lets go of it in any case. */
async function lend(session: Session, checkout: Repo): Promise<Slot> {
  const slot = await takeSlot(session, checkout);
  session.defer(slot.release);
  return slot;
}

async function committing(
  session: Session,
  job: Job,
  setup: LanderSetup,
  slot: Slot,
): Promise<Pick<LaneParts, 'checkTree' | 'commits'>> {
  const checkTree = await CheckTree.open(session, setup.checkout, slot, needsOf(job));
  const hooks = new GitHooks(session, setup.checkout, checkTree, job.settings.verifyTimeout);
  return { checkTree, commits: { ...setup, hooks, tag: job.settings.autoTag } };
}

function copyOf(session: Session, job: Job, tree: WorkTree, journal: Journal): WorkingCopy {
  const store = new PlanStore(tree.root, job.store.layout, job.store.state.plan);
  const checkout = job.workspace.root;
  return new WorkingCopy({ session, tree, checkout, store, journal, id: job.folder.id, style: styleOf(session, job) });
}

function startJournal(
  session: Session,
  { store, mode, project, settings, unseen }: Job,
  path: string | undefined,
  tree: Pick<JournalData, 'root' | 'index' | 'base' | 'branch' | 'commits' | 'target'> & { unseen?: string[] },
): Journal {
  const { layout, state } = store;
  // A prompt's work stays in the tree, so there is nothing to recover.
  const journal = new Journal(mode.parksWork ? path : undefined, {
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

/** Whether, outside git, an option needs to know what has changed. */
function needsShadow(job: Job): boolean {
  const { settings, roles, constraints } = job;
  const isBlind = settings.stopOnNoChanges === 0 && !settings.diffStat && roles.size === 1 && !constraints;
  return !isBlind || needsCheckTree(job);
}
