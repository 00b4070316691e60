import { posix } from 'node:path';
import { diffTrees, pathsOf, type Change, type ChangedFile } from '../git/change.js';
import { answer, git, type Repo } from '../git/git.js';
import { commitsOfPhase, type RalphCommit } from '../git/history.js';
import { literal } from '../git/tree.js';
import { partOf } from '../plan/origins.js';
import type { Phase } from '../plan/plan.js';
import { lessonsForPrompt } from '../record/lessons.js';
import type { Progress } from '../record/progress.generated.js';
import type { Lane } from '../trees/lane.js';
import { projectOf } from '../checks/nx/graph.js';
import { forerunnersOf, taskOf } from '../work/campaign.js';
import { standingsOf, type Standing } from '../work/parts.js';
import type { Job } from '../workspace/job.js';
import { belongsToLoop } from '../workspace/own-files.js';
import { partsIn } from '../workspace/parts.js';

/** How one project of a campaign was changed. */
export interface Example {
  project: string;
  /** Whole files, as far as they fit. */
  patch: string;
  /** How many files it leaves out. */
  more: number;
  /** What was learnt there, where that is another plan. */
  lessons?: string[];
}

/** What stands for the whole of a campaign in its closing review. */
export interface Sample {
  projects: number;
  example?: Example;
  /** The largest changes within the campaign's projects, and then the largest outside them. */
  outliers: string[];
}

type Begun = NonNullable<Standing['ahead']>;

const MOST_OUTLIERS = 10;
const LONGEST_EXAMPLE = 8000;
const MOST_FILES = 40;
const LOCK_FILE = /(^|\/)([^/]*[.-]lock(\.json|\.yaml|b)?|go\.sum)$/;

/** By task. The search grows with the branch, so a run makes it once. */
const examplesIn = new WeakMap<Job, Map<string, Example>>();

/** The accepted work of the campaign's first phase that changed anything, as the branch's commits hold it. */
export async function exampleFor(lane: Lane, { key }: Pick<Phase, 'key'>): Promise<Example | undefined> {
  const { job, copy } = lane;
  const phase = copy.store.state.plan.phases.find((each) => each.key === key);
  const task = phase && taskOf(phase);
  const known = examplesIn.get(job) ?? new Map<string, Example>();
  examplesIn.set(job, known);
  if (!phase || task === undefined || known.has(task)) return known.get(task ?? '');

  const shared = await firstPartOf(lane);
  if (shared) return known.set(task, await exampleIn(lane, shared)).get(task);

  const { state, layout } = copy.store;
  const forerunners = forerunnersOf(state.plan, phase);
  const { repo } = copy;
  if (!repo || forerunners.length === 0) return undefined;
  const all = await copy.commitsOfPlan();
  const work = all
    .filter(({ kind }) => kind === 'work')
    .map((commit) => ({ ...commit, paths: commit.paths.filter((path) => !belongsToLoop(layout, path)) }));
  for (const { key, project = '' } of forerunners) {
    const shown = await patchOf(repo, commitsOfPhase(work, key));
    if (shown) return known.set(task, { project, ...shown }).get(task);
  }
  return undefined;
}

/** The part of a split campaign in which a project was finished first, unless that is the lane's own. */
export async function firstPartOf({ job, copy }: Lane): Promise<Begun | undefined> {
  const { plan, progress } = copy.store.state;
  if (!partOf(plan)) return undefined;
  const paths = partsIn(job.workspace.root, posix.dirname(plan.path)).map(({ path }) => path);
  const others = await standingsOf(
    job.workspace,
    paths.filter((path) => path !== plan.path),
  );
  const timeOf = ({ logs }: Progress): string =>
    logs.find(({ result }) => result === 'completed')?.timestamp ?? 'never';
  const [first] = others
    .map(({ base, ahead }) => ahead ?? { ref: 'HEAD', state: base })
    .sort((a, b) => timeOf(a.state.progress).localeCompare(timeOf(b.state.progress)));
  return first && timeOf(first.state.progress) < timeOf(progress) ? first : undefined;
}

/** By the commit that ticked its first project. After a squash that holds the others too, so only its files count. */
async function exampleIn({ copy: { repo }, base, local }: Lane, { ref, state }: Begun): Promise<Example> {
  const { title = '', project = '' } = state.plan.phases.find(({ done }) => done) ?? {};
  const { graph } = base.survey;
  const query = ['log', '--no-show-signature', '--format=%H %P', `-S[x] ${title}`, ref, '--'];
  const ticks = repo && (await answer(repo, [...query, ...literal([state.plan.path])]));
  const [sha, parent] = ticks?.split('\n').at(-1)?.split(' ') ?? [];
  const changed = repo && sha && parent ? pathsOf((await diffTrees(repo, parent, sha)).files) : [];
  const isOwn = (path: string): boolean =>
    graph ? projectOf(graph, local(path))?.name === project : !path.startsWith(posix.dirname(state.plan.path));
  const shown =
    repo && sha && parent ? await patchOf(repo, [{ sha, parents: [parent], paths: changed.filter(isOwn) }]) : undefined;
  return { project, patch: '', more: 0, ...shown, lessons: lessonsForPrompt(state.lessons) };
}

/** Undefined for a plan that is no campaign. */
export async function sampleOf(lane: Lane, { files }: Change): Promise<Sample | undefined> {
  const { graph } = lane.base.survey;
  const phases = lane.copy.store.state.plan.phases.filter((phase) => phase.done && taskOf(phase) !== undefined);
  const [first] = phases;
  if (!graph || !first) return undefined;
  const names = new Set(phases.map(({ project }) => project));
  const largest = files.toSorted((a, b) => sizeOf(b) - sizeOf(a));
  const within = new Set(largest.filter(({ path }) => names.has(projectOf(graph, lane.local(path))?.name)));
  const outliers = [[...within], largest.filter((file) => !within.has(file))]
    .flatMap((some) => some.slice(0, MOST_OUTLIERS))
    .map(({ path, additions, deletions }) => `${lane.local(path)} (+${additions} -${deletions})`);
  return { projects: names.size, example: await exampleFor(lane, first), outliers };
}

function sizeOf({ additions, deletions }: ChangedFile): number {
  return additions + deletions;
}

async function patchOf(
  repo: Repo,
  newestFirst: Pick<RalphCommit, 'sha' | 'parents' | 'paths'>[],
): Promise<Omit<Example, 'project'> | undefined> {
  const [base, tip] = [newestFirst.at(-1)?.parents[0], newestFirst[0]?.sha];
  if (base === undefined || tip === undefined) return undefined;
  // Other people's commits may lie between the phase's.
  const own = new Set(newestFirst.flatMap(({ paths }) => paths));
  const files = (await diffTrees(repo, base, tip)).files.filter(({ path }) => own.has(path));
  const chosen = files
    .filter(({ path, binary }) => !binary && !LOCK_FILE.test(path))
    .sort((a, b) => sizeOf(a) - sizeOf(b))
    .slice(0, MOST_FILES);
  if (chosen.length === 0) return undefined;

  const text = await git(repo, ['diff-tree', '-r', '-p', '-M', base, tip, '--', ...literal(pathsOf(chosen))]);
  const parts = text.split(/^(?=diff --git )/m).sort((a, b) => a.length - b.length);
  let room = LONGEST_EXAMPLE;
  const fitting = parts.filter((part) => (room -= part.length + 1) >= 0).map((part) => part.trimEnd());
  const patch = fitting.join('\n') || `${parts[0]?.slice(0, LONGEST_EXAMPLE).replace(/\n.*$/, '')}\n…`;
  return { patch, more: files.length - Math.max(1, fitting.length) };
}
