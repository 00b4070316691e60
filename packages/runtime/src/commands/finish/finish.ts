import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { refuseWhileWorkWaits } from '../../deliver/branch.js';
import { statePrefixes } from '../../deliver/messages.js';
import { RalphError, UsageError } from '../../errors.js';
import { commitTree } from '../../git/commit.js';
import { git, type Repo } from '../../git/git.js';
import { readHead, refuseOpenOperation } from '../../git/head.js';
import { isOfPlan, planCommits } from '../../git/history.js';
import { ignoredAmong } from '../../git/ignored.js';
import { treeWith } from '../../git/view.js';
import { isFinished, isOpen, type Plan } from '../../plan/plan.js';
import { parsePlan } from '../../plan/read.js';
import { archivingOf, type Archiving } from '../../record/archive.js';
import { describePlan, type Description } from '../../record/description/description.js';
import { withIdentity } from '../../git/repo.js';
import { closingIssues } from '../../plan/origins.js';
import { workOf } from '../../record/description/work.js';
import type { State } from '../../record/entries.js';
import { isClosed } from '../../record/progress.js';
import { lockPlan } from '../../session/locks.js';
import { Session } from '../../session/session.js';
import { refuseKilled, statusOf, storeOf } from '../status.js';
import { replaceFile } from '../../text/files.js';
import { isRecord, parseJson } from '../../text/json.js';
import { count, listSome, oneLine } from '../../text/words.js';
import { takeCheckout } from '../../trees/recovery/checkout.js';
import { completePutAway, hasBegun, pendingPutAway, preparePutAway, shelfFor } from '../../trees/recovery/put-away.js';
import { belongsToLoop } from '../../workspace/own-files.js';
import {
  findWorkspace,
  loopsAround,
  type KnownLoop,
  type Selection,
  type Workspace,
} from '../../workspace/workspace.js';
import { redactorFor } from '../../workspace/secrets.js';
import { refuseWhileHeld } from '../../record/local/lock.js';
import { rebuild, tailFrom } from './tidy.js';
import { isConventionalBefore, Wording } from './wording.js';
import { uncommittedPaths } from '../../git/change.js';

export interface FinishRequest extends Selection {
  /** Also rebuild the plan's unpublished commits as one for each phase, with no state in them. */
  tidy?: boolean;
}

export interface Finished {
  /** Where the plan was and where it is now, from the repository's root. */
  plan: string;
  archive: string;
  description: Description;
  /** Absolute. It has the state files as they were, and the description. */
  kept: string;
  /** Absent where nothing was committed. */
  commit?: string;
  /** The ref that holds the branch as it was before `tidy`. */
  oldTip?: string;
  notes: string[];
}

type Finishing = Archiving & { loop: KnownLoop; tidy: boolean };

/** Commits that are written, and that no ref holds yet. */
interface Prepared {
  /** Absent where nothing can be committed. */
  move?: { from: string; to: string; rebuilds: boolean };
  notes: string[];
}

/** Puts a closed plan away, so that the next can start. After a kill, calling it again completes it. */
export async function finishPlan({ tidy = false, ...selection }: FinishRequest = {}): Promise<Finished> {
  const session = new Session({ env: selection.env });
  try {
    if (session.env.RALPH_ROLE) throw new RalphError('An agent may not finish a plan.', 'Leave that to the user.');
    const workspace = findWorkspace({ ...selection, env: session.env });
    refuseWhileHeld(workspace);

    const cutShort = pendingPutAway<Finished>(workspace);
    session.defer((await takeCheckout(session, workspace, { loop: 'finish' })).release);
    if (cutShort?.result && (await hasBegun(workspace, cutShort))) return cutShort.result;

    const loop = chooseLoop(workspace);
    refuseKilled(statusOf(workspace, loop));
    await lockPlan(session, loop.folder, loop.plan);
    session.redactor = redactorFor(workspace, session.env);
    return await putAway(session, workspace, loop, tidy);
  } finally {
    session.end();
  }
}

/** Everything is written and noted first. One move of the branch then decides whether it has happened. */
async function putAway(session: Session, workspace: Workspace, loop: KnownLoop, tidy: boolean): Promise<Finished> {
  const { plan } = loop;
  const now = new Date();
  const { text: redact } = session.redactor;
  const store = storeOf(workspace.root, plan, workspace.planTag);
  refuseOpen(store.state);
  const archiving = archivingOf(store, redact(store.state.plan.title), now);
  const { state, iterations, archive, contents } = archiving;
  const repo = workspace.repo && (await withIdentity(workspace.repo));
  if (tidy && !repo) throw new RalphError('--tidy needs a git repository.', 'Leave the option out.');
  const { move, notes }: Prepared = repo
    ? await prepareCommits(session, repo, { ...archiving, loop, tidy })
    : { notes: [] };

  const shelf = shelfFor(workspace, plan, now);
  const { title, body } = describePlan({ state, iterations, redact });
  const description = { title, body: closingIssues(body, state.plan) };
  const oldTip = move?.rebuilds ? `${shelf.refs}before-tidy` : undefined;
  const result = { plan, archive, description, kept: shelf.folder, commit: move?.to, oldTip, notes };
  replaceFile(join(shelf.folder, 'description.md'), `# ${description.title}\n\n${description.body}`);
  preparePutAway(workspace, { plan, shelf, commit: move?.to, result }, contents);
  try {
    if (repo && move) {
      if (oldTip) await git(repo, ['update-ref', oldTip, move.from]);
      await git(repo, ['update-ref', '-m', 'ralph finish', 'HEAD', move.to, move.from]);
    }
  } finally {
    await completePutAway(workspace);
  }
  return result;
}

/** The one plan that the command is about. Among several, it is the one that is closed. */
function chooseLoop(workspace: Workspace): KnownLoop {
  const loops = loopsAround(workspace).filter(({ plan }) => existsSync(join(workspace.root, plan)));
  const closed = loops.length > 1 ? loops.filter((loop) => statusOf(workspace, loop).state === 'closed') : loops;
  const [only, ...others] = closed;
  if (only && others.length === 0) return only;
  if (loops.length === 0) {
    const where = workspace.plan ? `at ${workspace.plan.path}` : 'here';
    throw new RalphError(`There is no plan ${where} to finish.`, '"ralph status" lists the plans.');
  }
  const names = (some: readonly KnownLoop[]): string => listSome(some.map(({ plan }) => plan));
  if (!only)
    throw new RalphError(`None of these plans is closed: ${names(loops)}.`, '"ralph status" says what is left.');
  throw new UsageError(`Several plans are closed: ${names(closed)}.`, 'Choose one with --project or --plan.');
}

function refuseOpen({ plan, progress }: State): void {
  if (isClosed(progress, plan)) return refuseOpenTags(plan);
  const { path } = plan;
  const open = plan.phases.filter(isOpen).map(({ title }) => oneLine(title, 60));
  throw new RalphError(
    open.length > 0
      ? `${path} is not closed. It has ${count(open.length, 'open phase')}: ${listSome(open, 3)}.`
      : `${path} is not closed. Its final verification has not passed yet.`,
    `Run Ralph until the plan is done${open.length > 0 ? ', after deleting any phase that you no longer want' : ''}. Nothing was changed.`,
  );
}

/** A Task Master file holds a plan for each tag, and is archived as a whole. */
function refuseOpenTags({ bytes, path, source }: Plan): void {
  const file = source.format === 'json' ? parseJson(bytes, path) : undefined;
  const open = Object.entries(isRecord(file) ? file : {}).flatMap(([tag, value]) => {
    const hasTasks = isRecord(value) && Array.isArray(value.tasks) && value.tasks.length > 0;
    return hasTasks && !isFinished(parsePlan(bytes, path, tag)) ? tag : [];
  });
  if (open.length === 0) return;
  throw new RalphError(
    `${path} has open tasks under other tags: ${listSome(open)}.`,
    'Run them first, with --plan-tag.',
  );
}

/** Writes the commit that puts a plan away, on top of the plan's commits as they are or as `tidy` rebuilds them. */
async function prepareCommits(session: Session, repo: Repo, finishing: Finishing): Promise<Prepared> {
  const { loop, state, iterations, archive, contents } = finishing;
  const { plan, folder } = loop;
  refuseOpenOperation(repo);
  await refuseWhileWorkWaits(repo, folder.id);

  const [{ commit: head }, dirty] = await Promise.all([readHead(repo), uncommittedPaths(repo)]);
  // As after --no-auto-commit: the ticks are uncommitted, and so is the work that they stand for.
  if (head === undefined || (dirty.includes(plan) && dirty.some((path) => !contents.has(path)))) {
    if (!finishing.tidy)
      return { notes: ['Nothing was committed, because the plan and other changes are uncommitted too.'] };
    throw new RalphError(
      `--tidy rebuilds commits, and ${plan} has uncommitted changes.`,
      'Commit them, or leave --tidy out.',
    );
  }

  const commits = await planCommits(repo, plan, { since: state.progress.created_at });
  const { text: redact } = session.redactor;
  const first = finishing.tidy ? commits.at(-1) : undefined;
  const project = loop.project?.name;
  const [statePrefix] = first && (await isConventionalBefore(repo, first)) ? statePrefixes(project) : [];
  const wording = new Wording(session, repo, { plan, project, statePrefix, redact }, commits[0]?.subject ?? '');
  const notes: string[] = [];
  let tip = head;

  const { tail = [], note } = first ? await tailFrom(session, repo, first) : {};
  if (note) notes.push(note);
  if (tail.length > 0) {
    // A plan's first commit may have cleared away the state of the one before it.
    const cleared = tail
      .flatMap((commit) => (commit.kind === 'plan' && isOfPlan(commit, plan) ? commit.paths : []))
      .filter((path) => belongsToLoop({ plan, contracts: [], constraints: [] }, path));
    const own = [...new Set([...contents.keys(), ...cleared])].filter((path) => path !== archive);
    const work = workOf(state, iterations);
    const rebuilt = await rebuild(tail, { session, repo, wording, plan, work, state: own });
    notes.push(`Rebuilt ${count(tail.length, 'commit')} as ${rebuilt.made}. Git confirms that the code is the same.`);
    tip = rebuilt.tip;
  } else if (finishing.tidy) notes.push('There is no commit to rebuild.');

  const ignored = await ignoredAmong(repo, [...contents.keys()]);
  if (ignored.has(archive)) notes.push(`Git ignores ${archive}, so it is not committed.`);
  const tracked = new Map([...contents].filter(([path]) => !ignored.has(path)));
  const tree = await treeWith(repo, head, { contents: tracked, fromDisk: true });
  const what = `archive the plan "${redact(state.plan.title || plan)}"`;
  const message = await wording.ofState('finish', what, state.progress.iteration);
  const to = await commitTree(repo, { tree, parents: [tip], message }, session);
  return { move: { from: head, to, rebuilds: tail.length > 0 }, notes };
}
