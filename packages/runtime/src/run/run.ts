import { resolve } from 'node:path';
import { isPlanBranch } from '../deliver/forge/branches.js';
import { unlessRefused } from '../errors.js';
import { addUsage, EXIT_CODES, type Outcome, type RunResult } from '../events.js';
import { tryGitPatiently, type Repo } from '../git/git.js';
import { readHead, type Head } from '../git/head.js';
import { findRepo } from '../git/repo.js';
import { readOptions } from '../options/environment.js';
import type { RunRequest } from '../session/request.js';
import { newTally } from '../session/tally.js';
import { reasonToIdle } from '../workspace/idle.js';
import { filesIn, partsIn, reasonToWait } from '../workspace/parts.js';
import { announce, chooseAgents } from './agents.js';
import { refuseForeignCheckpoint, resumed } from './checkpoint.js';
import { describeRun } from './dry-run.js';
import { laneOpener, runLoop, warnOfStalePackages } from './loop/loop.js';
import { renewed } from './loop/stop-rules.js';
import { nextCommand, remember } from './next.js';
import { preflight } from './preflight.js';
import { joinPullRequest } from './pull-request/join.js';
import { catchUp } from './push.js';
import { ensureRepository, openJob, requestOf, shelveEarlierPlan } from './read.js';
import { cancelledWhileQueued, inSession, runHook, takeTurn } from './session.js';

/** Any other ending is one plan's own trouble, which holds up no other. */
const ENDS_ALL: readonly Outcome[] = ['cancelled', 'max-phases', 'budget', 'timeout', 'agent-error'];

/** The run of one plan or prompt. `onStart` is called once a run in clones needs the checkout on its branch no longer. */
function runOne(given: RunRequest, onStart?: () => Promise<unknown>): Promise<RunResult> {
  return inSession(given, async (session) => {
    const { request, saved } = resumed(given);
    session.tally = newTally(saved?.counters);

    // Recover, and read the plan and its options, which say what to lock and where to print.
    const job = await openJob(session, { ...requestOf(session, request), carried: saved?.counters.carried });
    session.tally = renewed(session.tally, saved?.outcome, job.settings);
    // The hooks are those of the user's checkout, whatever a branch or the remote brings.
    const asFound = { ...job };
    session.finishers.push(async (result) => {
      await runHook(session, asFound, result);
      return { ...result, next: nextCommand(session, job, result.outcome, request.cwd) };
    });
    if (request.prompt !== undefined && given.options?.plan !== undefined)
      session.warn('--plan is not used with a prompt. To guide the work on a plan, give the text to --prompt-stack.');
    if (job.settings.dryRun) return describeRun(session, job);
    refuseForeignCheckpoint(job);

    // Lock the plan and the tree.
    await ensureRepository(session, job);
    const { lock, waited } = await takeTurn(session, job);
    const cancelled = cancelledWhileQueued(session, job);
    if (cancelled) return cancelled;

    // Move to the plan's own branch, where it has one.
    const { branches, needless, follow } = await joinPullRequest(session, job);
    if (needless) return needless;

    // Catch up with the remote, with the clones of a killed run, and with whoever had the tree.
    const upstream = await catchUp(session, job, { branches, waited });
    await upstream?.sendLeftovers();
    await shelveEarlierPlan(session, job);
    const waits = branches ? undefined : reasonToWait(job.store.state.plan, filesIn(job.store.root));
    const idle = (await reasonToIdle(job)) ?? waits;
    if (idle) return idle;
    remember(session, job);

    // Refuse whatever would fail later, before any call is paid for.
    chooseAgents(session, job);
    const repo = await preflight(session, job);
    if (repo) await upstream?.sendAll();
    await follow?.();

    // Open lanes, loop, and leave each in order.
    const open = await laneOpener(session, job, { repo, upstream, lock });
    if (repo && job.settings.worktree) await onStart?.();
    announce(session, job);
    return runLoop(open, branches).finally(() => warnOfStalePackages(session, job));
  });
}

/**
 * Runs a loop to its end. Whatever stops it is in the result; only a bug in Ralph rejects.
 * Where `plan` names the folder of a split campaign, its plans are run one after another.
 */
export async function run(request: RunRequest = {}): Promise<RunResult> {
  const folder = request.prompt === undefined ? request.options?.plan : undefined;
  const given = folder === undefined ? undefined : unlessRefused(() => readOptions(request));
  const root = given && folder && resolve(given.cwd, folder);
  const parts = (root && unlessRefused(() => partsIn(root, '.'))) || [];
  const repo = root && parts.length > 0 ? findRepo(root, request.env ?? process.env) : undefined;
  const start = repo && (await readHead(repo));
  const goBack = async (): Promise<string | undefined> => repo && start && returnTo(repo, start);
  const { maxPhases = 0, maxCost = 0 } = given?.settings ?? {};

  let sum: RunResult | undefined;
  for (const { path } of parts) {
    const [phases, cost] = [maxPhases - (sum?.phasesFinished ?? 0), maxCost - (sum?.usage?.costUsd ?? 0)];
    if (sum && maxPhases > 0 && phases <= 0) return { ...sum, verified: false, ...(sum.exitCode === 0 && AT_MOST) };
    if (sum && maxCost > 0 && cost <= 0) return { ...sum, verified: false, ...SPENT };
    const limits = { ...(maxPhases > 0 && { maxPhases: phases }), ...(maxCost > 0 && { maxCost: cost }) };
    const options = { ...request.options, ...limits, plan: `${folder}/${path}` };
    const result = await runOne({ ...request, options }, goBack);
    sum = sum ? together(sum, result) : result;
    const fault = await goBack();
    if (fault) return { ...sum, ...STRANDED, message: `Git cannot switch back to where you were:\n${fault}` };
    if (ENDS_ALL.includes(result.outcome) || request.pauseSignal?.aborted) break;
  }
  return sum ?? runOne(request);
}

/** `--pr` starts each plan on its own branch. Returns what keeps the checkout there, if anything. */
async function returnTo(repo: Repo, { branch, commit = '' }: Head): Promise<string | undefined> {
  const { branch: now = '' } = await readHead(repo);
  if (now === branch || !isPlanBranch(now.replace('refs/heads/', ''))) return undefined;
  const place = branch ? [branch.replace('refs/heads/', '')] : ['--detach', commit];
  const { ok, stderr } = await tryGitPatiently(repo, ['switch', '--quiet', ...place]);
  return ok ? undefined : stderr.trim();
}

const STRANDED = { outcome: 'failed', exitCode: EXIT_CODES.failed, remedy: 'Switch yourself, and run again.' } as const;
const AT_MOST = { outcome: 'max-phases', message: 'Finished as many phases as asked.' } as const;
const SPENT = { outcome: 'budget', exitCode: EXIT_CODES.budget, message: 'The plans have spent --max-cost.' } as const;

/** The first failure speaks for all, or else the first plan that is not done. */
function together(earlier: RunResult, later: RunResult): RunResult {
  const both = [earlier, later];
  const ending = both.find(({ exitCode }) => exitCode !== 0) ?? both.find(({ outcome }) => outcome !== 'done') ?? later;
  return {
    ...ending,
    verified: earlier.verified && later.verified,
    iterations: earlier.iterations + later.iterations,
    phasesFinished: earlier.phasesFinished + later.phasesFinished,
    ms: earlier.ms + later.ms,
    usage: addUsage(earlier.usage, later.usage),
    attempts: [...earlier.attempts, ...later.attempts],
    proof: undefined,
    usageByAgent: undefined,
  };
}
