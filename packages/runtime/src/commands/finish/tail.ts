import { Remote } from '../../deliver/remote/remote.js';
import { findTarget } from '../../deliver/remote/target.js';
import { RalphError } from '../../errors.js';
import { answer, git, type Repo } from '../../git/git.js';
import { readHead } from '../../git/head.js';
import { readCommits, type RalphCommit } from '../../git/history.js';
import type { Env } from '../../process/start.js';
import type { Session } from '../../session/session.js';

export interface WholeCommit extends RalphCommit {
  tree: string;
  message: string;
  /** Git's variables for its author. */
  author: Env;
}

/** The commits at the end of the branch that may be rebuilt, oldest first. */
export interface Tail {
  commits: WholeCommit[];
  /** The commit before them, where that is why they do not reach back to the plan's first. */
  barrier?: { sha: string; why: string };
}

/** A branch that others start from. Its commits are as good as published. */
const TRUNKS = ['refs/heads/main', 'refs/heads/master'];

/** Rebuilding a commit changes all that follow it, so the tail begins after the last one that must stay. */
export async function tailFrom(session: Session, repo: Repo, first: RalphCommit): Promise<Tail> {
  const range = ['--first-parent', `${first.parents[0]}..HEAD`];
  const [commits, details, unpublished, me] = await Promise.all([
    readCommits(repo, ['--no-renames', '--name-only', ...range]),
    detailsOf(repo, range),
    unpublishedIn(repo, range, await untrackedTip(session, repo)),
    git(repo, ['var', 'GIT_AUTHOR_IDENT']),
  ]);
  const reasonToKeep = ({ sha, kind, parents, author }: WholeCommit): string | undefined => {
    if (!unpublished.has(sha)) return 'is on a remote or on the main branch';
    if (parents.length !== 1) return 'is a merge';
    if (kind === undefined) return 'was not made by Ralph';
    return me.includes(`<${author.GIT_AUTHOR_EMAIL}>`) ? undefined : 'has another author';
  };

  const tail: WholeCommit[] = [];
  for (const commit of commits) {
    const whole = { ...commit, ...(details.get(commit.sha) ?? { tree: '', message: '', author: {} }) };
    const why = reasonToKeep(whole);
    if (why) return { commits: tail, barrier: { sha: commit.sha, why } };
    tail.unshift(whole);
  }
  return { commits: tail };
}

async function detailsOf(repo: Repo, range: string[]): Promise<Map<string, Omit<WholeCommit, keyof RalphCommit>>> {
  const format = '--format=%H%n%T%n%an%n%ae%n%aI%n%B';
  const log = await git(repo, ['log', '-z', '--no-show-signature', '--encoding=UTF-8', format, ...range, '--']);
  return new Map(
    log.split('\0').map((entry) => {
      const [sha = '', tree = '', GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE, ...lines] = entry.split('\n');
      return [sha, { tree, message: lines.join('\n'), author: { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE } }];
    }),
  );
}

async function unpublishedIn(repo: Repo, range: string[], tip?: string): Promise<Set<string>> {
  const { branch } = await readHead(repo);
  const others = [...TRUNKS.filter((name) => name !== branch), ...(tip ? [tip] : [])];
  const listed = await answer(repo, ['rev-list', '--ignore-missing', ...range, '--not', '--remotes', ...others, '--']);
  return new Set(listed?.split('\n'));
}

/** Git keeps no note of a push to a branch that it does not fetch, as in a `--single-branch` clone. The remote knows. */
async function untrackedTip(session: Session, repo: Repo): Promise<string | undefined> {
  const remotes = (await answer(repo, ['remote']))?.split('\n') ?? [];
  const fetched = await Promise.all(
    remotes.map((name) => answer(repo, ['config', '--get-all', `remote.${name}.fetch`])),
  );
  if (fetched.every((refspecs) => refspecs?.includes('refs/heads/*:refs/remotes/'))) return undefined;
  const remote = new Remote(session, repo, await findTarget(repo));
  return remote.tip().catch((error: unknown) => {
    if (!(error instanceof RalphError)) throw error;
    throw new RalphError(
      `This clone does not track every branch, so --tidy must ask what is pushed. ${error.message}`,
      'Run it again when the remote answers, or leave --tidy out.',
    );
  });
}
