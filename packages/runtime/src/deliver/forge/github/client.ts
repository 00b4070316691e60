import { Octokit } from '@octokit/core';
import { paginateRest, type PaginateInterface } from '@octokit/plugin-paginate-rest';
import { retry } from '@octokit/plugin-retry';
import { throttling } from '@octokit/plugin-throttling';
import type { Access } from '../forge.js';
import { explain, type Failure } from './failures.js';

export type Client = Octokit & { paginate: PaginateInterface };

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
  return client;
}
