import { RalphError } from '../errors.js';
import type { RunResult } from '../events.js';
import { Excerpt } from '../process/excerpt.js';
import { stream } from '../process/stream.js';
import type { Session } from '../session/session.js';
import type { Job } from '../workspace/job.js';

const LIMIT_MS = 30_000;

/** Runs the user's hook for the way a run ended. Its faults are warnings. */
export async function runHook(session: Session, { settings, home }: Job, result: RunResult): Promise<void> {
  const state = stateOf(result);
  if (state === undefined || settings.dryRun) return;
  const hooks = {
    complete: ['--on-complete', settings.onComplete],
    blocked: ['--on-blocked', settings.onBlocked],
    failed: ['--on-failure', settings.onFailure],
  } as const;
  const [flag, command] = hooks[state];
  if (command === undefined) return;

  const output = new Excerpt(2000);
  const keep = (text: string): void => output.add(text);
  const signal = AbortSignal.timeout(LIMIT_MS);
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

function stateOf({ outcome, exitCode }: RunResult): 'complete' | 'blocked' | 'failed' | undefined {
  if (outcome === 'done') return 'complete';
  if (outcome === 'blocked') return 'blocked';
  return exitCode === 0 || outcome === 'cancelled' ? undefined : 'failed';
}
