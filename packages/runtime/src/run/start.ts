import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Agent } from '../agents/agent.js';
import { chooseAgent } from '../agents/choose.js';
import { RalphError, UsageError } from '../errors.js';
import { readHead } from '../git/head.js';
import { createRepository, findRepo } from '../git/repo.js';
import type { Loop } from '../loop/context.js';
import { Halt } from '../session/halt.js';
import type { Tally } from '../session/tally.js';
import { readDotEnv } from '../options/environment.js';
import { createRedactor } from '../output/redact.js';
import type { Env } from '../process/start.js';
import { readCheckpoint } from '../state/local/checkpoint.js';
import { eventLog } from '../state/local/event-log.js';
import { request as ask, withdraw } from '../state/local/inbox.js';
import { holderOf } from '../state/local/lock.js';
import { localRoot, planFolder } from '../state/local/folders.js';
import { isClosed } from '../state/progress.js';
import { listSome } from '../text/words.js';
import { describeRun } from './dry-run.js';
import { enter, isAbandoned, reclaim, takeTree, treeAt } from './enter.js';
import { reasonToIdle, usersPause } from './idle.js';
import type { Stage } from './lanes.js';
import { lockPlan } from '../session/locks.js';
import { locate, type Given, type Place } from '../workspace/locate.js';
import { joinUpstream } from './push.js';
import type { RunRequest } from '../session/request.js';
import type { Session } from '../session/session.js';
import { setUp, type Setup } from '../workspace/job.js';

/** Recovers from a killed run, which may have left the plan or the graph broken, and then reads the workspace. */
export async function lookAround(session: Session, given: Given, request: RunRequest, dryRun: boolean): Promise<Setup> {
  const tree = treeAt(existsSync(given.cwd) ? findRepo(given.cwd, session.env) : undefined, given.cwd);
  const look = async (): Promise<Setup> => setUp(await locate(given, session.signal), request.prompt);
  if (!dryRun && isAbandoned(tree)) (await takeTree(session, tree)).release();

  const setup = await look().catch(async (error: unknown) => {
    // Another loop's agent may be halfway through an edit.
    if (dryRun || !(error instanceof RalphError) || error instanceof UsageError || !holderOf(tree.folder.lock))
      throw error;
    const lock = await takeTree(session, tree);
    return look().finally(lock.release);
  });
  const { cwd, workspace } = setup.place;
  session.channel.redactor = createRedactor(
    session.env,
    ...[cwd, workspace].map((folder) => readDotEnv(join(folder, '.env'))),
  );
  return setup;
}

/** Takes the locks and makes the loop. Throws a `Halt` where there is nothing for a loop to do. */
export async function startLoop(
  session: Session,
  first: Setup,
  run: { given: Given; request: RunRequest; tally: Tally; save(): void },
): Promise<Loop> {
  const { request, tally } = run;
  const { emit, say, redactor } = session.channel;
  let stage = stageOf(session, first, request);
  if (first.settings.dryRun) {
    const idle = await reasonToIdle(first, stage.folder);
    emit({
      type: 'dry_run',
      text: await describeRun(stage, () => agentFor(first, request, session.env).name, idle?.message),
    });
    throw new Halt({ outcome: 'dry-run', message: 'No agent was called, and nothing was written.' });
  }

  const { checkpointFile } = first.settings;
  if (checkpointFile && existsSync(resolve(first.place.cwd, checkpointFile)))
    readCheckpoint(resolve(first.place.cwd, checkpointFile));
  if (first.mode === 'plan' && !first.place.repo) {
    // A start that is refused for want of an agent must leave no repository behind.
    agentFor(first, request, session.env);
    await createRepository(first.place.root);
    say('info', `Created a git repository in ${first.place.root}.`);
    stage = stageOf(
      session,
      { ...first, place: { ...first.place, repo: findRepo(first.place.root, session.env) } },
      request,
    );
  }

  const { folder } = stage;
  const { place, store } = stage.setup;
  await lockPlan(session, folder, store.layout.plan);
  session.watch(folder);
  if (first.mode === 'prompt' || request.resumeFrom !== undefined) withdraw(folder, 'pause');
  session.on(request.pauseSignal, () => {
    ask(folder, 'pause');
    say('info', 'Pausing after this iteration.');
  });

  const tree = treeAt(place.repo, place.root, store.layout.plan);
  const wasBusy = holderOf(tree.folder.lock) !== undefined || isAbandoned(tree);
  const lock = await takeTree(session, tree);
  session.defer(lock.release);
  const restage = async (): Promise<Stage> => {
    // Worktrees read their own graph.
    const now: Place = first.settings.worktree ? place : await locate(run.given, session.signal);
    return stageOf(session, setUp(now, request.prompt), request);
  };
  // Another machine may have closed, paused or resumed the plan, or taken a commit from a killed worktree.
  const upstream = await joinUpstream(stage, tree, restage);
  const moved =
    (await reclaim(stage, tree)) || wasBusy || (place.repo && (await readHead(place.repo)).commit !== place.head);
  if (moved) stage = await restage();
  if (upstream) stage = await upstream.sendLeftovers(stage);

  const { setup } = stage;
  const idle = await reasonToIdle(setup, folder);
  if (idle) throw new Halt(idle);
  const { plan, progress } = setup.store.state;
  const needsAgent = !isClosed(progress, plan) || setup.settings.repair;
  const agent = needsAgent ? agentFor(setup, request, session.env) : NO_AGENT;
  const openLane = await enter(stage, tree, lock, upstream);

  session.channel.listen(eventLog(folder, session.runId));
  announce(stage, agent);
  let lanes = 0;
  return {
    ...setup,
    runId: session.runId,
    project: place.project?.name,
    runUrl: runUrlOf(session.env),
    agent,
    clock: session.clock,
    emit,
    redactor,
    signal: session.signal,
    folder,
    tally,
    resumed: progress.paused?.at,
    pauseReason: () => usersPause(setup, folder),
    save: run.save,
    async openLane() {
      const lane = await openLane();
      const { graph, commands } = lane.base.survey;
      if (lanes++ === 0 && !graph && commands.length > 0) say('info', `Checks: ${listSome(commands)}`);
      return lane;
    },
  };
}

function stageOf(session: Session, setup: Setup, { checks }: RunRequest): Stage {
  const { place, store, settings } = setup;
  const { plan } = store.layout;
  const style = {
    plan,
    project: place.project?.name,
    format: settings.autoCommitMessage,
    unverified: !settings.verify,
    redact: session.channel.redactor.text,
  };
  return { session, setup, checks, style, folder: planFolder(localRoot(place.repo, place.root), plan) };
}

function agentFor({ settings }: Setup, request: RunRequest, env: Env): Agent {
  const agent = request.agent ?? chooseAgent(settings, env);
  const { tokens = false, dollars = false } = agent.reports ?? {};
  if (settings.maxCost > 0 && !dollars) {
    const instead = tokens ? '--max-tokens' : '--max-iterations or --timeout';
    throw new UsageError(`--max-cost could never fire: ${agent.name} reports no dollars.`, `Use ${instead} instead.`);
  }
  if (settings.maxTokens > 0 && !tokens) {
    throw new UsageError(
      `--max-tokens could never fire: ${agent.name} reports no tokens.`,
      'Use --max-iterations or --timeout instead.',
    );
  }
  return agent;
}

/** A closed plan is verified on machines that have no agent. */
const NO_AGENT: Agent = {
  name: 'none needed',
  call: () =>
    Promise.resolve({
      message: '',
      error: { reason: 'start', message: 'The plan was reopened meanwhile.', remedy: 'Run again.' },
    }),
};

function announce({ session, setup }: Stage, agent: Agent): void {
  const { runId, env, channel } = session;
  const { mode, place, settings, store, roles, warnings } = setup;
  const { phases } = store.state.plan;
  channel.emit({
    type: 'run_start',
    runId,
    mode,
    plan: store.layout.plan,
    project: place.project?.name,
    agent: agent.name,
    roles: [...roles],
    phasesDone: phases.filter(({ done }) => done).length,
    phasesTotal: phases.length,
    parallel: settings.worktree,
  });
  for (const warning of warnings) channel.say('warn', warning);
  if (isCi(env) && mode === 'plan' && !settings.push && agent !== NO_AGENT) {
    channel.say('warn', 'This is CI and --push is off, so the work will stay on the runner.');
  }
}

function isCi({ CI = '' }: Env): boolean {
  return !['', '0', 'false'].includes(CI);
}

function runUrlOf(env: Env): string | undefined {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository, GITHUB_RUN_ID: id } = env;
  if (server && repository && id) return `${server}/${repository}/actions/runs/${id}`;
  return env.CI_JOB_URL ?? env.CIRCLE_BUILD_URL ?? env.BUILDKITE_BUILD_URL ?? env.BUILD_URL;
}
