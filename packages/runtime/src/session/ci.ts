import type { Env } from '../process/start.js';

export function isCi({ CI = '' }: Env): boolean {
  return !['', '0', 'false'].includes(CI);
}

/** The page of the CI run that this process belongs to. */
export function ciRunUrl(env: Env): string | undefined {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository, GITHUB_RUN_ID: id } = env;
  if (server && repository && id) return `${server}/${repository}/actions/runs/${id}`;
  return env.CI_JOB_URL ?? env.CIRCLE_BUILD_URL ?? env.BUILDKITE_BUILD_URL ?? env.BUILD_URL;
}
