import { diffTrees, pathsOf } from '../git/change.js';
import { answer, type Repo } from '../git/git.js';
import { isAncestor, readHead, resolveCommit } from '../git/head.js';
import { readCommits, type RalphCommit } from '../git/history.js';
import { arrivalsOn, isMadeByTheRun, lastTicking, readMoves } from '../git/moves.js';
import { isOnABranch } from '../land/branch.js';
import type { Destination } from '../land/destination.js';
import { PrivateFiles } from '../lane/copies/private-files.js';
import { Journal, type JournalData } from '../state/local/journal.js';
import { stateFilesOf } from '../state/names.js';
import { belongsToLoop } from '../workspace/own-files.js';

/** How far a killed run had come. */
export interface Position extends Pick<JournalData, 'base' | 'pending' | 'phase' | 'ticksFrom'> {
  /** Where the run's branch stood, in the user's checkout. */
  tip?: string;
  /** The user has gone to another branch since, so the tree is no longer the run's. */
  isElsewhere?: boolean;
  /** An agent's commits are published, or the user has committed on top of them. So they stay. */
  keepsAgentsCommits?: boolean;
}

/** Compares a journal with git: the last commit may have landed after all, and the user may have committed since. */
export async function positionOf(repo: Repo, data: JournalData, destination?: Destination): Promise<Position> {
  const { base, pending, phase, publishing, carrying } = data;
  const asWritten = { base, pending, phase, ticksFrom: data.ticksFrom };
  if (!data.commits) return asWritten;
  if (destination) {
    const arrived =
      publishing !== undefined &&
      (await resolveCommit(repo, publishing)) !== undefined &&
      ((await isAncestor(repo, publishing, await destination.tip(base))) || (await isOnABranch(repo, publishing)));
    return arrived ? { base: publishing, pending: [] } : asWritten;
  }

  const head = await readHead(repo);
  const reflog = head.commit === undefined ? [] : await readMoves(repo);
  const isOnBranch = head.branch === data.branch;
  if (!isOnBranch && !reflog[0]?.byTheRun) return { ...asWritten, isElsewhere: true };
  const tip = isOnBranch ? head.commit : data.branch && (await resolveCommit(repo, data.branch));
  const hasMoved = tip !== undefined && tip !== base && tip !== carrying?.base;
  return { ...((hasMoved && (await positionAt(repo, data, { tip, isOnBranch }))) || asWritten), tip };
}

/** Undefined where none of the commits since the base stays on the branch. */
async function positionAt(
  repo: Repo,
  data: JournalData,
  { tip, isOnBranch }: { tip: string; isOnBranch: boolean },
): Promise<Position | undefined> {
  const { base, pending, phase, committing } = data;
  const { plan = '' } = data.layout;
  const since = await answer(repo, ['rev-list', '--first-parent', '--reverse', `${base}..${tip}`]);
  const [next] = since?.split('\n') ?? [];
  const { published, users, moves } = await arrivalsOn(repo, base, tip);
  if (committing !== undefined && next !== undefined) {
    const [made] = await readCommits(repo, ['--max-count=1', next]);
    const beyondJudged = (await diffTrees(repo, committing, next)).files;
    if (made?.kind && beyondJudged.every(({ path }) => belongsToLoop(data.layout, path))) {
      const later = lastTicking(await readCommits(repo, [tip, '--not', next]), plan, moves);
      return { base: tip, pending: [], ticksFrom: tip === next ? undefined : (later ?? next) };
    }
  }

  const arrival = moves.findIndex(({ commit }) => commit !== tip);
  const cameByTheRun = moves.slice(0, arrival < 0 ? undefined : arrival).at(-1)?.byTheRun;
  const wanted = isOnBranch && !cameByTheRun ? tip : (users ?? published);
  const agents = (await readCommits(repo, [wanted, '--not', published])).filter((each) => isMadeByTheRun(each, moves));
  const staying = (await holdPrivateFiles(repo, data, agents)) ? published : wanted;
  if (staying === base) return undefined;
  const commits = await readCommits(repo, [staying, '--not', base]);
  const changed = pathsOf((await diffTrees(repo, base, staying)).files);
  return {
    base: staying,
    pending: changed.includes(stateFilesOf(plan).progress) ? [] : pending,
    phase,
    ticksFrom: lastTicking(commits, plan, moves) ?? data.ticksFrom ?? base,
    keepsAgentsCommits: commits.some((commit) => isMadeByTheRun(commit, moves)),
  };
}

/** Such a commit of an agent's must leave the branch, whatever has been committed on top of it. */
async function holdPrivateFiles(repo: Repo, data: JournalData, commits: readonly RalphCommit[]): Promise<boolean> {
  const privateFiles = new PrivateFiles(repo, new Journal(undefined, data), () => {});
  for (const { sha } of commits) {
    const change = await diffTrees(repo, data.base, sha);
    await privateFiles.recognize(change);
    if (change.files.some((file) => privateFiles.isExposedBy(file))) return true;
  }
  return false;
}
