import { existsSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { branchDestination } from '../../deliver/branch.js';
import { IN_PLACE, WorkWaits, type Destination } from '../../deliver/destination.js';
import { RalphError } from '../../errors.js';
import type { IterationRecord } from '../../events.js';
import { isEmptyBlob, pathsOf, type ChangedFile } from '../../git/change.js';
import { git, type Repo } from '../../git/git.js';
import { clearStaleLocks, openOperation, readHead } from '../../git/head.js';
import { readCommits } from '../../git/history.js';
import { ignoredAmong } from '../../git/ignored.js';
import { findRepo, removeWorktree, withIdentity } from '../../git/repo.js';
import { overlookedPaths, restorePaths } from '../../git/tree.js';
import { copyIndex, viewOf } from '../../git/view.js';
import { promptPlan } from '../../plan/draft.js';
import { reconcilePlan, withoutNewTicks } from '../../plan/reconcile.js';
import { endProcesses } from '../../process/end.js';
import { guarded } from '../../process/guarded.js';
import { reconcileWithin } from '../../record/contracts.js';
import { planFolder } from '../../record/local/folders.js';
import { isAfterDeath, Journal, readJournal, type JournalData } from '../../record/local/journal.js';
import { stateFilesOf } from '../../record/names.js';
import { filesOf, PlanStore, type Layout } from '../../record/store.js';
import { credentialPaths } from '../../sandbox/homes.js';
import type { Session } from '../../session/session.js';
import { fence } from '../../text/fences.js';
import { entriesOf, isDraft, readIfPresent, removeDurably } from '../../text/files.js';
import type { Job } from '../../workspace/job.js';
import { belongsToLoop } from '../../workspace/own-files.js';
import { CheckoutHead, nameCommits } from '../checkout-head.js';
import { Committer } from '../lander.js';
import { rescueNested } from '../tree.js';
import { WorkingCopy } from '../working-copy.js';
import { restoreSavedFiles, undoExperiment } from './earlier.js';
import { positionInCheckout, positionInClone } from './position.js';

/**
 * Does what a normal stop would have done: saves the killed run's work under an attempt ref, puts the plan and the state
 * back as its journal knew them, and commits the state. A kill during this is recovered from in turn.
 * `destination` is given where the run had a clone.
 */
export async function recover(session: Session, given: Repo, path: string, destination?: Destination): Promise<void> {
  const found = readJournal(path);
  if (!found) return discardUnreadable(session, path);
  const { data: written, lastAliveMs } = found;
  const { layout, commits, branch, untrusted } = written;
  await endProcesses({ tag: written.tag });
  await clearStaleLocks(given, branch);
  // This comes before any option is read, and the tree may still hold what a sandboxed agent put there.
  const root = destination ? written.root : given.root;
  if (untrusted) session.defer(fence(root, credentialPaths(given.env)));
  const checkout = await withIdentity({ ...given, env: untrusted ? guarded(given.env, [untrusted]) : given.env });
  const operation = commits && !destination && layout.plan && !written.carrying && openOperation(checkout);
  if (operation) {
    const message = `A run on ${layout.plan} was killed, and a ${operation} is open in its tree.`;
    throw new RalphError(message, `Finish it, or run "git ${operation} --abort". Then run again.`);
  }
  restoreSavedFiles(session, checkout, written, lastAliveMs);

  const position = await (destination
    ? positionInClone(checkout, written, destination)
    : positionInCheckout(checkout, written));
  const data = { ...(position?.data ?? written), tag: session.tag, publishing: undefined, committing: undefined };
  const repo = await viewOfKilled(checkout, { ...data, root }, `${path}.index`);
  const copyWith = (store: PlanStore, journal: Journal): WorkingCopy => {
    const { id } = planFolder('', layout.plan);
    const { project, messageFormat: format, statePrefix } = data;
    const style = { plan: layout.plan, project, format, statePrefix, redact: session.redactor.text };
    const tree = { root, repo, env: session.env };
    return new WorkingCopy(session, tree, journal, { checkout: checkout.root, store, id, style, wasKilled: true });
  };

  if (layout.plan !== undefined) removeDrafts(root, layout, layout.plan);
  // The agent may have left a plan that cannot be read.
  const noPlan = new PlanStore(root, { contracts: [], constraints: [] }, promptPlan(''));
  const files = copyWith(noPlan, new Journal(undefined, data));
  await files.begin(data.iteration, data.phase);
  const staysInTree = !commits || !position || layout.plan === undefined;
  if (staysInTree) await undoExperiment(files, data, await readHead(checkout));
  const onDisk = staysInTree ? (await files.change()).tree : await withoutTornFiles(files);
  if (!position)
    session.warn(`A run on ${layout.plan} was killed, and you have changed branch since. The tree stays as it is.`);
  if (!position || layout.plan === undefined) return forget(path);

  // From here on the tree is being taken apart, so the journal names the whole of it.
  const attempt = (commits && data.carrying) || { base: data.base, tree: onDisk };
  const journal = new Journal(path, { ...files.journal.data, carrying: attempt, saved: undefined });
  const edits = destination ? [] : editsSince(root, layout, lastAliveMs);
  const ignored = await restoreOwnFiles(repo, layout, data.base);
  const copy = copyWith(new PlanStore(root, layout), journal);
  if (position.hasLanded) await copy.own.committable().then(() => copy.settle(data.base));
  const head = commits && !destination ? new CheckoutHead(checkout, branch) : undefined;
  const taken = position.tip ? await readCommits(checkout, [position.tip, '--not', data.base]) : [];
  const ref = await saveWork(copy, attempt, onDisk);
  await head?.move(data.base, position.tip);

  await copy.own.reload();
  const { phase, iteration } = data;
  if (phase && iteration > copy.store.state.progress.iteration)
    copy.record({ kind: 'iteration', record: killed(data, phase, lastAliveMs) });
  if (phase && ref && commits) copy.record({ kind: 'parked', key: phase.key, ref });
  journal.write({ carrying: undefined });
  const survivors = edits.map((edit) => [edit.path, surviving(copy.store, edit)] as const);
  if (commits) await new Committer(copy, { checkout, head, destination: destination ?? IN_PLACE }).landStop('killed');
  for (const [file, bytes] of survivors) if (bytes || !ignored.has(file)) copy.store.put(file, bytes);
  if (destination) await rescueNested(session, checkout, repo);

  if (taken.length > 0) session.warn(`Took ${nameCommits(taken)} off the branch and into the attempt.`);
  if (data.ticksFrom)
    session.warn('Commits have come onto the branch since the killed run began. They stay, unverified.');
  const saved = ref ? `Its tree is saved as ${ref}` : 'It left no unsaved work';
  const marks = "the plan's marks are as that run knew them";
  session.warn(`Recovered from a killed run on ${layout.plan}. ${saved}, and ${marks}.`);
  copy.release();
  forget(path);
}

/** Recovers the clones that a killed run left of a plan, and tells whether there were any. The caller holds the checkout. */
export async function recoverClones(session: Session, { workspace, folder }: Job): Promise<boolean> {
  const { repo } = workspace;
  if (!repo) return false;
  const paths = entriesOf(folder.lanes).flatMap(({ name }) => (name.endsWith('.json') ? join(folder.lanes, name) : []));
  for (const path of paths) {
    const data = readJournal(path)?.data;
    const destination = branchDestination({
      repo,
      id: folder.id,
      exclusively: IN_PLACE.exclusively,
      branch: data?.target,
    });
    if (!data?.holdsNothing)
      await recover(session, repo, path, destination).catch((error: unknown) => {
        // Its state is safe on a branch, which the error names.
        if (error instanceof WorkWaits) forget(path);
        throw error;
      });
    if (data && data.index === undefined) await removeWorktree(repo, data.root);
  }
  if (existsSync(folder.lanes)) removeDurably(folder.lanes);
  return paths.length > 0;
}

/** Earlier releases did not flush their journals. Without one, nothing tells the agent's work from the user's. */
function discardUnreadable(session: Session, path: string): void {
  if (!existsSync(path)) return;
  session.warn(`A run was killed, and its journal ${path} cannot be read. Look for what it left with "git status".`);
  forget(path);
}

function forget(journal: string): void {
  rmSync(`${journal}.index`, { force: true });
  removeDurably(journal);
}

/** A power cut empties files that were written shortly before, as does a kill in mid-write. That is nobody's work. */
async function withoutTornFiles(copy: WorkingCopy): Promise<string> {
  const { tree, files } = await copy.change();
  const torn = files.filter(({ status, after }) => status === 'modified' && isEmptyBlob(after));
  if (torn.length === 0) return tree;
  await copy.take(copy.base, pathsOf(torn));
  return (await copy.change()).tree;
}

/** Its index holds the base. A clone that has been deleted is written again, since the journal's state has yet to land. */
async function viewOfKilled(checkout: Repo, { root, index, base }: JournalData, scratch: string): Promise<Repo> {
  const isThere = entriesOf(root).length > 0;
  // The copy tells which files a sparse checkout leaves out.
  const own = isThere && (index ?? join(findRepo(root, {})?.gitDir ?? root, 'index'));
  copyIndex(own || join(root, 'index'), scratch);
  mkdirSync(root, { recursive: true });
  const repo = viewOf(checkout, root, scratch);
  const read = (): Promise<string> => git(repo, ['read-tree', '--reset', ...(isThere ? [] : ['-u']), base]);
  // A power cut may have torn the index.
  await read().catch(() => rm(scratch, { force: true }).then(read));
  return repo;
}

/** Ralph's files are replaced through drafts beside them. */
function removeDrafts(root: string, layout: Layout, plan: string): void {
  const below = ['context', 'kept'].map((name) => join(stateFilesOf(plan).folder, name));
  for (const folder of new Set([...filesOf(layout).map(dirname), ...below].map((each) => join(root, each))))
    for (const { name } of entriesOf(folder)) if (isDraft(name)) rmSync(join(folder, name));
}

/** Returns those that git ignores or overlooks, and so cannot put back. */
async function restoreOwnFiles(repo: Repo, layout: Layout, base: string): Promise<Set<string>> {
  const own = filesOf(layout);
  const unseen = new Set([...(await ignoredAmong(repo, own)), ...(await overlookedPaths(repo))]);
  const tracked = own.filter((each) => !unseen.has(each));
  await restorePaths(repo, base, tracked);
  return unseen;
}

/** The plan or one of its rules, as the tree holds it. A `late` edit came after the run's death, and so is the user's. */
type Edit = { path: string; bytes: Buffer | undefined; late: boolean };

function editsSince(root: string, { plan = '', contracts, constraints }: Layout, lastAliveMs: number): Edit[] {
  return [plan, ...contracts, ...constraints].map((path) => ({
    path,
    bytes: readIfPresent(join(root, path)),
    late: isAfterDeath(statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0, lastAliveMs),
  }));
}

/** The user's later edits stand, but for ticks, which an agent that outlived its run may have made. */
function surviving(store: PlanStore, { path, bytes, late }: Edit): Buffer | undefined {
  const { plan } = store.state;
  if (path === store.layout.plan)
    return late && bytes ? withoutNewTicks(plan, bytes) : reconcilePlan(plan, bytes).plan.bytes;
  if (late) return bytes;
  return store.layout.contracts.includes(path) ? reconcileWithin(store, path, bytes).bytes : store.held.get(path);
}

type Carried = NonNullable<JournalData['carrying']>;

/** Parks the attempt, and returns its ref if it holds work. Where nothing is committed, the work also stays. */
async function saveWork(copy: WorkingCopy, attempt: Carried, onDisk: string): Promise<string | undefined> {
  const { base, journal, store } = copy;
  // A context snapshot that the base does not name yet is no work.
  const isWork = ({ path }: ChangedFile): boolean => !belongsToLoop(store.layout, path);
  const holdsWork = async (since: string, tree: string): Promise<boolean> =>
    (await copy.diff(since, tree)).files.some(isWork);
  const hasEdits = (await copy.diff(attempt.base, attempt.tree)).files.length > 0;
  const ref = hasEdits ? await copy.park(attempt.tree, 'killed', attempt.base) : undefined;
  // The run died with part of the attempt out of the tree. What is there may hold the user's edits as well.
  const isOther = (await holdsWork(attempt.lent?.tree ?? attempt.tree, onDisk)) && (await holdsWork(base, onDisk));
  if (isOther) await copy.park(onDisk, 'killed');
  if (journal.data.commits) {
    await copy.take(base, pathsOf((await copy.between(base, onDisk)).files));
    await copy.setAside('ignored files');
  }
  return (await holdsWork(attempt.base, attempt.tree)) ? ref : undefined;
}

function killed({ iteration }: JournalData, phase: IterationRecord['phase'], lastAliveMs: number): IterationRecord {
  const startedAt = new Date(lastAliveMs).toISOString();
  const nothing = { ms: 0, roles: [], checks: [], checksMs: 0, refusals: [], lessons: [] };
  const tier = { tier: 'standard', tierReason: 'not recorded' } as const;
  return { iteration, startedAt, phase, result: 'interrupted', ...tier, ...nothing, notes: ['The run was killed.'] };
}
