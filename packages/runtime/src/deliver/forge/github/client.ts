import { Octokit } from '@octokit/core';
import { paginateRest, type PaginateInterface } from '@octokit/plugin-paginate-rest';
import type { Access } from '../forge.js';
import { explain, pauseAfter, type Failure } from './failures.js';

export type Client = Octokit & { paginate: PaginateInterface };

const TIME_LIMIT_MS = 30_000;
/** GitHub asks for a second between requests that create something. */
const POST_GAP_MS = 1000;

/** An Octokit whose requests have a time limit, are repeated as GitHub's docs advise, and fail with a remedy. */
export function connect({ api, token, repository, pause }: Access): Client {
  const quiet = (): void => {};
  const client = new (Octokit.plugin(paginateRest))({
    auth: token,
    baseUrl: api,
    userAgent: 'nx-ralph',
    log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
  });
  let postedAt = 0;

  client.hook.wrap('request', async (send, options) => {
    const creates = options.method === 'POST' && !options.url.endsWith('/graphql');
    const gap = postedAt + POST_GAP_MS - Date.now();
    if (creates && gap > 0) await pause(gap);
    options.headers['x-github-api-version'] = '2022-11-28';

    for (let tries = 0; ; tries++) {
      options.request = { ...options.request, signal: AbortSignal.timeout(TIME_LIMIT_MS) };
      try {
        return await send(options);
      } catch (error) {
        const failure = error as Failure;
        const wait = pauseAfter(failure, { tries, creates, now: Date.now() });
        if (!wait || !(await pause(wait.ms, wait.why))) throw explain(failure, { api, repository, now: Date.now() });
      } finally {
        if (creates) postedAt = Date.now();
      }
    }
  });
  return client;
}
