import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { RalphError, UsageError } from '../errors.js';
import { FORGE_TOKENS } from '../deliver/forge/open.js';
import { readHead } from '../git/head.js';
import { CLONE_MARK, createRepository, findRepo } from '../git/repo.js';
import { readOptions } from '../options/environment.js';
import { NESTED } from '../session/locks.js';
import type { RunRequest } from '../session/request.js';
import type { Session } from '../session/session.js';
import { treeFolderOf } from '../record/local/folders.js';
import { holderOf } from '../record/local/lock.js';
import { checkoutAt, takeCheckout } from '../trees/recovery/checkout.js';
import { has } from '../checks/manifest.js';
import { readGraph, toGraph } from '../checks/nx/ask.js';
import type { ProjectGraph } from '../checks/verifier.js';
import { readJob, type Job, type JobRequest } from '../workspace/job.js';
import { variablesAround } from '../workspace/secrets.js';
import { rosterFor } from './agents.js';
import { readConfined } from './confine.js';

type Wanted = JobRequest & { dryRun: boolean; graph?: ProjectGraph };

/** What can be told of a request without looking at the workspace. */
export function requestOf(session: Session, request: RunRequest): Wanted {
  const { env } = session;
  const { prompt, checks, agent, options = {}, target = 'ralph' } = request;
  const { settings, cwd } = readOptions({ options, cwd: request.cwd, env });
  // Recovery already needs them, to screen what a killed run left.
  session.keepSecret(...variablesAround(cwd));
  const isInClone = existsSync(cwd) && has(findRepo(cwd, env)?.gitDir ?? cwd, CLONE_MARK);
  if ((env.RALPH_ROLE || isInClone) && !settings.dryRun) throw NESTED;
  // Recovery comes before the plan's own options are read, and may wait for a signing program.
  session.limitTo(settings.timeout);
  if (settings.pr) session.withhold(FORGE_TOKENS);
  const graph = givenGraph(session, request, cwd);
  return { prompt, checks, agent, options, target, cwd, env, dryRun: settings.dryRun, graph };
}

/** Not where another run, alive or killed, may have had unaccepted work in the tree when Nx looked at it. */
function givenGraph(session: Session, request: RunRequest, cwd: string): ProjectGraph | undefined {
  if (!request.projectGraph || cwd !== resolve(request.cwd ?? '.')) return undefined;
  const { journal, lock } = treeFolderOf(checkoutAt(session, cwd));
  return existsSync(journal) || holderOf(lock) ? undefined : toGraph(request.projectGraph);
}

/** Reads the job, and gives the session what its options say: its outputs and its time limit. */
export async function firstJob(
  session: Session,
  wanted: Wanted,
  { terminal }: RunRequest,
  timeoutOf = (job: Job): number => job.settings.timeout,
): Promise<Job> {
  let job = await readConfined(session, wanted, (known) => readPatiently(session, wanted, known ?? wanted.graph));
  // Where only the workspace's files ask for a pull request, the job was read with the tokens.
  if (job.settings.pr && session.withhold(FORGE_TOKENS)) job = await read(session, wanted, job.graph);
  const { settings, workspace } = job;
  const { env } = session;
  await session.openOutputs({ settings, cwd: workspace.cwd, env, terminal });
  session.limitTo(timeoutOf(job));
  return job;
}

/** A plan needs a repository. Where there is none, this creates it. */
export async function withRepository(session: Session, job: Job): Promise<Job> {
  const { repo, root } = job.workspace;
  if (repo || job.plan === undefined) return job;
  // A start that is refused for want of an agent must leave no repository behind.
  rosterFor(job);
  createRepository(root);
  session.say('info', `Created a git repository in ${root}.`);
  return read(session, job.request, job.graph);
}

/** The job as it stands now. It is read again only where HEAD has moved, or the files `mayDiffer`. */
export async function jobAfter(session: Session, job: Job, mayDiffer = false): Promise<Job> {
  const { repo } = job.workspace;
  if (!mayDiffer && (!repo || (await readHead(repo)).commit === job.head)) return job;
  // Clones read their own graph.
  return read(session, job.request, job.settings.worktree ? job.graph : undefined);
}

/** Another loop's agent may be halfway through an edit. Then the job is read again once that loop has let go. */
function readPatiently(session: Session, wanted: Wanted, known?: ProjectGraph): Promise<Job> {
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
