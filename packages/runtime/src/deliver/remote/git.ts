import type { Repo } from '../../git/git.js';
import { despiteLocks } from '../../git/locks.js';
import { gitEnvironment, withSettings } from '../../git/settings.js';
import { withGrace } from '../../process/deadline.js';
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

export const PUSH_LIMITS = {
  /** Long enough for a large fetch, or a pre-push hook that runs tests. */
  ms: 15 * 60_000,
  /** A run that is stopping still pushes its state, but nobody should wait long for that. */
  graceMs: 30_000,
};

/** Runs a git command that talks to the remote. It runs no hook, never asks a question, and never hangs for ever. */
export function gitOnline(connection: Connection, args: readonly string[], input = ''): Promise<RemoteReply> {
  const { repo } = connection;
  // The remote names its own locks too.
  const faultHere = ({ ok, said }: RemoteReply): string | undefined =>
    !ok && said.includes(repo.commonDir.replaceAll('\\', '/')) ? said : undefined;
  return despiteLocks(repo, () => launch(connection, args, input), faultHere);
}

async function launch(
  { repo, launcher, urls, stopping }: Connection,
  args: readonly string[],
  input: string,
): Promise<RemoteReply> {
  const token = repo.env[PUSH_TOKEN]?.trim();
  const env = gitEnvironment(repo);
  let stdout = '';
  const stderr = new Excerpt(2000);
  return withGrace(stopping, PUSH_LIMITS, async (signal) => {
    const { code, startError = '' } = await stream(launcher, {
      purpose: 'remote',
      file: 'git',
      // A file monitor is a program that the repository names, and would inherit the token.
      args: ['-c', 'core.fsmonitor=false', ...args],
      cwd: repo.root,
      env: token ? withCredentials(env, urls, token) : env,
      input,
      signal,
      onStdout: (text) => (stdout += text),
      onStderr: (text) => stderr.add(text),
    });
    const rejections = stdout
      .split('\n')
      .flatMap((line) => (line.startsWith('!\t') ? (line.split('\t')[2] ?? []) : []));
    const said = [startError, stderr.toString().trim(), ...rejections, signal.aborted && '[ended: it took too long]'];
    return { ok: code === 0, stdout, said: plain(said.filter(Boolean).join('\n')) };
  });
}

/** Configuration for this one process, so that the token is in no file and on no command line. */
function withCredentials(env: Env, urls: readonly string[], token: string): Env {
  const basic = Buffer.from(token.includes(':') ? token : `x-access-token:${token}`).toString('base64');
  // A key ends at its first equals sign.
  const headers = urls
    .filter((url) => /^https?:\/\//.test(url))
    .map((url) => `http.${url.replaceAll('=', '%3D')}.extraHeader`);
  // An empty value drops what is configured already, such as the header that a checkout has stored.
  const settings = headers.flatMap((key): [string, string][] => [
    [key, ''],
    [key, `Authorization: Basic ${basic}`],
    ['credential.helper', ''],
  ]);
  return withSettings(env, settings);
}
