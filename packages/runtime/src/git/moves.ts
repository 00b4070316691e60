import { answer, type Repo } from './git.js';
import { isAncestor } from './head.js';
import { isOfPlan, readCommits, type RalphCommit } from './history.js';
import { listSome, oneLine } from '../text/words.js';

/** One line of HEAD's reflog. */
export interface Move {
  commit: string;
  /** Ralph and its agents mark theirs. */
  byTheRun: boolean;
  action: string;
}

/** What has come onto a branch since a run's base. */
export interface Arrivals {
  /** The newest commit that cannot be taken off the branch without a published one. Otherwise the base. */
  published: string;
  /** A newer one that someone outside the run has made. */
  users?: string;
  /** HEAD's moves since it was on the base, newest first. */
  moves: Move[];
}

/** HEAD's latest moves, newest first. */
export async function readMoves(repo: Repo): Promise<Move[]> {
  const format = ['--no-show-signature', '--max-count=200', '--format=%H %gs'];
  const entries = await lines(repo, ['log', '--walk-reflogs', ...format, 'HEAD', '--']);
  return entries.map((entry) => {
    const [commit = '', action = ''] = entry.split(/ (.*)/);
    return { commit, action, byTheRun: action.startsWith('ralph') };
  });
}

export async function arrivalsOn(repo: Repo, base: string, tip: string): Promise<Arrivals> {
  const all = await readMoves(repo);
  const atBase = all.findIndex(({ commit }) => commit === base);
  const moves = all.slice(0, atBase < 0 ? undefined : atBase);
  const published = await newestPublished(repo, { base, tip, moves });
  const above = new Set(await lines(repo, ['rev-list', '--ancestry-path', `${published}..${tip}`]));
  return { published, moves, users: moves.find(({ commit, byTheRun }) => !byTheRun && above.has(commit))?.commit };
}

/** Among commits, newest first, the last in which Ralph has ticked a plan. An agent may copy the look of one. */
export function lastTicking(commits: readonly RalphCommit[], plan: string, moves: readonly Move[]): string | undefined {
  return commits.find((commit) => isOfPlan(commit, plan) && !isMadeByTheRun(commit, moves))?.sha;
}

/** One that an agent has only pulled is not. */
export function isMadeByTheRun({ sha, subject }: RalphCommit, moves: readonly Move[]): boolean {
  return moves.some(({ commit, byTheRun, action }) => commit === sha && byTheRun && action.endsWith(subject.trim()));
}

/** Such as `1a2b3c4 "Fix the total"`, oldest first. */
export function nameCommits(newestFirst: readonly RalphCommit[]): string {
  const names = newestFirst.map(({ sha, subject }) => `${sha.slice(0, 7)} "${oneLine(subject, 100)}"`);
  return listSome(names.reverse(), 20);
}

/** `git pull --rebase` leaves copies of the run's commits on top of the published ones, and those stay too. */
async function newestPublished(
  repo: Repo,
  { base, tip, moves }: { base: string; tip: string; moves: Move[] },
): Promise<string> {
  const unpublished = await readCommits(repo, [tip, '--not', base, '--remotes']);
  if (unpublished.length === (await lines(repo, ['rev-list', tip, '--not', base])).length) return base;

  const isRebased = !(await isAncestor(repo, base, tip));
  const withoutCopy = (side: string): Promise<string[]> =>
    lines(repo, ['rev-list', '--cherry-pick', '--no-merges', side, `${base}...${tip}`]);
  // An agent that resets the branch to another must not cost it any commit.
  if (isRebased && moves.every(({ byTheRun }) => byTheRun) && (await withoutCopy('--left-only')).length > 0)
    return base;
  const isNew = new Set(await withoutCopy('--right-only'));
  const loose = unpublished.filter(({ sha, kind }) => isNew.has(sha) && !(isRebased && kind));
  const parents = new Map(loose.map(({ sha, parents: [parent] }) => [sha, parent]));
  let commit = tip;
  for (let parent; (parent = parents.get(commit));) commit = parent;
  return commit;
}

async function lines(repo: Repo, args: readonly string[]): Promise<string[]> {
  return (await answer(repo, args))?.split('\n') ?? [];
}
