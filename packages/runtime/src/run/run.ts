import type { RunResult } from '../events.js';
import type { RunRequest } from '../session/request.js';
import { newTally } from '../session/tally.js';
import { reasonToIdle } from '../workspace/idle.js';
import { filesIn, reasonToWait } from '../workspace/parts.js';
import { announce, chooseAgents } from './agents.js';
import { refuseForeignCheckpoint, resumed } from './checkpoint.js';
import { describeRun } from './dry-run.js';
import { laneOpener, runLoop, warnOfStalePackages } from './loop/loop.js';
import { renewed } from './loop/stop-rules.js';
import { cancelledWhileQueued, warnOfOpenLibraries } from './many.js';
import { nextCommand, remember } from './next.js';
import { runParts } from './parts.js';
import { preflight } from './preflight.js';
import { joinPullRequest } from './pull-request/join.js';
import { catchUp } from './push.js';
import { ensureRepository, openJob, requestOf, shelveEarlierPlan } from './read.js';
import { inSession, runHook, takeTurn } from './session.js';

/** Runs a loop to its end. Whatever stops it is in the result; only a bug in Ralph rejects. */
export function run(request: RunRequest = {}): Promise<RunResult> {
  return runParts(request, runOne);
}

/** `onStart` is called once a run in clones needs the checkout on its branch no longer. */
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
    warnOfOpenLibraries(session, job);
    return runLoop(open, branches).finally(() => warnOfStalePackages(session, job));
  });
}
