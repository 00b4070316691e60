import { Octokit } from '@octokit/core';
import { paginateRest, type PaginatingEndpoints } from '@octokit/plugin-paginate-rest';
import { retry } from '@octokit/plugin-retry';
import { throttling } from '@octokit/plugin-throttling';
import { RalphError } from '../../errors.js';
import { oneLine } from '../../text/words.js';
import type { Access } from './forge.js';
import { PUSH_TOKEN } from '../../process/push-token.js';

export interface Client extends Pick<Octokit, 'request'> {
  repo: Record<'owner' | 'repo', string>;
  /** Every page of a list below the repository's address. */
  list<Path extends string>(path: Path, fields?: object): Promise<Listed<Path>[]>;
}

/** One entry of a list below a repository's address, as GitHub sends it. */
export type Listed<Path extends string> = Extract<Page<`GET /repos/{owner}/{repo}/${Path}`>, unknown[]>[number];
type Page<Route> = PaginatingEndpoints[Route & keyof PaginatingEndpoints]['response']['data'];

const TIME_LIMIT_MS = 30_000;
/** GitHub asks for a second between requests that write. */
const WRITE_GAP_MS = 1000;
const MOST_LIMITED_TRIES = 3;
const LONGEST_WAIT_S = 15 * 60;

/** An Octokit whose requests have a time limit, are repeated as GitHub's docs advise, and fail with a remedy. */
export function connect({ api, token, repository, pause }: Access): Client {
  const quiet = (): void => {};
  // The plugin's timers cannot be ended, so it only decides, and the waiting is done by `pause`.
  const waitOut = (seconds: number, _request: unknown, _client: unknown, tries: number): false | Promise<boolean> =>
    tries < MOST_LIMITED_TRIES &&
    seconds <= LONGEST_WAIT_S &&
    pause((seconds || 60 * 2 ** tries) * 1000, "GitHub's rate limit was reached.");
  let wroteAt = 0;
  const schedule = async (): Promise<void> => {
    const gap = wroteAt + WRITE_GAP_MS - Date.now();
    if (gap > 0) await pause(gap);
    wroteAt = Date.now();
  };
  const waiting = {
    retryAfterBaseValue: 0,
    fallbackSecondaryRateRetryAfter: 0,
    triggersNotification: () => false,
    write: { key: () => ({ schedule }) } as never,
  };

  const client = new (Octokit.plugin(paginateRest, retry, throttling))({
    auth: token,
    baseUrl: api,
    userAgent: 'nx-ralph',
    log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
    request: {
      fetch: (url: string, init: RequestInit) => fetch(url, { ...init, signal: AbortSignal.timeout(TIME_LIMIT_MS) }),
    },
    retry: { retries: 2, doNotRetry: Array.from({ length: 100 }, (_, at) => 400 + at) },
    // eslint-disable-next-line @typescript-eslint/no-misused-promises -- The plugin awaits them, whatever its types say.
    throttle: { ...waiting, onRateLimit: waitOut, onSecondaryRateLimit: waitOut },
  });
  client.hook.wrap('request', async (send, options) => {
    options.headers['x-github-api-version'] = '2022-11-28';
    // What failed in an outage may still have arrived, and a second try would create it twice.
    if (options.method === 'POST' && !options.url.endsWith('/graphql'))
      options.request = { ...options.request, retries: 0 };
    try {
      return await send(options);
    } catch (error) {
      throw explain(error as Failure, { api, repository });
    }
  });
  const [owner = '', name = ''] = repository.split('/');
  const repo = { owner, repo: name };
  const list: Client['list'] = (path, fields) =>
    client.paginate(`GET /repos/{owner}/{repo}/${path as string}`, { ...repo, per_page: 100, ...fields });
  return { request: client.request, repo, list };
}

/** What Octokit throws. There is no response where the connection failed. */
interface Failure {
  message: string;
  request?: { method: string; url: string };
  response?: { status: number; headers: Record<string, string | number | undefined> };
}

class GitHubError extends RalphError {
  /** Absent for a rate limit and for a failed connection, which say nothing about what was asked for. */
  status?: number;
}

function explain(failure: Failure, where: Pick<Access, 'api' | 'repository'>): GitHubError {
  const { request, response } = failure;
  const said = oneLine(failure.message.replace(/ - https:\/\/\S+$/, ''), 500);
  const isLimited = response?.status === 429 || (response?.status === 403 && /rate limit/i.test(said));
  if (response && (isLimited || isSpent(response))) {
    const reset = new Date(Number(response.headers['x-ratelimit-reset']) * 1000).toJSON();
    const when = isSpent(response) && reset ? `after ${reset}` : 'later';
    return new GitHubError(`GitHub's rate limit was reached: ${said}`, `Run again ${when}.`);
  }
  if (!response || response.status >= 500) {
    const how = response ? `failed with status ${response.status}` : `could not be reached: ${said}`;
    return new GitHubError(`GitHub (${where.api}) ${how}`, 'Run again when it answers.');
  }
  const asked = request ? `${request.method} ${new URL(request.url).pathname}` : 'a request';
  const remedy = remedyFor(response, said, where.repository);
  const error = new GitHubError(`GitHub answered ${asked} with ${response.status}: ${said}`, remedy);
  return Object.assign(error, { status: response.status });
}

/** For a request that may fail with these statuses without being a fault. */
export async function unless<T>(statuses: readonly number[], request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof GitHubError && statuses.includes(error.status ?? 0)) return undefined;
    throw error;
  }
}

function isSpent({ status, headers }: NonNullable<Failure['response']>): boolean {
  return status !== 404 && String(headers['x-ratelimit-remaining']) === '0';
}

function remedyFor({ status, headers }: NonNullable<Failure['response']>, said: string, repository: string): string {
  if (status === 401)
    return `The token is wrong or has expired. Renew ${PUSH_TOKEN}, GH_TOKEN or GITHUB_TOKEN, or run "gh auth login".`;
  if (/not permitted to create or approve pull requests/i.test(said))
    return `Under Settings, Actions, General, allow GitHub Actions to create pull requests, or add the secret ${PUSH_TOKEN}.`;
  if (headers['x-github-sso']) return "Authorize the token for the organization's single sign-on.";
  const needed = headers['x-accepted-github-permissions'];
  if (status === 403 && needed) return `Give the token, or the workflow's job, this permission: ${needed}.`;
  if (status === 403)
    return `Use a token that may write contents and pull requests, and read issues, in ${repository}.`;
  if (status === 404 || status === 410)
    return `Check that it exists, and that the token has access to ${repository}. GitHub hides what a token may not see.`;
  return 'Fix what GitHub reports, then run again.';
}
