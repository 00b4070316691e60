import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { RalphError } from '../errors.js';
import type { IterationRecord } from '../events.js';
import { diffTrees, pathsOf } from '../git/change.js';
import { Checkout } from '../git/checkout.js';
import type { Repo } from '../git/git.js';
import { clearStaleLocks, openOperation, putHead, readHead } from '../git/head.js';
import { readCommits } from '../git/history.js';
import { excludeLocally, uncoveredAmong, uncoveredNote } from '../git/ignored.js';
import { nameCommits } from '../git/moves.js';
import { withIdentity } from '../git/repo.js';
import { ignoredAmong, overlookedPaths, restorePaths, snapshot, withPrivateIndex } from '../git/tree.js';
import { IN_PLACE, type Destination } from '../land/destination.js';
import { CommittingCopy } from '../lane/copies/committing.js';
import { PrivateFiles } from '../lane/copies/private-files.js';
import { SnapshotCopy } from '../lane/copies/snapshot.js';
import type { TrackedCopy } from '../lane/copies/tracked.js';
import { endProcesses } from '../process/end.js';
import { guarded } from '../process/guarded.js';
import { credentialPaths, homesOf } from '../sandbox/homes.js';
import type { Session } from '../session/session.js';
import { localRoot, planFolder } from '../state/local/folders.js';
import { BEAT_MS, Journal, readJournal, type JournalData } from '../state/local/journal.js';
import { stateFilesOf } from '../state/names.js';
import { filesOf, PlanStore, type Layout } from '../state/store.js';
import { isDraft } from '../text/files.js';
import { fence } from '../text/fences.js';
import { entriesOf } from '../text/folders.js';
import { belongsToLoop } from '../workspace/own-files.js';
import { overlookedByUser, undoKilledCall } from './call.js';
import { editsSince, surviving } from './edits.js';
import { returnLoan } from './loan.js';
import { positionOf } from './position.js';

export interface KilledRun {
  /** The working tree that it had. */
  repo: Repo;
  journal: string;
  /** Of a worktree: where its commits go. */
  destination?: Destination;
}

/**
 * Does what a normal stop would have done: saves the killed run's whole tree under an attempt ref, puts the plan and
 * the state back as its journal knew them, and commits the state. A kill during this is recovered from in turn.
 */
export async function recover(
  session: Session,
  { journal: path, destination, ...killedRun }: KilledRun,
): Promise<void> {
  const found = readJournal(path);
  if (!found) return;
  const { data, lastAliveMs } = found;
  const { layout, commits, branch } = data;
  const { plan } = layout;
  await endProcesses({ tag: data.tag });
  await clearStaleLocks(killedRun.repo, branch);

  // This comes before any option is read, and the tree may still hold what a sandboxed agent put there.
  const { root, env } = killedRun.repo;
  if (data.untrusted) session.defer(fence(root, credentialPaths(homesOf(env), env)));
  const known = await withIdentity({ ...killedRun.repo, env: data.untrusted ? guarded(env, [data.untrusted]) : env });
  if (plan === undefined || (!commits && data.carrying?.lent)) {
    // Work that is never committed stays in the tree.
    await returnLoan(session, known, data, path);
    data.carrying = undefined;
  }
  if (plan === undefined) return rmSync(path, { force: true });

  removeDrafts(killedRun.repo.root, layout, plan);
  const operation = commits && !destination && !data.carrying && openOperation(killedRun.repo);
  if (operation) {
    const message = `A run on ${plan} was killed, and a ${operation} is open in its tree.`;
    throw new RalphError(message, `Finish it, or run "git ${operation} --abort". Then run again.`);
  }

  const repo = commits ? known : withPrivateIndex(known, `${path}.index`);
  const { isElsewhere, keepsAgentsCommits, ...position } = await positionOf(repo, data, destination);
  const { base, pending, phase, ticksFrom } = position;
  if (isElsewhere) {
    await returnLoan(session, known, data, path);
    excludeLocally(known, await uncoveredAmong(known, Object.keys(data.ignored ?? {})));
    session.warn(`A run on ${plan} was killed, and you have changed branch since. The tree stays as it is.`);
    return rmSync(path, { force: true });
  }

  await undoKilledCall(session, known, data, lastAliveMs);

  // From here on the tree is being taken apart, so the journal names the whole of it.
  const edits = editsSince(repo.root, layout, lastAliveMs);
  const overlooked = commits ? await overlookedByUser(repo, data, lastAliveMs) : undefined;
  const checkout = overlooked && (await Checkout.open(repo, branch, overlooked));
  const { onDisk, ignored: privateFiles } = await snapshotOf(session, checkout ?? repo, { ...data, base }, lastAliveMs);
  const carrying = data.carrying ?? { base, tree: onDisk };
  const updated = {
    base,
    pending,
    phase,
    ticksFrom,
    ignored: privateFiles,
    overlooked,
    saved: undefined,
    committing: undefined,
    publishing: undefined,
  };
  const journal = new Journal(path, { ...data, ...updated, tag: session.tag, carrying });
  const own = filesOf(layout);
  const ignored = await ignoredAmong(repo, own);
  // No snapshot holds the user's edit to a file of rules that git overlooks.
  const rules = [...layout.contracts, ...layout.constraints];
  for (const each of await overlookedPaths(repo)) if (rules.includes(each)) ignored.add(each);
  await restorePaths(
    repo,
    base,
    own.filter((each) => !ignored.has(each)),
  );

  const { id } = planFolder(localRoot(repo, repo.root), plan);
  const style = {
    plan,
    project: data.project,
    format: data.messageFormat,
    statePrefix: data.statePrefix,
    redact: session.redactor.text,
  };
  const setup = { session, store: new PlanStore(repo.root, layout), journal, id, style };
  const copy = checkout
    ? new CommittingCopy({ ...setup, checkout, destination: destination ?? IN_PLACE, isUsers: !destination })
    : new SnapshotCopy({ ...setup, repo });
  const ref = await saveWork(copy, carrying, { onDisk, tip: position.tip });
  await copy.reloadStore();
  if (phase && data.iteration > copy.store.state.progress.iteration)
    copy.record({ kind: 'iteration', record: killed(data, phase, lastAliveMs) });
  if (phase && ref?.holdsWork && commits) copy.record({ kind: 'parked', key: phase.key, ref: ref.name });

  const survivors = destination ? [] : edits.map((edit) => [edit.path, surviving(copy.store, edit)] as const);
  await copy.landStop('killed');
  for (const [file, bytes] of survivors) if (bytes || !ignored.has(file)) copy.store.put(file, bytes);
  if (keepsAgentsCommits)
    session.warn("The agent's commits are published, or you have committed on top of them. So those stay, unverified.");

  const saved = ref ? `Its tree is saved as ${ref.name}` : 'It left no unsaved work';
  session.warn(`Recovered from a killed run on ${plan}. ${saved}, and the plan's marks are as that run knew them.`);
  if (destination) journal.write({ holdsNothing: true });
  else journal.remove();
}

/** The killed run's tree, without what git ignored when its iteration began and what the user has added to that. */
async function snapshotOf(
  session: Session,
  tree: Checkout | Repo,
  data: JournalData,
  lastAliveMs: number,
): Promise<{ onDisk: string; ignored: JournalData['ignored'] }> {
  const { base, unseen } = data;
  const repo = tree instanceof Checkout ? tree.repo : tree;
  const notes = new Journal(undefined, data);
  const privateFiles = new PrivateFiles(repo, notes, (paths) => session.warn(uncoveredNote(paths)));
  const take = (): Promise<string> =>
    privateFiles.leaveOut(base, (uncovered) => {
      const leftOut = [...unseen, ...uncovered];
      return tree instanceof Checkout ? tree.snapshot(base, leftOut) : snapshot(repo, leftOut);
    });
  await privateFiles.list();
  const whole = await take();
  // Release 0.1 kept no list, so the base's rules alone can tell.
  const madeAfter = data.ignored === undefined ? 0 : lastAliveMs + 4 * BEAT_MS;
  const onDisk = (await privateFiles.recognize(await diffTrees(repo, base, whole), madeAfter)) ? await take() : whole;
  return { onDisk, ignored: notes.data.ignored };
}

/** Parks the attempt with any commits that only HEAD holds, and leaves the base. Where nothing is committed, the work stays. */
async function saveWork(
  copy: TrackedCopy,
  attempt: NonNullable<JournalData['carrying']>,
  { onDisk, tip }: { onDisk: string; tip: string | undefined },
): Promise<{ name: string; holdsWork: boolean } | undefined> {
  const { repo, base } = copy;
  const { branch, commits } = copy.journal.data;
  const { files } = await diffTrees(repo, attempt.base, attempt.tree);
  const head = await readHead(repo);
  // A commit that has come in since the `tip` was read is dealt with as in a living run.
  const moved =
    commits && ((tip ?? head.commit) !== base || head.branch !== branch || openOperation(repo) !== undefined);
  const name = files.length > 0 || moved ? await copy.park(attempt.tree, 'killed', attempt.base) : undefined;
  // The run died with part of the attempt out of the tree. What is there may hold the user's edits as well.
  const isPartial = onDisk !== attempt.tree;
  const isExperiment = attempt.lent && (await copy.between(attempt.lent.tree, onDisk)).files.length === 0;
  if (isPartial && !isExperiment && (await copy.change()).files.length > 0) await copy.park(onDisk, 'killed');
  const taken =
    moved && head.commit && head.branch === branch ? await readCommits(repo, [head.commit, '--not', base]) : [];
  const others = taken.filter(({ kind }) => kind === undefined);
  if (others.length > 0) copy.session.warn(`Took ${nameCommits(others)} off the branch. ${name} keeps that.`);
  if (moved) await putHead(repo, { branch, commit: base }, tip);
  if (commits) await copy.discard(await copy.change());
  else if (isPartial) await restorePaths(repo, attempt.tree, pathsOf(await copy.writtenSince(attempt.tree)));
  copy.journal.write({ carrying: undefined });
  if (name === undefined) return undefined;
  // The base's state may not name the context snapshot yet, so that would pass for work, and hide an earlier attempt.
  return { name, holdsWork: files.some(({ path }) => !belongsToLoop(copy.store.layout, path)) };
}

function killed({ iteration }: JournalData, phase: IterationRecord['phase'], lastAliveMs: number): IterationRecord {
  const startedAt = new Date(lastAliveMs).toISOString();
  const nothing = { ms: 0, roles: [], checks: [], checksMs: 0, refusals: [], lessons: [] };
  const tier = { tier: 'standard', tierReason: 'not recorded' } as const;
  return { iteration, startedAt, phase, result: 'interrupted', ...tier, ...nothing, notes: ['The run was killed.'] };
}

/** Ralph's files are replaced through drafts beside them. */
function removeDrafts(root: string, layout: Layout, plan: string): void {
  const below = ['context', 'kept'].map((name) => join(stateFilesOf(plan).folder, name));
  for (const folder of new Set([...filesOf(layout).map(dirname), ...below])) {
    for (const { name } of entriesOf(join(root, folder))) if (isDraft(name)) rmSync(join(root, folder, name));
  }
}
