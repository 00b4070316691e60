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

export function explain(failure: Failure, where: { api: string; repository: string }): GitHubError {
  const { request, response } = failure;
  const said = oneLine(failure.message.replace(/ - https:\/\/\S+$/, ''), 500);
  if (
    response &&
    (response.status === 429 || (response.status === 403 && /rate limit/i.test(said)) || isSpent(response))
  ) {
    const reset = isSpent(response) && new Date(Number(response.headers['x-ratelimit-reset']) * 1000).toJSON();
    return new GitHubError(
      `GitHub's rate limit was reached: ${said}`,
      `Run again ${reset ? `after ${reset}` : 'later'}.`,
    );
  }
  if (!response || response.status >= 500) {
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
