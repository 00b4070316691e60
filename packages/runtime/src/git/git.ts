import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, RalphError } from '../errors.js';
import { withoutPushToken } from '../process/push-token.js';
import type { Env } from '../process/start.js';
import { clip } from '../text/words.js';

/** One working tree of a repository. All paths are absolute. */
export interface Repo {
  root: string;
  /** This working tree's own git folder. */
  gitDir: string;
  /** The git folder that all working trees share. */
  commonDir: string;
  env: Env;
}

export interface GitOptions {
  input?: string;
  env?: Env;
}

export interface GitResult {
  ok: boolean;
  stdout: Buffer;
  stderr: string;
}

type Place = Pick<Repo, 'root' | 'env'>;

const MOST_BYTES = 500 * 1024 * 1024;
const LONGEST_PAUSE_MS = 3200;

/** Runs git and returns its output without the last line break. A failure is an error. */
export async function git(repo: Place, args: readonly string[], options?: GitOptions): Promise<string> {
  const { ok, stdout, stderr } = await tryGitPatiently(repo, args, options);
  if (!ok) throw gitError(args, stderr);
  return stdout.toString().replace(/\n$/, '');
}

/** Outwaits another git, such as an editor's, that holds the index for a moment. */
export async function tryGitPatiently(repo: Place, args: readonly string[], options?: GitOptions): Promise<GitResult> {
  for (let pause = 25; ; pause *= 2) {
    const result = await tryGit(repo, args, options);
    if (result.ok || pause > LONGEST_PAUSE_MS || !isIndexHeld(result.stderr)) return result;
    await sleep(pause);
  }
}

/** A full disk also names the lock file, in a message that git does not translate. */
function isIndexHeld(stderr: string): boolean {
  return /[\\/]index\.lock\b/.test(stderr) && !stderr.includes('write error');
}

export function gitError(args: readonly string[], stderr: string): RalphError {
  const name = args.find((arg, index) => !arg.startsWith('-') && args[index - 1] !== '-c');
  return new RalphError(`git ${name} failed: ${clip(stderr.trim(), 2000)}`, 'Mend what git reports, then run again.');
}

/**
 * Runs a git command whose failure is an answer. An iteration makes several such calls,
 * and execa would double what each of them costs this process.
 */
export async function tryGit(repo: Place, args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  try {
    const child = spawn('git', args, {
      cwd: repo.root,
      env: { ...withoutPushToken(repo.env), GIT_TERMINAL_PROMPT: '0', ...options.env },
      stdio: [options.input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
      windowsHide: true,
      // Ctrl+C must not cut a git command short: Ralph stops at the next safe point.
      detached: process.platform !== 'win32',
    });
    // Git may exit without reading its input, and its exit code then tells why.
    child.stdin?.on('error', () => {}).end(options.input);
    const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
    const [code, signal] = (await once(child, 'close')) as [number | null, string | null];
    const ending = code === 0 ? '' : `It ended with ${signal ?? `exit code ${code}`}.`;
    return { ok: code === 0, stdout: stdout(), stderr: stderr().toString() || ending };
  } catch (error) {
    if (errorCode(error) === 'ENOENT') {
      throw new RalphError(`Could not start git in ${repo.root}.`, 'Install git, and put it on PATH.');
    }
    return { ok: false, stdout: Buffer.alloc(0), stderr: (error as Error).message };
  }
}

/** Splits the output of a command that was given `-z`. */
export function fields(output: string): string[] {
  return output.split('\0').filter((field) => field !== '');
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
