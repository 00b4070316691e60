import type { RunResult } from '../events.js';
import { runLoop } from './loop/loop.js';
import { renewed } from './loop/stop-rules.js';
import type { RunRequest } from '../session/request.js';
import { newTally } from '../session/tally.js';
import { recoverCheckout } from '../trees/recovery/checkout.js';
import { recoverClones } from '../trees/recovery/recover.js';
import { reasonToIdle } from '../workspace/idle.js';
import { filesIn, reasonToWait } from '../workspace/parts.js';
import { announce, chooseAgents } from './agents.js';
import { describeRun } from './dry-run.js';
import { withoutEarlierPlan } from './earlier-plan.js';
import { runHook } from './hooks.js';
import { laneOpener } from './lanes.js';
import { remember } from './last-run.js';
import { cancelledWhileQueued, warnOfOpenLibraries } from './many.js';
import { nextCommand } from './next.js';
import { warnOfStalePackages } from './packages.js';
import { runParts } from './parts.js';
import { preflight } from './preflight.js';
import { joinPullRequest } from './pull-request/join.js';
import { joinUpstream } from './push.js';
import { firstJob, jobAfter, requestOf, withRepository } from './read.js';
import { refuseForeignCheckpoint, resumed } from './resume.js';
import { inSession, takeTurn } from './session.js';

/** Runs a loop to its end. Whatever stops it is in the result; only a bug in Ralph rejects. */
export function run(request: RunRequest = {}): Promise<RunResult> {
  return runParts(request, runOne);
}

/** `onStart` is called once a run in clones needs the checkout on its branch no longer. */
function runOne(given: RunRequest, onStart?: () => Promise<unknown>): Promise<RunResult> {
  return inSession(given, async (session, onEnd) => {
    const { request, saved } = resumed(given);
    session.tally = newTally(saved?.counters);

    // Recover first: a killed run may have left the plan or the graph broken.
    const wanted = { ...requestOf(session, request), carried: saved?.counters.carried };
    if (!wanted.dryRun) await recoverCheckout(session, wanted.cwd);

    // Read the plan and its options, which say what to lock and where to print.
    const found = await firstJob(session, wanted, request);
    session.tally = renewed(session.tally, saved?.outcome, found.settings);
    onEnd(async (result) => {
      await runHook(session, found, result);
      return { ...result, next: nextCommand(session, found, result.outcome, request.cwd) };
    });
    if (request.prompt !== undefined && given.options?.plan !== undefined)
      session.warn('--plan is not used with a prompt. To guide the work on a plan, give the text to --prompt-stack.');
    if (found.settings.dryRun) return describeRun(session, found);
    refuseForeignCheckpoint(found);

    // Lock the plan and the tree.
    const locked = await withRepository(session, found);
    const turn = await takeTurn(session, locked, request);
    const cancelled = cancelledWhileQueued(session, locked);
    if (cancelled) return cancelled;

    // Move to the plan's own branch, where it has one.
    const proposal = await joinPullRequest(session, locked);
    if (proposal.idle) return proposal.idle;
    onEnd(proposal.conclude);
    const placed = proposal.branches ? await jobAfter(session, locked) : locked;

    // Catch up with the remote, with the clones of a killed run, and with whoever had the tree. Read again only if any moved it.
    const upstream = await joinUpstream(session, placed, proposal.branches);
    const recovered = await recoverClones(session, placed);
    const caughtUp = await upstream.sendLeftovers(await jobAfter(session, placed, recovered || turn.waited));
    const current = await withoutEarlierPlan(session, caughtUp);
    const waits = proposal.branches ? undefined : reasonToWait(current.store.state.plan, filesIn(current.store.root));
    const idle = (await reasonToIdle(current)) ?? waits;
    if (idle) return idle;
    onEnd(remember(session, current));

    // Refuse whatever would fail later, before any call is paid for.
    chooseAgents(session, current);
    const commits = await preflight(session, current);
    const job = commits ? await upstream.sendAll(current) : current;
    await proposal.follow();

    // Open lanes, loop, and leave each in order.
    const open = await laneOpener(session, job, { commits, upstream, treeLock: turn.lock });
    if (commits && job.settings.worktree) await onStart?.();
    announce(session, job);
    warnOfOpenLibraries(session, job);
    return runLoop(open, proposal.branches).finally(() => warnOfStalePackages(session, job));
  });
}
