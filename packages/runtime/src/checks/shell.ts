import { errorMessage, RalphError } from '../errors.js';
import type { CheckResult, Step } from '../events.js';
import { Excerpt } from '../process/excerpt.js';
import type { Launcher } from '../process/launcher.js';
import type { Command, Denied, Env, Exit } from '../process/start.js';
import { stream } from '../process/stream.js';
import { plain } from '../text/words.js';
import { withDenial } from './denied.js';
import { readRecipes, type Recipes } from './recipes.js';
import type { Check } from './verifier.js';
import { withoutWatching } from './watching.js';

/** Where, and within which limits, the checks of one verification run. */
export interface CheckLimits {
  root: string;
  env: Env;
  launcher: Launcher;
  maxBytes: number;
  /** That of a check that passes is wanted too. */
  keepsOutput?: boolean;
  /** Its reason says why the checks were cut short. */
  signal: AbortSignal;
  onStep?: (step: Step) => void;
}

export async function runCommand(
  command: string,
  limits: CheckLimits,
  purpose: Command['purpose'] = 'check',
): Promise<CheckResult> {
  const began = Date.now();
  const [stdout, stderr] = [new Excerpt(limits.maxBytes), new Excerpt(limits.maxBytes)];
  const once = withoutWatching(command, () => scriptsIn(limits.root));
  const denials: Denied[] = [];
  const exit = await stream(limits.launcher, {
    purpose,
    file: once.command,
    shell: true,
    cwd: limits.root,
    env: { ...once.env, ...limits.env },
    signal: limits.signal,
    onStdout: (text) => stdout.add(text),
    onStderr: (text) => stderr.add(text),
    onDenial: (denied) => denials.push(denied),
  });
  const ms = Date.now() - began;
  // A program may answer the signal that ends it with exit code 0.
  if (exit.code === 0 && !limits.signal.aborted)
    return { name: command, status: 'passed', ms, ...(limits.keepsOutput && { output: plain(stdout.toString()) }) };
  const parts = [stdout, stderr, describeExit(exit, limits)].map((part) => plain(part.toString()).trim());
  const failure: CheckResult = {
    name: command,
    status: 'failed',
    ms,
    command: once.command,
    output: parts.filter((part) => part !== '').join('\n'),
    ...endedBy(limits),
  };
  return withDenial(failure, denials);
}

/** A manifest that cannot be read is for the check itself to report. */
function scriptsIn(root: string): Recipes['script'] {
  try {
    return readRecipes(root).script;
  } catch (error) {
    if (error instanceof RalphError) return new Map();
    throw error;
  }
}

function endedBy({ signal }: CheckLimits): Pick<CheckResult, 'timedOut'> {
  return signal.aborted ? { timedOut: true } : {};
}

/** Runs a check that a user of the library supplied. One that throws, or ignores the signal, has failed. */
export async function runCheck(check: Check, files: readonly string[], limits: CheckLimits): Promise<CheckResult> {
  const { root, signal, maxBytes } = limits;
  const began = Date.now();
  let giveUp = (): void => {};
  const aborted = new Promise<never>((_, reject) => (giveUp = () => reject(signal.reason)));
  signal.addEventListener('abort', giveUp);
  const run = async (): ReturnType<Check['run']> => check.run({ cwd: root, files, signal });
  const { passed, output = '' } = await Promise.race([aborted, run()]).catch((error: unknown) => ({
    passed: false,
    output: errorMessage(error),
  }));
  signal.removeEventListener('abort', giveUp);

  const ms = Date.now() - began;
  if (passed) return { name: check.name, status: 'passed', ms };
  const excerpt = new Excerpt(maxBytes);
  excerpt.add(plain(output));
  return { name: check.name, status: 'failed', ms, output: excerpt.toString(), ...endedBy(limits) };
}

export function describeExit(exit: Exit, { signal }: CheckLimits): string {
  if (signal.aborted) return errorMessage(signal.reason);
  if (exit.startError !== undefined) return `It could not be started: ${exit.startError}`;
  return exit.code === undefined ? `It was ended by ${exit.signal}.` : `It exited with code ${exit.code}.`;
}
