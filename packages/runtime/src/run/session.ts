import { RalphError } from '../errors.js';
import { EXIT_CODES, type RunEnd, type RunResult, type Stop } from '../events.js';
import { readOptions } from '../options/environment.js';
import type { Settings } from '../options/options.generated.js';
import { resolveOptions } from '../options/resolve.js';
import { Excerpt } from '../process/excerpt.js';
import { stream } from '../process/start.js';
import { treeFolderOf } from '../record/local/folders.js';
import { request as ask, takeRecall, withdraw } from '../record/local/inbox.js';
import { holderOf, type Lock } from '../record/local/lock.js';
import { lockPlan } from '../session/locks.js';
import type { RunRequest } from '../session/request.js';
import { Session } from '../session/session.js';
import { RUN_AGAIN } from '../session/tally.js';
import { system } from '../system/current.js';
import { isAbandoned, takeCheckout } from '../trees/recovery/checkout.js';
import type { Job } from '../workspace/job.js';

type Hook = { state: string; flag: string; command?: string };
const HOOK_LIMIT_MS = 30_000;

/** Gives some work a session, and reports its end, whatever that is. */
export async function inSession(request: RunRequest, work: (session: Session) => Promise<RunEnd>): Promise<RunResult> {
  const session = new Session(request);
  try {
    const ending: RunEnd = await work(session)
      .catch((error: unknown) => session.stopFor(error) ?? Promise.reject(error as Error))
      .finally(() => session.end());

    const { iterations, phasesFinished, usage, usageByAgent } = session.tally;
    let result = session.redactor.data<RunResult>({
      ...{ verified: false, attempts: [], ...ending },
      ...{ exitCode: EXIT_CODES[ending.outcome], iterations, phasesFinished, ms: session.elapsedMs, usage },
      ...(usageByAgent && { usageByAgent }),
    });
    if (!session.outputs) await openLateOutputs(session, request);
    for (const finish of session.finishers.toReversed()) result = await finish(result);
    session.emit({ type: 'run_end', ...result });
    return result;
  } finally {
    await session.launcher.sandbox?.close();
    await session.closeOutputs();
  }
}

/** Takes the plan, and then the user's tree, for the rest of the session. `waited`: someone else had the tree. */
export async function takeTurn(session: Session, job: Job): Promise<{ lock: Lock; waited: boolean }> {
  const { workspace, folder, store, request } = job;
  const { plan } = store.layout;
  await lockPlan(session, folder, plan);
  session.watch(folder);
  // All prompts share one inbox, so a pause in it was meant for an earlier one.
  if (plan === undefined || request.resumeFrom !== undefined) withdraw(folder, 'pause');
  session.on(request.pauseSignal, () => {
    ask(folder, 'pause');
    session.say('info', 'Pausing after this iteration.');
  });

  const waited = holderOf(treeFolderOf(workspace).lock) !== undefined || isAbandoned(workspace);
  const lock = await takeCheckout(session, workspace, { loop: plan });
  session.defer(lock.release);
  return { lock, waited };
}

/** `ralph cancel` is also for a run that waited its turn: one whose Nx command had begun before the cancel. */
export function cancelledWhileQueued({ env }: Session, { folder }: Job): Stop | undefined {
  const cancelledAt = takeRecall(folder);
  if (cancelledAt === undefined || env.NX_TASK_TARGET_PROJECT === undefined) return undefined;
  // Nx 24 sets the first variable, and Nx 23 the second.
  const told = env.NX_INVOCATION_ANCESTOR_PIDS?.match(/\d+/g)?.at(-1) ?? env.NX_INVOCATION_ROOT_PID;
  const age = system.ageOf(Number(told) || process.ppid);
  if (age === undefined || Date.now() - age > cancelledAt) return undefined;
  return { outcome: 'cancelled', message: 'The run was cancelled before it started.', remedy: RUN_AGAIN };
}

/** The run was refused before its options were settled. The fault may be an option, or an output: the terminal must still hear of it. */
async function openLateOutputs(session: Session, request: RunRequest): Promise<void> {
  const { terminal } = request;
  const bare = { source: 'flag', values: { json: String(request.options?.json) === 'true' } };
  let given = { settings: resolveOptions([bare], 'plan').settings, cwd: '.' };
  try {
    given = readOptions({ ...request, env: session.env });
    await session.openOutputs({ ...given, terminal });
  } catch {
    // A dry run opens only what is on the screen.
    await session.openOutputs({ ...given, terminal, settings: { ...given.settings, dryRun: true } });
  }
}

/** Runs the user's hook for the way a run ended. Its faults are warnings. */
export async function runHook(session: Session, { settings, home }: Job, result: RunResult): Promise<void> {
  const hook = hookFor(result, settings);
  if (hook?.command === undefined || settings.dryRun) return;
  const { state, flag, command } = hook;

  const output = new Excerpt(2000);
  const keep = (text: string): void => output.add(text);
  const signal = AbortSignal.timeout(HOOK_LIMIT_MS);
  const { code } = await stream(session.launcher, {
    purpose: 'user-hook',
    file: command,
    shell: true,
    cwd: home,
    env: { ...session.env, RALPH_STATE: state, RALPH_ITERATIONS: String(result.iterations) },
    signal,
    onStdout: keep,
    onStderr: keep,
  }).catch((error: unknown) => {
    // The run may have stopped because its sandbox did.
    if (!(error instanceof RalphError)) throw error;
    keep(error.message);
    return { code: 1 };
  });
  const said = output.toString().trim();
  const fault = signal.aborted ? 'was ended after 30 s' : `exited with ${code ?? 'a signal'}`;
  if (code !== 0) session.warn(`The ${flag} hook ${fault}.${said && `\n${said}`}`);
  else if (said) session.say('info', `${flag}: ${said}`);
}

function hookFor({ outcome, exitCode }: RunResult, settings: Settings): Hook | undefined {
  if (outcome === 'done') return { state: 'complete', flag: '--on-complete', command: settings.onComplete };
  if (outcome === 'blocked') return { state: 'blocked', flag: '--on-blocked', command: settings.onBlocked };
  if (exitCode === 0 || outcome === 'cancelled') return undefined;
  return { state: 'failed', flag: '--on-failure', command: settings.onFailure };
}
