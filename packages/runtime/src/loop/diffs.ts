import { mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { diffTrees, pathsOf, type Change } from '../git/change.js';
import { git } from '../git/git.js';
import { commitsOfPhase, isOfPhase, planCommits, type RalphCommit } from '../git/history.js';
import { literal } from '../git/tree.js';
import type { Diff } from '../roles/prompts/sections.js';
import { CLOSING_KEY, historyOf } from '../state/progress.js';
import type { Iteration, Lane } from './context.js';

/** The change since a phase began: its progress commits and the attempt. */
export async function phaseChange({ lane, phase }: Iteration, attempt: Change): Promise<Change> {
  if (!historyOf(lane.site.store.state.progress, phase.key)?.progressed) return attempt;
  return changeOver(lane, attempt, (commits) => commitsOfPhase(commits, phase.key));
}

/** The change since the plan began. An earlier plan of the same name is no part of it. */
export function planChange(lane: Lane, attempt: Change): Promise<Change> {
  const { phases } = lane.site.store.state.plan;
  return changeOver(lane, attempt, (commits) => {
    const oldest = commits.findLastIndex((commit) => phases.some(({ key }) => isOfPhase(commit, key)));
    const closedBefore = commits.findIndex((commit, at) => at > oldest && isOfPhase(commit, CLOSING_KEY));
    return commits.slice(0, closedBefore < 0 ? undefined : closedBefore).filter(({ phase }) => phase !== undefined);
  });
}

/** Other people's commits may lie between Ralph's, so only the files that the chosen commits touched are kept. */
async function changeOver(
  lane: Lane,
  attempt: Change,
  choose: (commits: RalphCommit[]) => RalphCommit[],
): Promise<Change> {
  const { checkout, store } = lane.site;
  if (!checkout) return attempt;
  if (!checkout.commits || store.layout.plan === undefined) {
    return lane.site.withoutOwn(await diffTrees(checkout.repo, lane.start ?? attempt.base, attempt.tree));
  }
  const commits = choose(
    await planCommits(checkout.repo, store.layout.plan, { since: store.state.progress.created_at }),
  );
  const paths = new Set([...commits.flatMap((commit) => commit.paths), ...pathsOf(attempt.files)]);
  const whole = lane.site.withoutOwn(
    await diffTrees(checkout.repo, commits.at(-1)?.parents[0] ?? attempt.base, attempt.tree),
  );
  const files = whole.files.filter(({ path }) => paths.has(path) && !/(^|\/)\.ralph\/(context|kept)\//.test(path));
  return { ...whole, files };
}

const LARGEST_INLINE_DIFF = 40_000;
/** Keeps a command line within Windows' limit. */
const MOST_PATH_CHARACTERS = 24_000;

/** A change as a prompt shows it. */
export async function diffOf(it: Iteration, change: Change): Promise<Diff> {
  const { loop, lane } = it;
  const { checkout, store } = lane.site;
  const paths = pathsOf(change.files);
  if (!checkout || paths.length === 0) return { text: '' };

  const file = diffFile(it);
  const named = literal(paths);
  const pathspecs =
    named.join(' ').length < MOST_PATH_CHARACTERS ? named : store.paths.map((path) => `:(exclude,literal)${path}`);
  mkdirSync(loop.folder.scratch, { recursive: true });
  await git(checkout.repo, [
    'diff-tree',
    '-r',
    '-p',
    '-M',
    `--output=${file}`,
    change.base,
    change.tree,
    '--',
    ...pathspecs,
  ]);
  if (statSync(file).size > LARGEST_INLINE_DIFF) return { file, paths };
  const text = readFileSync(file, 'utf8');
  rmSync(file);
  return { text };
}

/** Holds a diff that is too large for a prompt. */
export function diffFile({ loop, record }: Iteration): string {
  return join(loop.folder.scratch, `${record.iteration}.diff`);
}
