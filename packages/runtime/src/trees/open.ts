import { basename, join, resolve } from 'node:path';
import type { Destination } from '../deliver/destination.js';
import type { MessageStyle } from '../deliver/messages.js';
import type { Repo } from '../git/git.js';
import { readHead } from '../git/head.js';
import { foldersAbove, ignoredAmong } from '../git/ignored.js';
import { shadowRepository, withIdentity } from '../git/repo.js';
import { bringIntoSight, snapshot } from '../git/tree.js';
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
import { Lane, needsCheckTree } from './lane.js';
import type { Needs } from './packages/supplies.js';
import { placeIn, takeSlot, viewOfCheckout, type Slot } from './slots.js';
import { openWorkTree, rescueNested, type WorkTree } from './tree.js';
import { WorkingCopy } from './working-copy.js';
import { wordsIn } from '../checks/steps.js';

/** Where a committing lane starts, and where its commits go. */
interface Route {
  /** The user's checkout. */
  repo: Repo;
  base: string;
  branch?: string;
  destination: Destination;
}

/** What tells one kind of lane from another. */
interface Opening {
  tree: WorkTree;
  start: Pick<JournalData, 'base'> & Partial<JournalData>;
  /** Absent where a kill would leave nothing to recover. */
  journalPath?: string;
  /** The slot with its check tree. */
  checksIn?: Slot;
  commits?: LanderSetup;
  close?(journal: Journal): Promise<void> | void;
}

/** A clone of Ralph's own, from which accepted work lands. `number` tells the lanes of a run apart. */
export async function openInClone(session: Session, job: Job, route: Route, number: number): Promise<Lane> {
  const { repo: checkout, branch: target, destination } = route;
  const base = await destination.tip(route.base);
  const slot = await takeSlot(session, checkout);
  const needs = needsOf(job);
  // Git brings neither an agent's script that is not committed, nor state that it ignores.
  const named = [...needs.named, ...(await ignoredAmong(checkout, job.store.paths))];
  const head = { branch: target, commit: base };
  const opened = await openWorkTree(session, slot, { ...needs, named }, { tree: base, head });
  const tree = { ...opened, show: (commit: string) => opened.clone.show({ ...head, commit }) };
  await bringIntoSight(tree.repo, ownPathsOf(job.store.layout));

  const journalPath = join(job.folder.lanes, `${number}.json`);
  slot.reserve(journalPath);
  const unseen = needs.named.filter((each) => tree.supplies.paths.includes(each));
  const start = { ...placeIn(slot, 'work'), base, target, unseen };
  const close = async (journal: Journal): Promise<void> => {
    await rescueNested(session, checkout, tree.repo);
    journal.remove();
    slot.reserve(undefined);
    slot.release();
  };
  const commits = { checkout, destination };
  session.say('info', `Working in ${tree.root}.`);
  return openLane(session, job, { tree, start, journalPath, checksIn: slot, commits, close });
}

/** The user's checkout, in which accepted work is committed. */
export async function openInPlace(session: Session, job: Job, route: Route): Promise<Lane> {
  const { repo: checkout, base, branch, destination } = route;
  // State that is out of sight would be written anew, without its history.
  await bringIntoSight(checkout, ownPathsOf(job.store.layout));
  const commits = { checkout, destination, head: new CheckoutHead(checkout, branch) };
  return openLane(session, job, { ...(await inCheckout(session, job, checkout)), start: { base, branch }, commits });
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
  if (!job.workspace.repo && !needsShadow(job)) return openPlain(session, job);
  const place = await inCheckout(session, job, await repositoryOf(session, job));
  const start = { base: base ?? (await snapshot(place.tree.repo as Repo, job.unseen)) };
  return openLane(session, job, { ...place, start, ...(onlyLooks && { journalPath: undefined }) });
}

/** A clone with the user's files as they are, for agents that only read. Nothing leaves it. */
export async function openCopy(session: Session, job: Job): Promise<Lane> {
  const slot = await takeSlot(session, await repositoryOf(session, job));
  const base = await snapshot(viewOfCheckout(slot), job.unseen);
  // Its git stays on the user's commit, of which the base is no more than a snapshot.
  const tree = await openWorkTree(session, slot, needsOf(job), { tree: base, head: await readHead(slot.checkout) });
  return openLane(session, job, { tree, start: { ...placeIn(slot, 'work'), base }, close: slot.release });
}

/** The user's own folder, with no git and no check tree. Opening it writes nothing. */
export function openPlain(session: Session, job: Job): Promise<Lane> {
  return openLane(session, job, { tree: { root: job.workspace.root, env: session.env }, start: { base: '' } });
}

export function needsOf({ workspace: { root }, home, graph, settings }: Job): Needs {
  const { agentCommand = '', acpCommand = '', agentArg, verifyCmd, fixCmd, setupCmd, verifyTimeout } = settings;
  const filesIn = (commands: readonly string[]): string[] =>
    commands
      .flatMap(wordsIn)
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
  const workspace = relativePath(root, home);
  return { workspace, usesNx: graph !== undefined, named, setupCmd, installMs: verifyTimeout };
}

export function styleOf({ redactor, statePrefix }: Session, { store, project, settings }: Job): MessageStyle {
  const { autoCommitMessage: format, verify } = settings;
  // Here a phase's title may be an outsider's words, or an agent's.
  const isOnForge = settings.pr || issuesOf(store.state.plan).length > 0;
  const redact = isOnForge ? (text: string) => disarmFully(redactor.text(text)) : redactor.text;
  return { plan: store.layout.plan, project: project?.name, format, statePrefix, unverified: !verify, redact };
}

async function repositoryOf({ env }: Session, { workspace, folder }: Job): Promise<Repo> {
  return withIdentity(workspace.repo ?? (await shadowRepository(workspace.root, folder.scratch, env)));
}

async function inCheckout(session: Session, job: Job, checkout: Repo): Promise<Omit<Opening, 'start'>> {
  const slot = await takeSlot(session, checkout);
  const tree = { root: checkout.root, repo: viewOfCheckout(slot), env: session.env };
  return { tree, journalPath: treeFolderOf(job.workspace).journal, checksIn: slot, close: slot.release };
}

async function openLane(session: Session, job: Job, opening: Opening): Promise<Lane> {
  const { tree, checksIn, commits, close } = opening;
  const { settings, workspace, folder } = job;
  const { layout, state } = job.store;
  // A prompt's work stays in the tree, so there is nothing to recover.
  const journal = new Journal(layout.plan === undefined ? undefined : opening.journalPath, {
    version: JOURNAL_VERSION,
    tag: session.tag,
    untrusted: session.env[GUARD_VARIABLE],
    root: tree.root,
    layout,
    project: job.project?.name,
    messageFormat: settings.autoCommitMessage,
    statePrefix: session.statePrefix,
    commits: commits !== undefined,
    unseen: job.unseen,
    iteration: state.progress.iteration,
    pending: [],
    ...opening.start,
  });
  session.journals.add(journal);
  const [store, style] = [new PlanStore(tree.root, layout, state.plan), styleOf(session, job)];
  const copy = new WorkingCopy(session, tree, journal, { checkout: workspace.root, store, id: folder.id, style });
  const checkTree = checksIn && (await CheckTree.open(session, checksIn, needsOf(job)));
  const hooks = commits && checkTree && new GitHooks(session, commits.checkout, checkTree, settings.verifyTimeout);
  const lander = commits && { ...commits, hooks, tag: settings.autoTag };
  return Lane.open(session, job, { copy, checkTree, commits: lander, close: () => close?.(journal) });
}

/** Whether, outside git, an option needs to know what has changed. */
function needsShadow(job: Job): boolean {
  const { settings, roles, constraints } = job;
  const isBlind = settings.stopOnNoChanges === 0 && !settings.diffStat && roles.size === 1 && !constraints;
  return !isBlind || needsCheckTree(job);
}
