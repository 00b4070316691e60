import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { has } from '../checks/manifest.js';
import { readGraph, toGraph } from '../checks/nx/ask.js';
import type { ProjectGraph } from '../checks/nx/graph.js';
import { FORGE_TOKENS } from '../deliver/forge/open.js';
import { RalphError, UsageError } from '../errors.js';
import { readHead } from '../git/head.js';
import { CLONE_MARK, createRepository, findRepo } from '../git/repo.js';
import { readOptions } from '../options/environment.js';
import { GUARD_VARIABLE } from '../process/guarded.js';
import { DIRECT } from '../process/start.js';
import { historyFilesOf } from '../record/archive.js';
import { treeFolderOf } from '../record/local/folders.js';
import { holderOf } from '../record/local/lock.js';
import { stateFilesOf } from '../record/names.js';
import { formatJson } from '../record/progress.js';
import { openSandbox, wantedSandbox } from '../sandbox/open.js';
import type { SandboxSettings } from '../sandbox/policy.js';
import { NESTED } from '../session/locks.js';
import type { RunRequest } from '../session/request.js';
import type { Session } from '../session/session.js';
import { isInside } from '../text/files.js';
import { shellWord } from '../text/words.js';
import { checkoutAt, recoverCheckout, takeCheckout } from '../trees/recovery/checkout.js';
import { completePutAway, preparePutAway, shelfFor } from '../trees/recovery/put-away.js';
import { readJob, type Job, type JobRequest } from '../workspace/job.js';
import { variablesAround } from '../workspace/secrets.js';
import { workspaceAt, type Workspace } from '../workspace/workspace.js';
import { rosterFor } from './agents.js';

type Wanted = JobRequest & { dryRun: boolean; graph?: ProjectGraph };

const NO_MUTANTS = 'The sandbox is off, so no mutants are tried. --proof-budget=2m runs them with all your rights.';

/** What can be told of a request without looking at the workspace. */
export function requestOf(session: Session, request: RunRequest): Wanted {
  const { env } = session;
  const { options = {}, target = 'ralph' } = request;
  const { settings, cwd } = readOptions({ options, cwd: request.cwd, env });
  // Recovery already needs them, to screen what a killed run left.
  session.keepSecret(...variablesAround(cwd));
  const isInClone = existsSync(cwd) && has(findRepo(cwd, env)?.gitDir ?? cwd, CLONE_MARK);
  if ((env.RALPH_ROLE || isInClone) && !settings.dryRun) throw NESTED;
  // Recovery comes before the plan's own options are read, and may wait for a signing program.
  session.limitTo(settings.timeout);
  if (settings.pr) session.withhold(FORGE_TOKENS);
  return { ...request, options, target, cwd, env, dryRun: settings.dryRun, graph: givenGraph(session, request, cwd) };
}

/** Not where another run, alive or killed, may have had unaccepted work in the tree when Nx looked at it. */
function givenGraph(session: Session, request: RunRequest, cwd: string): ProjectGraph | undefined {
  if (!request.projectGraph || cwd !== resolve(request.cwd ?? '.')) return undefined;
  const { journal, lock } = treeFolderOf(checkoutAt(session, cwd));
  return existsSync(journal) || holderOf(lock) ? undefined : toGraph(request.projectGraph);
}

/** Reads the job, and gives the session what its options say: its sandbox, its outputs and its time limit. */
export async function openJob(session: Session, wanted: Wanted): Promise<Job> {
  // A killed run may have left the plan or the graph broken.
  if (!wanted.dryRun) await recoverCheckout(session, wanted.cwd);
  let job = await readConfined(session, wanted, readPatiently);
  // Where only the workspace's files ask for a pull request, the job was read with the tokens.
  if (job.settings.pr && session.withhold(FORGE_TOKENS)) job = await read(session, wanted, job.graph);
  await session.openOutputs({ settings: job.settings, cwd: job.workspace.cwd, terminal: wanted.terminal });
  session.limitTo(job.settings.timeout);
  return job;
}

/** A plan needs a repository. Where there is none, this creates it. */
export async function ensureRepository(session: Session, job: Job): Promise<void> {
  const { repo, root } = job.workspace;
  if (repo || job.plan === undefined) return;
  // A start that is refused for want of an agent must leave no repository behind.
  rosterFor(job);
  createRepository(root);
  session.say('info', `Created a git repository in ${root}.`);
  Object.assign(job, await read(session, job.request, job.graph));
}

/** A run has one job. Whoever moves the checkout has it read again: where HEAD has moved, or the files `mayDiffer`. */
export async function refresh(session: Session, job: Job, mayDiffer = false): Promise<void> {
  const { repo } = job.workspace;
  if (!mayDiffer && (!repo || (await readHead(repo)).commit === job.head)) return;
  // Clones read their own graph.
  Object.assign(job, await read(session, job.request, job.settings.worktree ? job.graph : undefined));
}

/** Another loop's agent may be halfway through an edit. Then the job is read again once that loop has let go. */
function readPatiently(session: Session, wanted: Wanted, known = wanted.graph): Promise<Job> {
  return read(session, wanted, known).catch(async (error: unknown) => {
    const checkout = checkoutAt(session, wanted.cwd);
    const mayPass = error instanceof RalphError && !(error instanceof UsageError) && !wanted.dryRun;
    if (!mayPass || !holderOf(treeFolderOf(checkout).lock)) throw error;
    const lock = await takeCheckout(session, checkout);
    return read(session, wanted, known).finally(lock.release);
  });
}

function read({ env, launcher, signal }: Session, request: JobRequest, known?: ProjectGraph): Promise<Job> {
  return readJob(request, async (nxRoot) => known ?? readGraph(nxRoot, { env, launcher, signal }));
}

/** Where a new plan was written over another, takes the old one's history out of the tree. */
export async function shelveEarlierPlan(session: Session, job: Job): Promise<void> {
  const { store, workspace } = job;
  const { earlier, root, state } = store;
  if (!earlier) return;
  const plan = state.plan.path;
  const files = stateFilesOf(plan);
  const shelf = shelfFor(workspace, plan, new Date());
  const contents = new Map<string, Buffer | undefined>([
    [files.lessons, state.lessons === '' ? undefined : Buffer.from(state.lessons)],
    ...historyFilesOf(root, plan, earlier).map((path) => [path, undefined] as const),
    [files.progress, Buffer.from(formatJson(state.progress))],
  ]);
  preparePutAway(workspace, { plan, shelf }, contents);
  await completePutAway(workspace);
  session.say('info', `${plan} is a new plan, so it starts with no history. That of the last is in ${shelf.folder}.`);
  await refresh(session, job, true);
}

/**
 * Reads a job, and gives the session the sandbox that its options ask for. Reading loads the workspace's
 * configuration, so the sandbox is opened first, and opened anew where the settled options turn out to differ.
 */
export async function readConfined(
  session: Session,
  wanted: Wanted,
  readWith: typeof readPatiently = read,
): Promise<Job> {
  const workspace = workspaceAt(wanted.cwd, wanted.options, session.env);
  const expected = wantedSandbox(workspace, wanted.options);
  const open = (settings: SandboxSettings | undefined): Promise<RalphError | undefined> =>
    confine(session, workspace, settings).catch((error: unknown) => {
      // The job may yet turn the sandbox off, or be a dry run.
      if (error instanceof RalphError && !(error instanceof UsageError) && !expected?.isAskedFor) return error;
      throw error;
    });
  let fault = expected && (await open(expected));
  let job = await readWith(session, wanted);
  const settled = job.settings.sandbox ? job.settings : undefined;
  if (!isDeepStrictEqual(listsOf(expected), listsOf(settled))) {
    fault = await open(settled);
    if (!fault) job = await readWith(session, wanted, job.graph);
  }
  if (fault && !job.settings.dryRun) throw fault;
  if (fault) session.warn(`A run would stop here. ${fault.message} ${fault.remedy}`);
  if (settled) refuseClosedScratchpad(job);
  if (settled && !settled.dryRun) {
    const widen = '--sandbox-write, --sandbox-host and --sandbox-env allow more';
    session.say('info', `The sandbox is on. --dry-run shows what it allows; ${widen}.`);
  }
  if (settled && job.request.agent)
    session.warn('An agent of your own is confined only in what it starts through the launcher of its request.');
  if (!settled && forgoesMutants(job)) session.say('info', NO_MUTANTS);
  return job;
}

async function confine(session: Session, workspace: Workspace, settings?: SandboxSettings): Promise<undefined> {
  await session.launcher.sandbox?.close();
  session.launcher = DIRECT;
  const launcher = settings && (await openSandbox(workspace, settings, session.env, session.warn));
  session.launcher = launcher ?? DIRECT;
  Object.assign(session.env, { [GUARD_VARIABLE]: launcher?.env[GUARD_VARIABLE] });
}

/** A file in the tree can name the scratchpad, so that alone must not widen the sandbox. */
function refuseClosedScratchpad({ workspace: { root, cwd }, store, settings, request }: Job): void {
  const file = resolve(root, store.layout.scratchpad ?? '');
  const named = settings.sandboxWrite.map((path) => resolve(cwd, path.replace(/^~(?=$|\/)/, request.env.HOME ?? '~')));
  if ([root, ...named].some((folder) => isInside(folder, file))) return;
  throw new UsageError(
    `The scratchpad ${file} lies outside the repository, where the sandbox lets no agent write.`,
    `Add --sandbox-write=${shellWord(dirname(file))}, or keep the file in the repository.`,
  );
}

function forgoesMutants({ settings: { proof }, origins, roles }: Job): boolean {
  const hasUse = proof === 'require' || (proof === 'report' && (roles.has('tester') || roles.has('reviewer')));
  return hasUse && origins.proofBudget?.source === 'default';
}

function listsOf(settings: SandboxSettings | undefined): unknown {
  const names = ['sandboxHost', 'sandboxWrite', 'sandboxHide', 'sandboxEnv', 'checkpointFile'] as const;
  return settings && names.map((name) => settings[name]);
}
