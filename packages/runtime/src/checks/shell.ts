import { errorMessage, unlessRefused } from '../errors.js';
import type { CheckResult, Step } from '../events.js';
import { Excerpt } from '../process/excerpt.js';
import type { Launcher } from '../process/launcher.js';
import type { Command, Denied, Env, Exit } from '../process/start.js';
import { stream } from '../process/stream.js';
import { plain } from '../text/words.js';
import { withDenial } from './denied.js';
import { Recipes } from './recipes.js';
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

/** A process that has ended. Its texts are plain, and cut to the limit. */
export interface Ran extends Record<'stdout' | 'stderr', string> {
  exit: Exit;
  passed: boolean;
  /** Both streams and, unless it passed, how it ended. */
  output: string;
  ms: number;
  denials: Denied[];
}

export type Generated = Pick<Ran, 'passed' | 'output'>;

/** Runs a program, or a command line, at the workspace root. */
export async function capture(
  program: string | (Partial<Command> & { file: string }),
  limits: CheckLimits,
): Promise<Ran> {
  const { root: cwd, env, launcher, signal, maxBytes } = limits;
  const began = Date.now();
  const [out, err] = [new Excerpt(maxBytes), new Excerpt(maxBytes)];
  const denials: Denied[] = [];
  const exit = await stream(launcher, {
    ...({ purpose: 'check', cwd, env, signal } as const),
    ...(typeof program === 'string' ? { file: program, shell: true } : program),
    onStdout: (text) => out.add(text),
    onStderr: (text) => err.add(text),
    onDenial: (denied) => denials.push(denied),
  });
  // A program may answer the signal that ends it with exit code 0.
  const passed = exit.code === 0 && !signal.aborted;
  const [stdout, stderr] = [plain(out.toString()), plain(err.toString())];
  const parts = [stdout, stderr, passed ? '' : describeExit(exit, limits)].map((part) => part.trim());
  return { exit, passed, stdout, stderr, output: parts.filter(Boolean).join('\n'), ms: Date.now() - began, denials };
}

export async function runCommand(
  name: string,
  limits: CheckLimits,
  purpose: Command['purpose'] = 'check',
): Promise<CheckResult> {
  // A manifest that cannot be read is for the check itself to report.
  const { command = name, env } = unlessRefused(() => withoutWatching(name, new Recipes(limits.root))) ?? {};
  const program = { purpose, file: command, shell: true, env: { ...env, ...limits.env } };
  const { passed, stdout, output, ms, denials } = await capture(program, limits);
  if (passed) return { name, status: 'passed', ms, ...(limits.keepsOutput && { output: stdout }) };
  return withDenial({ name, status: 'failed', ms, command, output, ...endedBy(limits) }, denials);
}

function endedBy({ signal }: CheckLimits): Pick<CheckResult, 'timedOut'> {
  return signal.aborted ? { timedOut: true } : {};
}

/** Runs a command, or a check that a user of the library supplied. One that throws, or ignores the signal, has failed. */
export async function runCheck(
  check: Check | string,
  files: readonly string[],
  limits: CheckLimits,
): Promise<CheckResult> {
  if (typeof check === 'string') return runCommand(check, limits);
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
