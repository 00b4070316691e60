import type { Repo } from '../../git/git.js';
import { gitWithinLimits, type GitOutcome, type Launching } from '../../git/launch.js';
import { withSettings } from '../../git/settings.js';
import { PUSH_TOKEN } from '../../process/push-token.js';
import type { Env } from '../../process/start.js';

export interface Connection extends Launching {
  repo: Repo;
  /** The token is sent to these addresses alone. */
  urls: readonly string[];
}

/** Runs a git command that talks to the remote. It runs no hook, never asks a question, and never hangs for ever. */
export function gitOnline({ repo, urls, ...launching }: Connection, args: string[], input = ''): Promise<GitOutcome> {
  const token = repo.env[PUSH_TOKEN]?.trim();
  // A file monitor is a program that the repository names, and would inherit the token.
  const call = { purpose: 'remote', args: ['-c', 'core.fsmonitor=false', ...args], input } as const;
  return gitWithinLimits(token ? { ...repo, env: withCredentials(repo.env, urls, token) } : repo, launching, call);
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
