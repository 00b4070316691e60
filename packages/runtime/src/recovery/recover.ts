import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { RalphError } from '../errors.js';
import type { IterationRecord } from '../events.js';
import { diffTrees, readBlobs } from '../git/change.js';
import { Checkout } from '../git/checkout.js';
import type { Repo } from '../git/git.js';
import { clearStaleLocks, openOperation, putHead, readHead } from '../git/head.js';
import { withIdentity } from '../git/repo.js';
import { ignoredAmong, restorePaths, withPrivateIndex } from '../git/tree.js';
import { IN_PLACE, type Destination } from '../land/destination.js';
import { Lander } from '../land/land.js';
import { Site } from '../land/site.js';
import { reconcileContract } from '../options/contract.js';
import { parsePlan } from '../plan/read.js';
import { reconcilePlan } from '../plan/reconcile.js';
import { withoutNewTicks } from '../plan/untick.js';
import { endProcesses } from '../process/end.js';
import { PlanStore, filesOf, type Layout } from '../state/store.js';
import { BEAT_MS, Journal, readJournal, type JournalData } from '../state/local/journal.js';
import { localRoot, planFolder } from '../state/local/folders.js';
import { stateFilesOf } from '../state/names.js';
import { readIfPresent } from '../text/files.js';
import { standingOf, type Standing } from './position.js';
import type { Session } from '../session/session.js';

export interface Wreck {
  /** The working tree that the dead run had. */
  repo: Repo;
  journal: string;
  /** Of a worktree: where its commits go. */
  destination?: Destination;
}

/**
 * Makes the stop that a killed run never made: saves its whole tree under an attempt ref, puts the plan and the
 * state back as its journal knew them, and commits the state. A kill during this is recovered from in turn.
 */
export async function recover(session: Session, { journal: path, destination, ...wreck }: Wreck): Promise<void> {
  const found = readJournal(path);
  const plan = found?.data.layout.plan;
  if (!found || plan === undefined) return;
  const { data, lastAliveMs } = found;
  const { layout, commits, branch, unseen } = data;
  await endProcesses({ tag: data.tag });
  await clearStaleLocks(wreck.repo, branch);
  removeDrafts(wreck.repo.root, layout, plan);
  const operation = commits && !destination && !data.carrying && openOperation(wreck.repo);
  if (operation) {
    const message = `A run on ${plan} was killed, and a ${operation} is open in its tree.`;
    throw new RalphError(message, `Finish it, or run "git ${operation} --abort". Then run again.`);
  }

  const known = await withIdentity(wreck.repo);
  const repo = commits ? known : withPrivateIndex(known, `${path}.index`);
  const standing = await standingOf(repo, data, destination);
  const edits = editsSince(repo.root, layout, lastAliveMs);
  const checkout = await Checkout.open({ repo, base: standing.base, commits, branch, unseen });
  if (standing.isElsewhere) {
    session.channel.say(
      'warn',
      `A run on ${plan} was killed, and you have changed branch since. The tree stays as it is.`,
    );
    return rmSync(path, { force: true });
  }

  // From here on the tree is being taken apart, so the journal names the whole of it.
  const tree = await checkout.snapshot();
  const whole = data.carrying ?? { base: standing.base, tree };
  const journal = new Journal(path, { ...data, ...settled(standing), tag: session.tag, carrying: whole });
  const own = filesOf(layout);
  const ignored = await ignoredAmong(repo, own);
  await restorePaths(
    repo,
    standing.base,
    own.filter((each) => !ignored.has(each)),
  );

  const { id } = planFolder(localRoot(repo, repo.root), plan);
  const style = { plan, project: data.project, format: data.messageFormat, redact: session.channel.redactor.text };
  const site = new Site({ checkout, store: new PlanStore(repo.root, layout), journal, id, style });
  const ref = await saveWork(site, whole, tree);
  await site.reloadStore();
  const { phase, iteration } = journal.data;
  if (phase && iteration > site.store.state.progress.iteration)
    site.record({ kind: 'iteration', record: killed(journal.data, phase, lastAliveMs) });
  if (phase && ref?.holdsWork && commits) site.record({ kind: 'parked', key: phase.key, ref: ref.name });

  const { emit, redactor } = session.channel;
  const lander = new Lander({ site, destination: destination ?? IN_PLACE, emit, redact: redactor.text });
  const survivors = destination ? [] : edits.map((edit) => [edit.path, surviving(site.store, edit)] as const);
  await lander.landState({ kind: 'stop', iteration, what: 'stopped - killed' });
  for (const [file, bytes] of survivors) if (bytes || !ignored.has(file)) site.store.put(file, bytes);
  if (standing.keepsAgentsCommits) {
    await untickSince(site.store, repo, data.base);
    session.channel.say('warn', "You have committed on top of the agent's commits, so those stay, unverified.");
  }

  const saved = ref ? `Its tree is saved as ${ref.name}` : 'It left no unsaved work';
  session.channel.say(
    'warn',
    `Recovered from a killed run on ${plan}. ${saved}, and the plan's marks are as that run knew them.`,
  );
  if (destination) journal.write({ holdsNothing: true });
  else journal.remove();
}

function settled({ base, pending, phase }: Standing): Partial<JournalData> {
  return { base, pending, phase, committing: undefined, publishing: undefined };
}

/** Parks the attempt with any commits that only HEAD holds, and leaves the base. Where nothing is committed, the work stays. */
async function saveWork(
  site: Site,
  whole: { base: string; tree: string },
  onDisk: string,
): Promise<{ name: string; holdsWork: boolean } | undefined> {
  const { checkout } = site;
  if (!checkout) return undefined;
  const { repo, base, branch, commits } = checkout;
  const change = await diffTrees(repo, whole.base, whole.tree);
  const head = await readHead(repo);
  const moved = commits && (head.commit !== base || head.branch !== branch || openOperation(repo) !== undefined);
  const name = change.files.length > 0 || moved ? await site.park(whole.tree, 'killed', whole.base) : undefined;
  // The run died with half of the attempt out of the tree. What is there may hold the user's edits as well.
  if (onDisk !== whole.tree && (await site.work()).files.length > 0) await site.park(onDisk, 'killed');
  if (moved) await putHead(repo, { branch, commit: base });
  if (commits) await site.discard(await site.work());
  site.journal.write({ carrying: undefined });
  return name === undefined ? undefined : { name, holdsWork: site.withoutOwn(change).files.length > 0 };
}

interface Edit {
  path: string;
  bytes: Buffer | undefined;
  /** Written after the run's death, and so by the user. */
  late: boolean;
}

function editsSince(root: string, { plan = '', contracts, constraints }: Layout, lastAliveMs: number): Edit[] {
  return [plan, ...contracts, ...constraints].map((path) => ({
    path,
    bytes: readIfPresent(join(root, path)),
    late: (statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0) > lastAliveMs + 4 * BEAT_MS,
  }));
}

/** The user's later edits stand, but for ticks, which an agent that outlived its run may have made. */
function surviving(store: PlanStore, { path, bytes, late }: Edit): Buffer | undefined {
  const { plan } = store.state;
  if (path === store.layout.plan)
    return late && bytes ? withoutNewTicks(plan, bytes) : reconcilePlan(plan, bytes).plan.bytes;
  if (late) return bytes;
  const held = store.held.get(path);
  return store.layout.contracts.includes(path) ? reconcileContract(held, bytes).bytes : held;
}

async function untickSince(store: PlanStore, repo: Repo, base: string): Promise<void> {
  const { plan = '' } = store.layout;
  const [known] = (await readBlobs(repo, [`${base}:${plan}`])).values();
  const bytes = store.held.get(plan);
  if (known && bytes) store.put(plan, withoutNewTicks(parsePlan(known, plan), bytes));
}

function killed({ iteration }: JournalData, phase: IterationRecord['phase'], lastAliveMs: number): IterationRecord {
  const startedAt = new Date(lastAliveMs).toISOString();
  const nothing = { ms: 0, roles: [], checks: [], checksMs: 0, refusals: [], lessons: [] };
  const tier = { tier: 'standard', tierReason: 'not recorded' } as const;
  return { iteration, startedAt, phase, result: 'interrupted', ...tier, ...nothing, notes: ['The run was killed.'] };
}

/** A file is replaced through a draft beside it, named with a number at the end. */
function removeDrafts(root: string, layout: Layout, plan: string): void {
  const { folder } = stateFilesOf(plan);
  const anyName = ['context', 'kept'].map((name) => `${folder}/${name}/*`);
  for (const path of [...filesOf(layout), ...anyName]) {
    const parent = join(root, dirname(path));
    for (const name of existsSync(parent) ? readdirSync(parent) : []) {
      const original = /^(.+)\.\d{4,10}$/.exec(name)?.[1];
      if (original && [original, '*'].includes(basename(path))) rmSync(join(parent, name), { force: true });
    }
  }
}
