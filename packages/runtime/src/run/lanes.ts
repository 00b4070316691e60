import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Checkout } from '../git/checkout.js';
import { git, type Repo } from '../git/git.js';
import { withIdentity } from '../git/repo.js';
import { snapshot, withPrivateIndex } from '../git/tree.js';
import { readIgnoreRules } from '../guard/ignores.js';
import { IN_PLACE, type Destination } from '../land/destination.js';
import { Lander } from '../land/land.js';
import type { MessageStyle } from '../land/messages.js';
import { Site } from '../land/site.js';
import { fromWorkspace } from '../loop/checks.js';
import type { Lane } from '../loop/context.js';
import { DIRECT } from '../process/launcher.js';
import type { Env } from '../process/start.js';
import { PlanStore } from '../state/store.js';
import { Journal, type JournalData } from '../state/local/journal.js';
import type { PlanFolder } from '../state/local/folders.js';
import { relativePath } from '../text/files.js';
import { createVerifier } from '../verify/create.js';
import type { Check, Verifier } from '../verify/verifier.js';
import type { Session } from '../session/session.js';
import type { Setup } from '../workspace/job.js';

/** What every lane of a run shares. */
export interface Stage {
  session: Session;
  setup: Setup;
  folder: PlanFolder;
  style: MessageStyle;
  checks?: readonly Check[];
}

/** One working tree, ready to be worked in. */
export interface Ground {
  checkout?: Checkout;
  journal: Journal;
  destination: Destination;
  /** For agents and checks, where the run's own would lead them out of the tree. */
  env?: Env;
  /** Called when the base has moved, with the files that differ. */
  onMove?(files: readonly string[]): Promise<void>;
  beforeChecks?(): Promise<void>;
  close(): Promise<void>;
}

/** The user's own tree, in which accepted work is committed. */
export async function committingGround(
  stage: Stage,
  at: { repo: Repo; base: string; branch?: string; journal: string; destination: Destination },
): Promise<Ground> {
  const { repo, base, branch, destination } = at;
  const checkout = await Checkout.open({ repo, base, branch, commits: true, unseen: stage.setup.unseen });
  const journal = startJournal(stage, at.journal, { root: repo.root, base, branch, commits: true });
  return { checkout, journal, destination, close: () => Promise.resolve(journal.remove()) };
}

/** The user's own tree, seen through snapshots. Their index and their branch stay as they are. */
export async function snapshotGround(stage: Stage, known: Repo | undefined, journalPath?: string): Promise<Ground> {
  const { setup, folder } = stage;
  const tracked = known ?? (await shadowRepository(stage));
  const repo = tracked && withPrivateIndex(tracked, join(folder.scratch, 'index'));
  const base = repo ? await snapshot(repo, setup.unseen) : '';
  const checkout = repo && (await Checkout.open({ repo, base, commits: false, unseen: setup.unseen }));
  const journal = startJournal(stage, journalPath, { root: setup.place.root, base, commits: false });
  return { checkout, journal, destination: IN_PLACE, close: () => Promise.resolve(journal.remove()) };
}

export function startJournal(
  { session, setup, style }: Stage,
  path: string | undefined,
  tree: Pick<JournalData, 'root' | 'base' | 'branch' | 'commits' | 'target' | 'holdsNothing'>,
): Journal {
  const { layout, state } = setup.store;
  const journal = new Journal(layout.plan === undefined ? undefined : path, {
    version: 1,
    tag: session.tag,
    layout,
    project: style.project,
    messageFormat: style.format,
    unseen: setup.unseen,
    iteration: state.progress.iteration,
    pending: [],
    ...tree,
  });
  session.journals.add(journal);
  return journal;
}

export async function openLane(stage: Stage, ground: Ground): Promise<Lane> {
  const { session, setup, folder, style } = stage;
  const { place, settings, constraints } = setup;
  const { checkout, journal, destination, close } = ground;
  const { root } = journal.data;
  const workspace = relativePath(place.root, place.workspace);
  try {
    const store = new PlanStore(root, setup.store.layout, setup.store.state.plan);
    const site = new Site({ checkout, store, journal, id: folder.id, style });
    const verifier = verifierFor(stage, join(root, workspace), ground);
    const look = async (files?: string[]): Promise<Pick<Lane['base'], 'survey' | 'ignores'>> => ({
      survey: await verifier.survey(
        files && { survey: lane.base.survey, files: fromWorkspace(workspace, files) },
        session.signal,
      ),
      ignores: checkout && (await readIgnoreRules(checkout.repo)),
    });
    const onMove = async (files: string[]): Promise<void> => {
      await ground.onMove?.(files);
      // A run that is stopping moves only to commit its state.
      if (!session.signal.aborted) lane.base = { ...lane.base, ...(await look(files)) };
    };
    const { emit, redactor } = session.channel;
    const lander = new Lander({ site, destination, emit, redact: redactor.text, tag: settings.autoTag, onMove });
    const base = { ...(await look()), red: [], suspect: [] };
    const lane: Lane = {
      cwd: join(root, workspace),
      workspace,
      site,
      lander,
      verifier,
      constraints,
      start: checkout?.base,
      base,
      close,
    };
    return lane;
  } catch (error) {
    await close();
    throw error;
  }
}

export function verifierFor(
  { session, setup, checks }: Pick<Stage, 'session' | 'setup' | 'checks'>,
  root: string,
  { env = session.env, beforeChecks }: Pick<Ground, 'env' | 'beforeChecks'> = {},
): Verifier {
  const { place, settings, contract, mode } = setup;
  const inWorktree = root !== place.workspace;
  return createVerifier({
    launcher: DIRECT,
    root,
    nx: place.graph !== undefined,
    project: place.project?.name,
    // The user's checkout may hold changes that a worktree lacks.
    graph: inWorktree ? undefined : place.graph,
    settings,
    env,
    checks,
    beforeChecks,
    inWorktree,
    requireTests: contract.requireTests,
    detect: mode === 'plan' || place.project !== undefined,
  });
}

/** Outside git, a repository in the temporary folder shows what has changed, for the options that need to know. */
async function shadowRepository({ session, setup, folder }: Stage): Promise<Repo | undefined> {
  const { settings, roles, constraints, place } = setup;
  if (settings.stopOnNoChanges === 0 && !settings.diffStat && roles.size === 1 && !constraints) return undefined;
  const gitDir = join(folder.scratch, 'shadow.git');
  const env = { ...session.env, GIT_DIR: gitDir, GIT_WORK_TREE: place.root };
  const repo: Repo = { root: place.root, gitDir, commonDir: gitDir, env };
  mkdirSync(join(gitDir, 'info'), { recursive: true });
  await git(repo, ['init', '--quiet']);
  writeFileSync(join(gitDir, 'info', 'exclude'), 'node_modules/\n.venv/\n');
  return withIdentity(repo);
}
