import { RalphError } from '../../../errors.js';
import { PUSH_TOKEN } from '../../../process/push-token.js';
import { oneLine } from '../../../text/words.js';

/** What Octokit throws. There is no response where the connection failed. */
export interface Failure {
  message: string;
  request?: { method: string; url: string };
  response?: { status: number; headers: Record<string, string | number | undefined> };
}

export class GitHubError extends RalphError {
  /** Absent for a rate limit and for a failed connection, which say nothing about what was asked for. */
  status?: number;
}

const OUTAGE_PAUSES_MS = [1000, 4000];
const MOST_LIMITED_TRIES = 3;
const LONGEST_WAIT_MS = 15 * 60_000;

/** How long to wait before another try, if there is to be one. */
export function pauseAfter(
  failure: Failure,
  { tries, creates, now }: { tries: number; creates: boolean; now: number },
): { ms: number; why: string } | undefined {
  const limited = rateLimitMs(failure, tries, now);
  if (limited !== undefined) {
    const isWorthIt = tries < MOST_LIMITED_TRIES && limited <= LONGEST_WAIT_MS;
    return isWorthIt ? { ms: limited, why: "GitHub's rate limit was reached." } : undefined;
  }
  // What failed so may still have arrived, and a second try would create it twice.
  const ms = isOutage(failure) && !creates ? OUTAGE_PAUSES_MS[tries] : undefined;
  return ms === undefined ? undefined : { ms, why: 'GitHub did not answer.' };
}

export function explain(failure: Failure, where: { api: string; repository: string; now: number }): GitHubError {
  const { request, response } = failure;
  const said = oneLine(failure.message.replace(/ - https:\/\/\S+$/, ''), 500);
  const limited = rateLimitMs(failure, 0, where.now);
  if (limited !== undefined) {
    const reset = new Date(where.now + limited).toISOString();
    return new GitHubError(`GitHub's rate limit was reached: ${said}`, `Run again after ${reset}.`);
  }
  if (!response || isOutage(failure)) {
    const how = response ? `failed with status ${response.status}` : `could not be reached: ${said}`;
    return new GitHubError(`GitHub (${where.api}) ${how}`, 'Run again when it answers.');
  }
  const asked = request ? `${request.method} ${new URL(request.url).pathname}` : 'a request';
  const error = new GitHubError(
    `GitHub answered ${asked} with ${response.status}: ${said}`,
    remedyFor(response, said, where.repository),
  );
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

function isOutage({ response }: Failure): boolean {
  return !response || response.status >= 500;
}

/** A 403 is a rate limit only where its headers or its words say so. */
function rateLimitMs({ response, message }: Failure, tries: number, now: number): number | undefined {
  if (response?.status !== 403 && response?.status !== 429) return undefined;
  const { 'retry-after': after, 'x-ratelimit-remaining': left, 'x-ratelimit-reset': reset } = response.headers;
  if (Number(after) >= 0) return Number(after) * 1000;
  if (String(left) === '0' && Number(reset) > 0) return Math.max(0, Number(reset) * 1000 - now) + 1000;
  return response.status === 429 || /rate limit/i.test(message) ? 60_000 * 2 ** tries : undefined;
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
