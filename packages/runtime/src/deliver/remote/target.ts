import { RalphError } from '../../errors.js';
import { answer, git, type Repo } from '../../git/git.js';
import { listRefs, readHead } from '../../git/head.js';
import { listSome } from '../../text/words.js';

/** Where `push` pushes to. */
export interface Target {
  remote: string;
  /** The addresses that the remote had before any agent ran. */
  urls: string[];
  /** Without `refs/heads/`. */
  branch: string;
}

/**
 * The remote that `git push` would use, and on it the branch of the same name. The upstream branch is not asked
 * for: a topic branch that was started from origin/main has that as its upstream.
 */
export async function findTarget(repo: Repo): Promise<Target> {
  const local = (await readHead(repo)).branch?.replace('refs/heads/', '');
  const remote = await findRemote(repo, local);
  const urls = await Promise.all(
    [[], ['--push']].map((flags) => git(repo, ['remote', 'get-url', ...flags, '--', remote])),
  );
  return { remote, urls: [...new Set(urls)], branch: local ?? (await branchOfDetachedHead(repo, remote)) };
}

/** The address of the remote that `git push` would use. Empty where there is no remote. */
export async function remoteUrlOf(repo: Repo): Promise<string> {
  if ((await answer(repo, ['remote'])) === undefined) return '';
  const local = (await readHead(repo)).branch?.replace('refs/heads/', '');
  return git(repo, ['remote', 'get-url', '--push', '--', await findRemote(repo, local)]);
}

export const NAME_A_BRANCH = 'Run "git checkout -B NAME" first. Ralph then pushes to the branch of that name.';

export async function findRemote(repo: Repo, branch: string | undefined): Promise<string> {
  const remotes = (await answer(repo, ['remote']))?.split('\n') ?? [];
  const keys = branch
    ? [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`]
    : ['remote.pushDefault'];
  const configured = await Promise.all(keys.map((key) => answer(repo, ['config', '--get', key])));
  const only = remotes.length === 1 ? remotes : [];
  const remote = [...configured, 'origin', ...only].find((name) => name !== undefined && remotes.includes(name));
  if (remote !== undefined) return remote;
  if (remotes.length === 0)
    throw new RalphError(
      'Pushing, or working with GitHub, needs a remote, and there is none.',
      'Add one with "git remote add".',
    );
  throw new RalphError(
    `Ralph cannot choose among the remotes ${listSome(remotes)}.`,
    'Name one with "git config remote.pushDefault NAME".',
  );
}

async function branchOfDetachedHead(repo: Repo, remote: string): Promise<string> {
  const ofRefs = REF_VARIABLES.map((name) => /^refs\/heads\/(.+)$/.exec(repo.env[name] ?? '')?.[1]);
  const named = [...BRANCH_VARIABLES.map((name) => repo.env[name]), ...ofRefs].find(Boolean);
  if (named !== undefined) return named;
  const prefix = `refs/remotes/${remote}/`;
  const names = (await listRefs(repo, '--points-at=HEAD', prefix)).map((ref) => ref.slice(prefix.length));
  const [only, another] = names.filter((name) => name !== 'HEAD');
  if (only !== undefined && another === undefined) return only;
  throw new RalphError('HEAD is detached, and nothing says to which branch to push.', NAME_A_BRANCH);
}

/** A pull request's own branch comes before the name that a service gives to the request. */
const BRANCH_VARIABLES = [
  'GITHUB_HEAD_REF',
  'CI_MERGE_REQUEST_SOURCE_BRANCH_NAME',
  'CI_COMMIT_BRANCH',
  'CIRCLE_BRANCH',
  'BUILDKITE_BRANCH',
  'BITBUCKET_BRANCH',
  'CHANGE_BRANCH',
  'BRANCH_NAME',
];
/** These hold a full ref, which may be a tag's. */
const REF_VARIABLES = ['GITHUB_REF', 'SYSTEM_PULLREQUEST_SOURCEBRANCH', 'BUILD_SOURCEBRANCH'];
