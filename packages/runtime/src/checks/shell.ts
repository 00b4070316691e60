import { once } from 'node:events';
import { errorMessage, unlessRefused } from '../errors.js';
import type { CheckResult, Step, Stop } from '../events.js';
import { Excerpt } from '../process/excerpt.js';
import { stream, type Command, type Denied, type Env, type Exit, type Launcher } from '../process/start.js';
import { oneLine, plain } from '../text/words.js';
import { withoutWatching } from './purpose.js';
import { Recipes } from './recipes.js';
import type { Check } from './verifier.js';

/** Where, and within which limits, the checks of one verification run. */
export interface CheckLimits {
  root: string;
  env: Env;
  launcher: Launcher;
  maxBytes: number;
  purpose?: Command['purpose'];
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
type Files = readonly string[];
type Program = Partial<Parameters<typeof stream>[1]> & { file: string };

/** Runs a program, or a command line, at the workspace root. */
export async function capture(program: string | Program, limits: CheckLimits): Promise<Ran> {
  const { root: cwd, env, launcher, signal, maxBytes, purpose = 'check' } = limits;
  const began = Date.now();
  const [out, err] = [new Excerpt(maxBytes), new Excerpt(maxBytes)];
  const denials: Denied[] = [];
  const given: Program = typeof program === 'string' ? { file: program, shell: true } : program;
  const exit = await stream(launcher, {
    ...{ purpose, cwd, env, signal, ...given },
    onStdout: (text) => [out.add(text), given.onStdout?.(text)],
    onStderr: (text) => [err.add(text), given.onStderr?.(text)],
    onDenial: (denied) => denials.push(denied),
  });
  // A program may answer the signal that ends it with exit code 0.
  const passed = exit.code === 0 && !signal.aborted;
  const [stdout, stderr] = [plain(out.toString()), plain(err.toString())];
  const parts = [stdout, stderr, passed ? '' : describeExit(exit, limits)].map((part) => part.trim());
  return { exit, passed, stdout, stderr, output: parts.filter(Boolean).join('\n'), ms: Date.now() - began, denials };
}

/** Runs a command, or a check that a user of the library supplied. */
export async function runCheck(check: Check | string, limits: CheckLimits, files: Files = []): Promise<CheckResult> {
  const result = await (typeof check === 'string' ? runCommand(check, limits) : runSupplied(check, limits, files));
  return result.status === 'failed' && limits.signal.aborted ? { ...result, timedOut: true } : result;
}

async function runCommand(name: string, limits: CheckLimits): Promise<CheckResult> {
  // A manifest that cannot be read is for the check itself to report.
  const { command = name, env } = unlessRefused(() => withoutWatching(name, new Recipes(limits.root))) ?? {};
  const { passed, stdout, output, ms, denials } = await capture(command, { ...limits, env: { ...env, ...limits.env } });
  if (passed) return { name, status: 'passed', ms, ...(limits.keepsOutput && { output: stdout }) };
  return withDenial({ name, status: 'failed', ms, command, output }, denials);
}

/** One that throws, or ignores the signal, has failed. */
async function runSupplied(check: Check, limits: CheckLimits, files: Files): Promise<CheckResult> {
  const { root, signal, maxBytes } = limits;
  const began = Date.now();
  const aborted = once(signal, 'abort').then(() => Promise.reject(signal.reason));
  const run = async (): ReturnType<Check['run']> => check.run({ cwd: root, files, signal });
  const failure = (error: unknown): Generated => ({ passed: false, output: errorMessage(error) });
  const { passed, output = '' } = await Promise.race([aborted, run()]).catch(failure);
  const ran = { name: check.name, ms: Date.now() - began };
  const excerpt = new Excerpt(maxBytes);
  excerpt.add(plain(output));
  return passed ? { ...ran, status: 'passed' } : { ...ran, status: 'failed', output: excerpt.toString() };
}

function describeExit(exit: Exit, { signal }: CheckLimits): string {
  if (signal.aborted) return errorMessage(signal.reason);
  if (exit.startError !== undefined) return `It could not be started: ${exit.startError}`;
  return exit.code === undefined ? `It was ended by ${exit.signal}.` : `It exited with code ${exit.code}.`;
}

/** Marks a failure whose output names something that the sandbox denied. A denial that it got over does not count. */
export function withDenial(result: CheckResult, denials: readonly Denied[]): CheckResult {
  const found = result.status === 'failed' && denials.find(({ sign }) => result.output?.includes(sign));
  return found ? { ...result, denied: { what: found.what, remedy: found.remedy } } : result;
}

/** Where nothing but the sandbox keeps checks from passing, no agent can help. `failures` are those that bar the work. */
export function stopForDenial(failures: readonly CheckResult[]): Stop | undefined {
  const failed = failures.filter(({ status }) => status === 'failed');
  const [first] = failed;
  if (!first?.denied || !failed.every(({ denied }) => denied)) return undefined;
  const message = `${oneLine(first.name)} failed because the sandbox did not let it ${first.denied.what}.`;
  return { outcome: 'blocked', message, remedy: `${first.denied.remedy} Then run again.` };
}
