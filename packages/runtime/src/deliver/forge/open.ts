import { RalphError } from '../../errors.js';
import { isGuarded, safePath } from '../../process/guarded.js';
import { DIRECT, stream, type Env } from '../../process/start.js';
import { readIfPresent } from '../../text/files.js';
import { parseJson } from '../../text/json.js';
import type { Access } from './forge.js';
import type { GitHub } from './github.js';
import { PUSH_TOKEN } from '../../process/push-token.js';

/** Where a token may be, besides `PUSH_TOKEN`. */
export const FORGE_TOKENS = ['GH_TOKEN', 'GITHUB_TOKEN'];

interface ForgeSetup extends Pick<Access, 'pause'> {
  env: Env;
  cwd: string;
  /** The address of the git remote. It is asked for only where the environment does not name the repository. */
  remoteUrl(): Promise<string>;
}

/** Finds the repository and a token, and loads the client. It makes no request. `host` has its pages and git remotes. */
export async function openForge(setup: ForgeSetup): Promise<{ forge: GitHub; token: string; host: string }> {
  const { env, cwd, remoteUrl, pause } = setup;
  const address = addressOf(env, env.GITHUB_REPOSITORY && env.GITHUB_API_URL ? '' : await remoteUrl());
  const host = new URL(address.api).hostname.replace(/^api\./, '');
  // Git takes USER:TOKEN too.
  const given = [PUSH_TOKEN, ...FORGE_TOKENS].flatMap((name) => env[name]?.trim().replace(/^[^:]*:/, '') || []);
  const token = given[0] ?? (await tokenOfGh(env, cwd, host));
  // A fine-grained token cannot be given the Checks API.
  const checksToken = given.find((each) => !each.startsWith('github_pat_'));
  const path = env.GITHUB_EVENT_PATH;
  const bytes = path && readIfPresent(path);
  const { GitHub } = await import('./github.js');
  const event = bytes && parseJson(bytes, path);
  return { forge: new GitHub({ ...address, token, checksToken, pause, event }), token, host };
}

/** A remote on an unknown host is never guessed to be GitHub, since that host would be sent the token. */
export function addressOf(env: Env, remoteUrl: string): Pick<Access, 'api' | 'repository'> {
  const [, host = '', path] =
    /^(?:\w[\w+]*:\/\/)?(?:[^@/]+@)?([\w.-]+)(?::\d+\/|[:/])\/?([^/]+\/[^/]+?)(?:\.git)?\/?$/.exec(remoteUrl) ?? [];
  const known = /^(?:www\.|ssh\.)?(github\.com|[\w-]+\.ghe\.com)$/i.exec(host)?.[1];
  const api = (env.GITHUB_API_URL || (known && `https://api.${known.toLowerCase()}`))?.replace(/\/+$/, '');
  const repository = env.GITHUB_REPOSITORY || path;
  if (!api || !repository) {
    throw new RalphError(
      'The git remote does not name a repository on GitHub.',
      'Set GITHUB_REPOSITORY to OWNER/NAME, and GITHUB_API_URL to https://api.github.com or https://HOST/api/v3.',
    );
  }
  if (!/^[\w.-]+\/[\w.-]+$/.test(repository))
    throw new RalphError(`"${repository}" is not a repository's name.`, 'Set GITHUB_REPOSITORY to OWNER/NAME.');
  if (!URL.canParse(api) || !/^(https:\/\/|http:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$))/.test(api))
    throw new RalphError(`GITHUB_API_URL is "${api}".`, 'Give it an https address, so that the token stays secret.');
  return { api, repository };
}

async function tokenOfGh(env: Env, cwd: string, host: string): Promise<string> {
  let token = '';
  const { code } = await stream(DIRECT, {
    purpose: 'remote',
    file: 'gh',
    args: ['auth', 'token', '--hostname', host],
    cwd,
    env: isGuarded(env) ? { ...env, PATH: safePath(env) } : env,
    signal: AbortSignal.timeout(30_000),
    onStdout: (text) => (token += text),
  });
  if (code === 0 && token.trim()) return token.trim();
  throw new RalphError('There is no token for GitHub.', `Run "gh auth login", or put a token in ${PUSH_TOKEN}.`);
}
