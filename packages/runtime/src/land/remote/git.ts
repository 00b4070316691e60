import type { Repo } from '../../git/git.js';
import { NO_HOOKS } from '../../git/repo.js';
import { Excerpt } from '../../process/excerpt.js';
import type { Launcher } from '../../process/launcher.js';
import { PUSH_TOKEN } from '../../process/push-token.js';
import type { Env } from '../../process/start.js';
import { stream } from '../../process/stream.js';
import { plain } from '../../text/words.js';

export interface Connection {
  repo: Repo;
  launcher: Launcher;
  /** The token is sent to these addresses alone. */
  urls: readonly string[];
  /** Aborts when the run begins to stop. */
  stopping: AbortSignal;
}

export interface RemoteReply {
  ok: boolean;
  stdout: string;
  /** What to show of a failure. */
  said: string;
}

/** Long enough for a large fetch, or a pre-push hook that runs tests. */
const LIMIT_MS = 15 * 60_000;
/** A run that is stopping still pushes its state, but nobody should wait long for that. */
const STOPPING_LIMIT_MS = 30_000;

/** Housekeeping would detach itself, and a file monitor is a program that the repository names. */
const QUIET = ['-c', 'gc.auto=0', '-c', 'maintenance.auto=false', '-c', 'core.fsmonitor=false'];

/** Runs a git command that talks to the remote. It never asks a question, and never hangs for ever. */
export async function gitOnline(
  { repo, launcher, urls, stopping }: Connection,
  args: readonly string[],
  { input = '', hooks = false } = {},
): Promise<RemoteReply> {
  const token = repo.env[PUSH_TOKEN]?.trim();
  const limit = new AbortController();
  const endIn = (ms: number): NodeJS.Timeout => setTimeout(() => limit.abort(), ms);
  const timers = [endIn(stopping.aborted ? STOPPING_LIMIT_MS : LIMIT_MS)];
  const hurry = (): void => void timers.push(endIn(STOPPING_LIMIT_MS));
  stopping.addEventListener('abort', hurry);

  let stdout = '';
  const stderr = new Excerpt(2000);
  const { code, startError = '' } = await stream(launcher, {
    purpose: 'remote',
    file: 'git',
    // A hook would inherit the token.
    args: [...QUIET, ...(hooks && !token ? [] : NO_HOOKS), ...args],
    cwd: repo.root,
    env: { ...repo.env, GIT_TERMINAL_PROMPT: '0', ...(token && credentials(repo.env, urls, token)) },
    input,
    signal: limit.signal,
    onStdout: (text) => (stdout += text),
    onStderr: (text) => stderr.add(text),
  }).finally(() => {
    timers.forEach(clearTimeout);
    stopping.removeEventListener('abort', hurry);
  });

  const rejections = stdout.split('\n').flatMap((line) => (line.startsWith('!\t') ? (line.split('\t')[2] ?? []) : []));
  const said = [
    startError,
    stderr.toString().trim(),
    ...rejections,
    limit.signal.aborted && '[ended: it took too long]',
  ];
  return { ok: code === 0, stdout, said: plain(said.filter(Boolean).join('\n')) };
}

/** Configuration for this one process, so that the token is in no file and on no command line. */
function credentials(env: Env, urls: readonly string[], token: string): Env {
  const basic = Buffer.from(token.includes(':') ? token : `x-access-token:${token}`).toString('base64');
  const headers = urls.filter((url) => /^https?:\/\//.test(url)).map((url) => `http.${url}.extraHeader`);
  // An empty value drops what is configured already, such as the header that a checkout has stored.
  const settings = headers.flatMap((key) => [
    [key, ''],
    [key, `Authorization: Basic ${basic}`],
    ['credential.helper', ''],
  ]);
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  return Object.fromEntries([
    ['GIT_CONFIG_COUNT', String(first + settings.length)],
    ...settings.flatMap(([key, value], at) => [
      [`GIT_CONFIG_KEY_${first + at}`, key],
      [`GIT_CONFIG_VALUE_${first + at}`, value],
    ]),
  ]) as Env;
}
