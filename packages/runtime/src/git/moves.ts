import { isDeepStrictEqual } from 'node:util';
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
  /** What a rebase keeps of the commit. Absent in a commit of Ralph's own. */
  origin?: { authored: string; subject: string };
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
  const format = ['%H', '%gs', '%ae %at', '%s', '%(trailers:key=Ralph-Plan,unfold,separator=%x20)'].join('%x00');
  const flags = ['--walk-reflogs', '--no-show-signature', '--max-count=200', `--format=${format}`];
  return (await lines(repo, ['log', ...flags, 'HEAD', '--'])).map((entry) => {
    const [commit = '', action = '', authored = '', subject = '', plan] = entry.split('\0');
    return { commit, action, byTheRun: action.startsWith('ralph'), origin: plan ? undefined : { authored, subject } };
  });
}

export async function arrivalsOn(repo: Repo, base: string, tip: string): Promise<Arrivals> {
  const all = await readMoves(repo);
  // A rebase may only pass through the base.
  const atBase = all.findIndex(({ commit, action }) => commit === base && !/^[^:]*\(start\):/.test(action));
  const moves = throughRebases(all.slice(0, atBase < 0 ? undefined : atBase));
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

/** An agent's commit is still the agent's once the user's `git pull --rebase` has copied it. */
function throughRebases(moves: readonly Move[]): Move[] {
  const isPicked = ({ action }: Move): boolean => /^[^:]*\((pick|finish)\):/.test(action);
  const agents = moves.filter(({ byTheRun, action, origin }) => byTheRun && origin && action.endsWith(origin.subject));
  const isCopy = (move: Move): boolean => agents.some(({ origin }) => isDeepStrictEqual(origin, move.origin));
  return moves.map((move) => (isPicked(move) && isCopy(move) ? { ...move, byTheRun: true } : move));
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
