import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { errorCode, RalphError } from '../errors.js';
import { endProcesses, TAG_VARIABLE } from '../process/end.js';
import { isGuarded, safePath } from '../process/guarded.js';
import type { Env } from '../process/start.js';
import { system } from '../system/current.js';
import { clip } from '../text/words.js';
import { despiteLocks } from './locks.js';
import { withoutPushToken } from '../process/push-token.js';

/** One working tree of a repository. All paths are absolute. */
export interface Repo {
  root: string;
  /** This working tree's own git folder. */
  gitDir: string;
  /** The git folder that all working trees share. */
  commonDir: string;
  env: Env;
  /** False where `withIdentity` has found that commits are not signed, which spares each one a process. */
  signs?: false;
}

interface GitOptions {
  input?: string | Buffer;
  env?: Env;
}

export interface GitResult {
  ok: boolean;
  /** Absent where a signal ended git, or it never started. */
  code?: number;
  stdout: Buffer;
  stderr: string;
}

type GitFolder = Pick<Repo, 'root' | 'env'> & Partial<Repo>;

/** The most that Ralph holds of one command's output. */
export const MOST_BYTES = 500 * 1024 * 1024;

/** For a command whose messages Ralph reads. */
export const IN_ENGLISH: Env = { LANGUAGE: 'en' };
/**
 * Git may report a damaged object or ref and still exit as if there were none.
 * That a name is a tree's and no commit's is a true answer, although git words it as an error.
 */
const DAMAGE = /^((error|fatal): (?!.*dereferences to)|warning: ignoring broken ref)/m;

/** How long one git command may take once its run is stopping. A filter that waits would hold it for ever. */
const PATIENCE_MS = 15_000;
/** The git commands of this process that have not ended yet. */
const running = new Set<{ child: ChildProcess; tag?: string; since: number }>();

type Setting = readonly [key: string, value: string];

/** Where the user's value would make a command refuse, start a program, or change what Ralph reads from it. */
const PINNED: readonly Setting[] = [
  // `git add` would refuse a file whose line endings it converts.
  ['core.safecrlf', 'false'],
  // Git would overlook every later edit to a file that Ralph has staged.
  ['core.ignoreStat', 'false'],
  // Recovery reads the reflog.
  ['core.logAllRefUpdates', 'true'],
  // Restoring a tree would also wipe the edits in its submodules.
  ['submodule.recurse', 'false'],
  // A plan's commits are found by their trailers.
  ['core.commentChar', '#'],
  ['trailer.separators', ':'],
  ['i18n.commitEncoding', 'UTF-8'],
  ['i18n.logOutputEncoding', 'UTF-8'],
  ['color.ui', 'false'],
  // Hooks run in the check tree, with its own git.
  ['core.hooksPath', '/dev/null'],
  // Housekeeping would detach itself, only to be ended with the run's other processes.
  ['maintenance.auto', 'false'],
];

/** Git runs outside the sandbox, and this may name a program that an agent can change. */
const GUARDED: readonly Setting[] = [['core.fsmonitor', 'false']];

/** They change what a path means, how a patch looks, or the date by which a plan's commits are searched. */
const UNWANTED = /^GIT_((LITERAL|GLOB|NOGLOB|ICASE)_PATHSPECS|DIFF_OPTS|COMMITTER_DATE|CONFIG)$/;

/** Runs git and returns its output without the last line break. A failure is an error. */
export async function git(repo: GitFolder, args: readonly string[], options?: GitOptions): Promise<string> {
  const { ok, stdout, stderr } = await tryGitPatiently(repo, args, options);
  if (!ok) throw gitError(args, stderr);
  return stdout.toString().replace(/\n$/, '');
}

/** The output of a command that may find nothing: it then prints nothing, or exits with 1. A failure is an error. */
export async function answer(repo: GitFolder, args: readonly string[], input?: string): Promise<string | undefined> {
  const result = await tryGit(repo, args, { input, env: IN_ENGLISH });
  const output = result.stdout.toString().trim();
  if (result.ok && output !== '') return output;
  raiseFailure(args, result);
  return undefined;
}

/** Asks a command that exits with 0 for yes and 1 for no. A failure is an error. */
export async function holds(repo: GitFolder, args: readonly string[]): Promise<boolean> {
  const result = await tryGit(repo, args, { env: IN_ENGLISH });
  if (!result.ok) raiseFailure(args, result);
  return result.ok;
}

/** Raises unless git has answered, be it with a no. The command must have run `IN_ENGLISH`. */
export function raiseFailure(args: readonly string[], { code, stderr }: GitResult): void {
  if ((code !== 0 && code !== 1) || DAMAGE.test(stderr)) throw gitError(args, stderr);
}

/** Hands on a command's output as it arrives, and keeps none. A failure is an error, after the last piece. */
export async function* streamGit(repo: GitFolder, args: readonly string[], input: string): AsyncGenerator<Buffer> {
  const child = startGit(repo, args, { input, env: IN_ENGLISH });
  const ending = endingOf(repo, child);
  // It is awaited below, unless the reader leaves early. That closes the pipe, which ends git.
  ending.catch(() => {});
  if (child.pid !== undefined) yield* child.stdout as AsyncIterable<Buffer>;
  const { ok, stderr } = await ending;
  if (!ok || DAMAGE.test(stderr)) throw gitError(args, stderr);
}

/** The same as `tryGit`, for a command that writes and so may meet a lock file. */
export function tryGitPatiently(repo: GitFolder, args: readonly string[], options?: GitOptions): Promise<GitResult> {
  const command = (): Promise<GitResult> => tryGit(repo, args, options);
  return despiteLocks(repo, command, ({ ok, stderr }) => (ok ? undefined : stderr));
}

export function gitError(args: readonly string[], stderr: string): RalphError {
  const name = args.find((arg, index) => !arg.startsWith('-') && args[index - 1] !== '-c');
  return new RalphError(`git ${name} failed: ${clip(stderr.trim(), 2000)}`, 'Fix the git error above, then run again.');
}

/** For a caller that shows git's message, or to which a failure makes no difference. To ask, use `answer` or `holds`. */
export async function tryGit(repo: GitFolder, args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  try {
    const child = startGit(repo, args, options);
    const stdout = collect(child.stdout);
    return { ...(await endingOf(repo, child)), stdout: stdout() };
  } catch (error) {
    if (error instanceof RalphError) throw error;
    return { ok: false, stdout: Buffer.alloc(0), stderr: (error as Error).message };
  }
}

/** Ends those git commands of a run that have kept it from stopping for too long. `stoppingSince` is a time. */
export async function endStuckCommands(runTag: string, stoppingSince: number): Promise<void> {
  for (const entry of running) {
    const { child, tag, since } = entry;
    if (!tag?.startsWith(runTag) || Date.now() - Math.max(since, stoppingSince) < PATIENCE_MS) continue;
    running.delete(entry);
    if (child.pid !== undefined) await endProcesses({ leader: child.pid, leaderRuns: child.exitCode === null });
  }
}

/** Splits the output of a command that was given `-z`. */
export function fields(output: string): string[] {
  return output.split('\0').filter((field) => field !== '');
}

/** An iteration makes several short calls, and execa would double what each of them costs this process. */
function startGit(repo: GitFolder, args: readonly string[], { input, env }: GitOptions): ChildProcess {
  const child = spawn('git', args, {
    cwd: repo.root,
    env: { ...withoutPushToken(gitEnvironment(repo)), ...env },
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    windowsHide: true,
    // Ctrl+C must not cut a git command short: Ralph stops at the next safe point.
    detached: !system.endTree,
  });
  const entry = { child, tag: repo.env[TAG_VARIABLE], since: Date.now() };
  running.add(entry);
  child.once('close', () => running.delete(entry));
  // Git may exit without reading its input, and its exit code then tells why.
  child.stdin?.on('error', () => {}).end(input);
  return child;
}

async function endingOf(repo: GitFolder, child: ChildProcess): Promise<Omit<GitResult, 'stdout'>> {
  const stderr = collect(child.stderr);
  const [code, signal] = (await once(child, 'close').catch((error: unknown) => {
    if (errorCode(error) !== 'ENOENT') throw error;
    raiseIfDeleted(repo);
    throw new RalphError(`Could not start git in ${repo.root}.`, 'Install git, and put it on PATH.');
  })) as [number | null, string | null];
  if (code === 128) raiseIfDeleted(repo);
  const ending = code === 0 ? '' : `It ended with ${signal ?? `exit code ${code}`}.`;
  return { ok: code === 0, code: code ?? undefined, stderr: stderr().toString() || ending };
}

function raiseIfDeleted({ root, env }: GitFolder): void {
  if (existsSync(env.GIT_DIR === undefined ? join(root, '.git') : root)) return;
  throw new RalphError(`The working tree ${root} was deleted, or its .git was.`, 'Leave it alone while Ralph runs.');
}

/** The function that it returns throws where git printed more than Ralph can hold. */
function collect(pipe: Readable | null): () => Buffer {
  const chunks: Buffer[] = [];
  let bytes = 0;
  pipe?.on('data', (chunk: Buffer) => ((bytes += chunk.length) > MOST_BYTES ? pipe.destroy() : chunks.push(chunk)));
  return () => {
    if (bytes > MOST_BYTES) throw new Error(`It printed more than ${MOST_BYTES / 1024 / 1024} MB.`);
    return Buffer.concat(chunks);
  };
}

/** The environment of a git command in the working tree at `root`. */
export function gitEnvironment({ root, env }: { root: string; env: Env }): Env {
  const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !UNWANTED.test(name)));
  const pinned = withSettings({ ...kept, ...confinedTo(root), GIT_TERMINAL_PROMPT: '0' }, PINNED);
  const safe = isGuarded(env) ? withSettings({ ...pinned, PATH: safePath(env, root) }, GUARDED) : pinned;
  installed ??= spawnSync('git', ['--version'], { env: safe, encoding: 'utf8', windowsHide: true }).stdout;
  return withSettings(safe, [flushSetting(installed ?? '')]);
}

/** What `git --version` printed. */
let installed: string | undefined;

/**
 * The journal names objects and refs, which git by default leaves unflushed. Before 2.36 it can flush only objects,
 * and since then it warns of the older setting.
 */
function flushSetting(version: string): Setting {
  return /version 2\.3[0-5]\./.test(version) ? ['core.fsyncObjectFiles', 'true'] : ['core.fsync', 'all'];
}

/** Once a working tree has been deleted, git would go on in whichever repository lies above it, such as one in HOME. */
export function confinedTo(root: string): Env {
  return { GIT_CEILING_DIRECTORIES: dirname(root) };
}

/** Adds settings in the variable through which git hands on `-c`. Unlike GIT_CONFIG_COUNT, git 2.30 reads it. */
export function withSettings(env: Env, settings: readonly Setting[]): Env {
  const added = settings.map((setting) => `'${setting.join('=').replaceAll("'", "'\\''")}'`);
  return { ...env, GIT_CONFIG_PARAMETERS: [env.GIT_CONFIG_PARAMETERS, ...added].filter(Boolean).join(' ') };
}

/** Paths are never patterns. */
export function literal(paths: readonly string[]): string[] {
  return paths.map((path) => `:(literal)${path}`);
}
