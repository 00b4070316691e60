import { RalphError } from '../errors.js';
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

/** Runs git and returns its output without the last line break. A failure is an error. */
export async function git(repo: Place, args: readonly string[], options?: GitOptions): Promise<string> {
  const { ok, stdout, stderr } = await tryGit(repo, args, options);
  if (ok) return stdout.toString().replace(/\n$/, '');
  const name = args.find((arg, index) => !arg.startsWith('-') && args[index - 1] !== '-c');
  throw new RalphError(`git ${name} failed: ${clip(stderr.trim(), 2000)}`, 'Mend what git reports, then run again.');
}

/** Runs a git command whose failure is an answer. */
export async function tryGit(repo: Place, args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  const { execa } = await import('execa');
  const result = await execa('git', args, {
    cwd: repo.root,
    env: { ...withoutPushToken(repo.env), GIT_TERMINAL_PROMPT: '0', ...options.env },
    extendEnv: false,
    ...(options.input === undefined ? { stdin: 'ignore' } : { input: options.input }),
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: 512 * 1024 * 1024,
    reject: false,
    // Ctrl+C must not cut a git command short: Ralph stops at the next safe point.
    detached: process.platform !== 'win32',
  });
  if (result.code === 'ENOENT') {
    throw new RalphError(`Could not start git in ${repo.root}.`, 'Install git, and put it on PATH.');
  }
  const stderr = Buffer.from(result.stderr ?? []).toString() || (result.shortMessage ?? '');
  return { ok: !result.failed, stdout: Buffer.from(result.stdout ?? []), stderr };
}

/** Splits the output of a command that was given `-z`. */
export function fields(output: string): string[] {
  return output.split('\0').filter((field) => field !== '');
}
