import type { RunResult } from '../events.js';
import { Excerpt } from '../process/excerpt.js';
import { DIRECT } from '../process/launcher.js';
import { stream } from '../process/stream.js';
import type { Session } from '../session/session.js';
import type { Setup } from '../workspace/job.js';

const LIMIT_MS = 30_000;

/** Runs the user's hook for the way a run ended. Its faults are warnings. */
export async function runHook({ env, channel }: Session, { settings, place }: Setup, result: RunResult): Promise<void> {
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
  const { code } = await stream(DIRECT, {
    purpose: 'user-hook',
    file: command,
    shell: true,
    cwd: place.workspace,
    env: { ...env, RALPH_STATE: state, RALPH_ITERATIONS: String(result.iterations) },
    signal,
    onStdout: keep,
    onStderr: keep,
  });
  const said = output.toString().trim();
  const fault = signal.aborted ? 'was ended after 30 s' : `exited with ${code ?? 'a signal'}`;
  if (code !== 0) channel.say('warn', `The ${flag} hook ${fault}.${said && `\n${said}`}`);
  else if (said) channel.say('info', `${flag}: ${said}`);
}

function stateOf({ outcome, exitCode }: RunResult): 'complete' | 'blocked' | 'failed' | undefined {
  if (outcome === 'done') return 'complete';
  if (outcome === 'blocked') return 'blocked';
  return exitCode === 0 || outcome === 'cancelled' ? undefined : 'failed';
}
