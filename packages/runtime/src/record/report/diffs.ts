import { StringDecoder } from 'node:string_decoder';
import { diffTrees } from '../../git/change.js';
import { streamGit, type Repo } from '../../git/git.js';
import { readCommits, type RalphCommit } from '../../git/history.js';
import { readLines } from '../../process/lines.js';
import { belongsToLoop } from '../../workspace/own-files.js';
import type { Diff, FileDiff } from './data.js';
import { sum } from '../model.js';

/** In characters. A file past a limit keeps its name and figures, and the start of its patch. */
export const DIFF_LIMITS = { file: 100_000, phase: 500_000, report: 5_000_000 };
const MOST_FILES = 300;
const LONGEST_LINE = 5000;

type Budget = { left: number };

type Commit = Pick<RalphCommit, 'sha' | 'parents' | 'paths'>;
type Span = { base: string; tip: string; paths: ReadonlySet<string> };

/** All that a phase's commits change, but for the plan and its state. `commits` are oldest first. */
export async function diffOf(repo: Repo, plan: string, commits: Commit[], budget: Budget): Promise<Diff | undefined> {
  const isWork = (path: string): boolean => !belongsToLoop({ plan, contracts: [], constraints: [] }, path);
  const spans = await spansOf(repo, commits, isWork);
  if (spans.length === 0) return undefined;

  const allowed = Math.min(DIFF_LIMITS.phase, budget.left);
  const own: Budget = { left: allowed };
  const files: FileDiff[] = [];
  for (const span of spans) {
    const { files: changed } = await diffTrees(repo, span.base, span.tip);
    const commit = spans.length > 1 ? span.tip.slice(0, 7) : undefined;
    const shown = changed.map(({ path, from, status, additions, deletions, binary }): FileDiff | undefined =>
      span.paths.has(path) || span.paths.has(from ?? path)
        ? { path, from, status, additions, deletions, binary, commit, patch: '' }
        : undefined,
    );
    if (own.left > 0) await readPatches(repo, span, shown, own);
    else for (const file of shown) if (file) file.cut = true;
    files.push(...shown.filter((file) => file !== undefined));
  }
  budget.left -= allowed - own.left;
  return {
    files: new Set(files.map(({ path }) => path)).size,
    additions: sum(files, ({ additions }) => additions),
    deletions: sum(files, ({ deletions }) => deletions),
    shown: files.slice(0, MOST_FILES),
    command: `git show ${commits.map(({ sha }) => sha.slice(0, 12)).join(' ')}`,
  };
}

/** One span for all the commits, unless a commit between them has changed the same files. */
async function spansOf(repo: Repo, commits: readonly Commit[], isWork: (path: string) => boolean): Promise<Span[]> {
  const each = commits.map(({ sha, parents: [base = ''], paths }) => ({
    base,
    tip: sha,
    paths: new Set(paths.filter(isWork)),
  }));
  const [first, last] = [each[0], each.at(-1)];
  // The oldest commit of a shallow clone has no parent, so nothing tells what it changed.
  if (!first || !last || each.some(({ base }) => base === '')) return [];
  const whole = { base: first.base, tip: last.tip, paths: new Set(each.flatMap(({ paths }) => [...paths])) };
  if (each.every(({ base }, at) => at === 0 || base === each[at - 1]?.tip)) return [whole];

  const between = await readCommits(repo, ['--no-renames', '--name-only', `${whole.base}..${whole.tip}`]);
  const others = between.filter(({ sha }) => !each.some(({ tip }) => tip === sha));
  const isLinear =
    between.length - others.length === each.length && others.every(({ parents }) => parents.length === 1);
  return isLinear && !others.some(({ paths }) => paths.some((path) => whole.paths.has(path))) ? [whole] : each;
}

/** Git prints the patches in the order in which it lists the files. `files` has a gap for each that is not wanted. */
async function readPatches(repo: Repo, span: Span, files: (FileDiff | undefined)[], budget: Budget): Promise<void> {
  let [at, header, isInHunk] = [-1, '', false];
  const lines = readLines((line) => {
    if (line.startsWith('diff --git ')) {
      // A file that becomes a link gets two patches under one header.
      if (line !== header) at++;
      [header, isInHunk] = [line, false];
    }
    isInHunk ||= line.startsWith('@@');
    const file = files[at];
    if (!file || file.cut || !(isInHunk || /^(old|new) mode /.test(line))) return;
    // Only whole lines are kept: half a secret would not be found.
    if (line.length >= Math.min(LONGEST_LINE, budget.left, DIFF_LIMITS.file - file.patch.length)) file.cut = true;
    else {
      file.patch += `${line}\n`;
      budget.left -= line.length + 1;
    }
  }, LONGEST_LINE);
  const decoder = new StringDecoder();
  for await (const chunk of streamGit(repo, ['diff-tree', '-r', '-p', '-M', span.base, span.tip], ''))
    lines.add(decoder.write(chunk));
  lines.end();
}
