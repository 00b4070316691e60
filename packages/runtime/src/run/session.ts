import { EXIT_CODES, type RunResult, type Stop } from '../events.js';
import { readOptions } from '../options/environment.js';
import { resolveOptions } from '../options/resolve.js';
import type { OutputSetup } from '../output/output.js';
import { lockPlan } from '../session/locks.js';
import type { RunRequest } from '../session/request.js';
import { Session } from '../session/session.js';
import { treeFolderOf } from '../record/local/folders.js';
import { request as ask, withdraw } from '../record/local/inbox.js';
import { holderOf, type Lock } from '../record/local/lock.js';
import { isAbandoned, takeCheckout } from '../trees/recovery/checkout.js';
import type { Job } from '../workspace/job.js';

type Ending = Stop & Partial<Pick<RunResult, 'verified' | 'attempts' | 'next'>>;
/** Has the last word on a result, once the locks are released. The one that was added last comes first. */
type Finisher = (result: RunResult) => Promise<RunResult>;

/** Gives some work a session, and reports its end, whatever that is. */
export async function inSession(
  request: RunRequest,
  work: (session: Session, onEnd: (finish: Finisher) => void) => Promise<Ending>,
): Promise<RunResult> {
  const session = new Session(request);
  const finishers: Finisher[] = [];
  try {
    const ending: Ending = await work(session, (finish) => void finishers.unshift(finish))
      .catch((error: unknown) => session.stopFor(error) ?? Promise.reject(error as Error))
      .finally(() => session.end());

    const { iterations, phasesFinished, usage, usageByAgent } = session.tally;
    let result = session.redactor.data<RunResult>({
      ...{ verified: false, attempts: [], ...ending },
      ...{ exitCode: EXIT_CODES[ending.outcome], iterations, phasesFinished, ms: session.elapsedMs, usage },
      ...(usageByAgent && { usageByAgent }),
    });
    if (!session.hasOutputs) await openLateOutputs(session, request);
    for (const finish of finishers) result = await finish(result);
    session.emit({ type: 'run_end', ...result });
    return result;
  } finally {
    await session.launcher.sandbox?.close();
    await session.closeOutputs();
  }
}

/** Takes the plan, and then the user's tree, for the rest of the session. `waited`: someone else had the tree. */
export async function takeTurn(
  session: Session,
  { workspace, folder, store }: Job,
  { pauseSignal, resumeFrom }: RunRequest,
): Promise<{ lock: Lock; waited: boolean }> {
  const { plan } = store.layout;
  await lockPlan(session, folder, plan);
  session.watch(folder);
  // All prompts share one inbox, so a pause in it was meant for an earlier one.
  if (plan === undefined || resumeFrom !== undefined) withdraw(folder, 'pause');
  session.on(pauseSignal, () => {
    ask(folder, 'pause');
    session.say('info', 'Pausing after this iteration.');
  });

  const waited = holderOf(treeFolderOf(workspace).lock) !== undefined || isAbandoned(workspace);
  const lock = await takeCheckout(session, workspace, { loop: plan });
  session.defer(lock.release);
  return { lock, waited };
}

/** The run was refused before its options were settled. The fault may be an option, or an output: the terminal must still hear of it. */
async function openLateOutputs(session: Session, request: RunRequest): Promise<void> {
  const { env } = session;
  const open = (given: Pick<OutputSetup, 'settings' | 'cwd'>): Promise<void> =>
    session.openOutputs({ ...given, env, terminal: request.terminal });
  const bare = { source: 'flag', values: { json: String(request.options?.json) === 'true' } };
  let given = { settings: resolveOptions([bare], 'plan').settings, cwd: '.' };
  try {
    given = readOptions({ ...request, env });
    await open(given);
  } catch {
    // A dry run opens only what is on the screen.
    await open({ ...given, settings: { ...given.settings, dryRun: true } });
  }
}
