import { isClosing } from '../../events.js';
import { Remote } from '../../deliver/remote/remote.js';
import { findTarget } from '../../deliver/remote/target.js';
import { answer, git, type Repo } from '../../git/git.js';
import { readHead } from '../../git/head.js';
import { isOfPlan, readCommits, type RalphCommit } from '../../git/history.js';
import { treeWith } from '../../git/view.js';
import type { PhaseWork } from '../../record/description/work.js';
import { RalphError } from '../../errors.js';
import { diffTrees, pathsOf } from '../../git/change.js';
import { commitTree } from '../../git/commit.js';
import { bodyOf } from '../../deliver/body.js';
import { compose, workMessages } from '../../deliver/messages.js';
import type { Session } from '../../session/session.js';
import { listSome } from '../../text/words.js';
import type { Wording } from './wording.js';

interface Setup {
  session: Session;
  repo: Repo;
  wording: Wording;
  plan: string;
  work: readonly PhaseWork[];
  /** The plan and its state, which no rebuilt commit changes. */
  state: readonly string[];
}

/** Consecutive commits that become one. */
interface Run<Commit> {
  commits: Commit[];
  /** What their work is on. Absent where they hold only state. */
  topic?: string;
}

/** A branch that others start from. Its commits are as good as published. */
const TRUNKS = ['refs/heads/main', 'refs/heads/master'];

/**
 * Rebuilds commits as one for each phase, and returns the new tip. Work is never reordered, so each new commit holds
 * code that was verified as it stands. Phases whose commits are interleaved therefore keep more than one.
 */
export async function rebuild(tail: readonly RalphCommit[], setup: Setup): Promise<{ tip: string; made: number }> {
  const { session, repo, plan, work, state } = setup;
  const [base = '', old = ''] = [tail[0]?.parents[0], tail.at(-1)?.sha];
  const topics = new Map(
    work.flatMap(({ position, iterations }) =>
      iterations.map(({ iteration, phase }) => [iteration, isClosing({ position }) ? phase.title : String(position)]),
    ),
  );
  const topicOf = (commit: RalphCommit): string | undefined => {
    if (!isOfPlan(commit, plan)) return commit.sha;
    return commit.kind === 'work' ? (topics.get(commit.iteration ?? 0) ?? commit.phase?.shown) : undefined;
  };

  let [tip, made] = [base, 0];
  let tipTree = await git(repo, ['rev-parse', `${base}^{tree}`]);
  for (const run of runsOf(tail, topicOf)) {
    const last = run.commits.at(-1);
    const tree = last && (await treeWith(repo, `${last.sha}^{tree}`, { from: base, paths: state }));
    if (!tree || (tree === tipTree && isOfPlan(last, plan))) continue;
    const show = ['show', '--no-patch', '--no-show-signature', '--encoding=UTF-8', '--format=format:%an%n%ae%n%aI%n%B'];
    const [GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE, ...lines] = (await git(repo, [...show, last.sha])).split(
      '\n',
    );
    const authored = { ...repo, env: { ...repo.env, GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE } };
    const message = (await messageFor(run, last, setup)) ?? `${lines.join('\n').trimEnd()}\n`;
    tip = await commitTree(authored, { tree, parents: [tip], message }, session);
    [tipTree, made] = [tree, made + 1];
  }

  const differing = pathsOf((await diffTrees(repo, old, tip)).files).filter((path) => !state.includes(path));
  if (differing.length === 0) return { tip, made };
  throw new RalphError(
    `The rebuilt commits would differ from the branch in ${listSome(differing)}. Nothing was changed.`,
    'Run "ralph finish" without --tidy.',
  );
}

/** State that was committed in the middle of a phase goes with that phase. */
export function runsOf<Commit>(
  commits: readonly Commit[],
  topicOf: (commit: Commit) => string | undefined,
): Run<Commit>[] {
  const runs: Run<Commit>[] = [];
  for (const commit of commits) {
    const topic = topicOf(commit);
    const [before, last] = [runs.at(-2), runs.at(-1)];
    if (last && last.topic === topic) last.commits.push(commit);
    else if (last && last.topic === undefined && before && before.topic === topic) {
      before.commits.push(...last.commits, commit);
      runs.pop();
    } else runs.push({ commits: [commit], topic });
  }
  return runs;
}

/** Undefined where that of the last commit stays. */
async function messageFor(run: Run<RalphCommit>, last: RalphCommit, setup: Setup): Promise<string | undefined> {
  const { wording, work } = setup;
  if (run.topic === undefined) return wording.ofState('plan', 'update the configuration', last.iteration ?? 0);
  const numbers = new Set(run.commits.filter(({ kind }) => kind === 'work').map(({ iteration }) => iteration));
  const phase = work.find(({ accepted }) => accepted.some(({ iteration }) => iteration === last.iteration));
  const iterations = phase?.accepted.filter(({ iteration }) => numbers.has(iteration)) ?? [];
  const final = iterations.at(-1);
  // A subject in a format of the user's own stays.
  const isReworded = wording.style.statePrefix !== undefined && /^Ralph iter \d+: /.test(last.subject);
  if ((numbers.size < 2 && !isReworded) || !phase || !final) return undefined;

  const style = { ...wording.style, unverified: final.checks.length === 0 };
  const criteria = isClosing(phase) ? [] : phase.criteria;
  const occasion = { kind: 'work', iteration: final.iteration, phase: { ...final.phase, key: phase.key } } as const;
  const reworded = isReworded ? workMessages({ ...occasion, criteria }, style, iterations) : [];
  const whole = compose(last.subject, bodyOf(iterations, criteria, style.redact), occasion, style);
  return wording.firstAccepted([...reworded, whole]);
}

/**
 * The commits at the end of the branch that may be rebuilt, oldest first, and why they don't reach back to the `first`.
 * Rebuilding a commit changes all that follow it, so they begin after the last one that must stay.
 */
export async function tailFrom(
  session: Session,
  repo: Repo,
  first: RalphCommit,
): Promise<{ tail: RalphCommit[]; note?: string }> {
  const range = ['--first-parent', `${first.parents[0]}..HEAD`];
  const { branch } = await readHead(repo);
  const others = [...TRUNKS.filter((name) => name !== branch), (await untrackedTip(session, repo)) ?? []].flat();
  const [commits, authors, unpublished, me] = await Promise.all([
    readCommits(repo, ['--no-renames', '--name-only', ...range]),
    git(repo, ['log', '--no-show-signature', '--format=%H <%ae>', ...range, '--']),
    answer(repo, ['rev-list', '--ignore-missing', ...range, '--not', '--remotes', ...others, '--']),
    git(repo, ['var', 'GIT_AUTHOR_IDENT']),
  ]);
  const reasonToKeep = ({ sha, kind, parents }: RalphCommit): string | undefined => {
    if (!unpublished?.includes(sha)) return 'is on a remote or on the main branch';
    if (parents.length !== 1) return 'is a merge';
    if (kind === undefined) return 'was not made by Ralph';
    return authors.includes(`${sha} ${/<.*>/.exec(me)?.[0]}`) ? undefined : 'has another author';
  };
  const barrier = commits.find(reasonToKeep);
  return {
    tail: commits.slice(0, barrier && commits.indexOf(barrier)).reverse(),
    note:
      barrier &&
      `${barrier.sha.slice(0, 7)} ${reasonToKeep(barrier)}, so it and the commits before it stay as they are.`,
  };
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
