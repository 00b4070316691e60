import { posix } from 'node:path';
import { projectOf } from '../../checks/nx/graph.js';
import { diffTrees, pathsOf, type Change, type ChangedFile } from '../../git/change.js';
import { answer, git, literal, type Repo } from '../../git/git.js';
import { commitsOfPhase } from '../../git/history.js';
import { partOf } from '../../plan/origins.js';
import type { Phase } from '../../plan/plan.js';
import { lessonsForPrompt } from '../../record/lessons.js';
import type { Progress } from '../../record/progress.generated.js';
import { count } from '../../text/words.js';
import type { Lane } from '../../trees/lane.js';
import { forerunnersOf, taskOf } from '../../work/campaign.js';
import { standingsOf, type Standing } from '../../work/parts.js';
import { isLockFile } from '../../workspace/kinds/files.js';
import { belongsToLoop } from '../../workspace/own-files.js';
import { partsIn } from '../../workspace/parts.js';
import { bullets, fenced, paragraphs, section } from './sections.js';

type Begun = NonNullable<Standing['ahead']>;

const MOST_OUTLIERS = 10;
const LONGEST_EXAMPLE = 8000;
const MOST_FILES = 40;

/** `value` is what it prints on the accepted work, where that is known. */
export function measureSection(command: string | undefined, value: number | undefined): string {
  if (command === undefined) return '';
  const now = value === undefined ? 'prints a number' : `prints ${value} on the work that has been accepted so far`;
  return section(
    'The measure',
    `Ralph runs this command itself, at the workspace root. It ${now}:`,
    fenced(command),
    value === 0
      ? 'It must stay at 0, which alone does not show that the work above is done. If it is, claim it without a change.'
      : 'The phase is finished only at 0. Work that raises the number is refused. If you cannot reach 0 in this call, ' +
          'make no claim: work that passes the checks is kept, and you will be called again.',
    'Lower it by doing the work. Do not edit the measure, and hide nothing from it with settings, ignore files, ' +
      'suppression comments or moved files.',
  );
}

export function generatorSection(output: string | undefined, codemod: string | undefined): string {
  return section(
    codemod ? 'The codemod' : 'The migration',
    output !== undefined &&
      (codemod
        ? `Ralph has run this command. Go on from what it changed, and do by hand what it left:\n${fenced(codemod)}`
        : "Ralph has run the migration's generator. Keep what it changed, and do not run it again."),
    output && `It printed:\n${fenced(output)}`,
  );
}

/** For the closing review of one change that was made in many projects, in place of a diff that nobody could read. */
export async function sampleSections(lane: Lane, { files }: Change): Promise<string> {
  const { graph } = lane.base.survey;
  const phases = lane.copy.store.state.plan.phases.filter((phase) => phase.done && taskOf(phase) !== undefined);
  if (!graph || !phases[0]) return '';
  const names = new Set(phases.map(({ project }) => project));
  const largest = files.toSorted((a, b) => sizeOf(b) - sizeOf(a));
  const within = new Set(largest.filter(({ path }) => names.has(projectOf(graph, lane.local(path))?.name)));
  const outliers = [[...within], largest.filter((file) => !within.has(file))]
    .flatMap((some) => some.slice(0, MOST_OUTLIERS))
    .map(({ path, additions, deletions }) => `${lane.local(path)} (+${additions} -${deletions})`);
  const advice = section(
    'How to review this campaign',
    `The same change was made in ${count(names.size, 'project')}, and each passed its checks. Do not read them all. ` +
      'Judge the approach by the example, then read these, where the work is largest or lies outside the projects:',
    bullets(outliers),
  );
  return paragraphs(advice, await exampleSection(lane, phases[0]));
}

/** The accepted work of the campaign's first phase that changed anything, as the branch's commits hold it. */
export async function exampleSection(lane: Lane, { key }: Pick<Phase, 'key'>): Promise<string> {
  const phase = lane.copy.store.state.plan.phases.find((each) => each.key === key);
  const task = phase && taskOf(phase);
  if (!phase || task === undefined) return '';
  // The search grows with the branch, so a run makes it once.
  const { examples } = lane.session;
  const example = examples.get(task) || (await findExample(lane, phase));
  examples.set(task, example);
  return section('An example', example);
}

async function findExample(lane: Lane, phase: Phase): Promise<string> {
  const shared = await firstPartOf(lane);
  if (shared) return exampleIn(lane, shared);
  const { repo, store } = lane.copy;
  const forerunners = forerunnersOf(store.state.plan, phase);
  if (!repo || forerunners.length === 0) return '';
  const work = (await lane.copy.commitsOfPlan()).filter(({ kind }) => kind === 'work');
  for (const { key, project = '' } of forerunners) {
    const commits = commitsOfPhase(work, key);
    // Other people's commits may lie between the phase's.
    const own = new Set(commits.flatMap(({ paths }) => paths).filter((path) => !belongsToLoop(store.layout, path)));
    const patch = await patchOf(repo, commits.at(-1)?.parents[0], commits[0]?.sha, (path) => own.has(path));
    if (patch) return paragraphs(acceptedIn(project), patch);
  }
  return '';
}

function acceptedIn(project: string): string {
  return `The same change was accepted in ${project}. Follow its approach where it fits.`;
}

/** The part of a split campaign in which a project was finished first, unless that is the lane's own. */
export async function firstPartOf({ job, copy }: Lane): Promise<Begun | undefined> {
  const { plan, progress } = copy.store.state;
  if (!partOf(plan)) return undefined;
  const paths = partsIn(job.workspace.root, posix.dirname(plan.path)).flatMap(({ path }) =>
    path === plan.path ? [] : path,
  );
  const others = await standingsOf(job.workspace, paths);
  const timeOf = ({ logs }: Progress): string =>
    logs.find(({ result }) => result === 'completed')?.timestamp ?? 'never';
  const [first] = others
    .map(({ base, ahead }) => ahead ?? { ref: 'HEAD', state: base })
    .sort((a, b) => timeOf(a.state.progress).localeCompare(timeOf(b.state.progress)));
  return first && timeOf(first.state.progress) < timeOf(progress) ? first : undefined;
}

/** By the commit that ticked its first project. After a squash that holds the others too, so only its files count. */
async function exampleIn({ copy: { repo }, base, local }: Lane, { ref, state }: Begun): Promise<string> {
  const { title = '', project = '' } = state.plan.phases.find(({ done }) => done) ?? {};
  const { graph } = base.survey;
  const query = ['log', '--no-show-signature', '--format=%H %P', `-S[x] ${title}`, ref, '--'];
  const ticks = repo && (await answer(repo, [...query, ...literal([state.plan.path])]));
  const [sha, parent] = ticks?.split('\n').at(-1)?.split(' ') ?? [];
  const isOwn = (path: string): boolean =>
    graph ? projectOf(graph, local(path))?.name === project : !path.startsWith(posix.dirname(state.plan.path));
  const lessons = bullets(lessonsForPrompt(state.lessons));
  const patch = repo && (await patchOf(repo, parent, sha, isOwn));
  return paragraphs(acceptedIn(project), patch, lessons && `What was learnt there:\n\n${lessons}`);
}

function sizeOf({ additions, deletions }: ChangedFile): number {
  return additions + deletions;
}

/** Whole files, as far as they fit. */
async function patchOf(repo: Repo, base = '', tip = '', isOwn: (path: string) => boolean): Promise<string> {
  const files = base && tip ? (await diffTrees(repo, base, tip)).files.filter(({ path }) => isOwn(path)) : [];
  const chosen = files
    .filter(({ path, binary }) => !binary && !isLockFile(path))
    .sort((a, b) => sizeOf(a) - sizeOf(b))
    .slice(0, MOST_FILES);
  if (chosen.length === 0) return '';

  const text = await git(repo, ['diff-tree', '-r', '-p', '-M', base, tip, '--', ...literal(pathsOf(chosen))]);
  const parts = text.split(/^(?=diff --git )/m).sort((a, b) => a.length - b.length);
  let room = LONGEST_EXAMPLE;
  const fitting = parts.filter((part) => (room -= part.length + 1) >= 0).map((part) => part.trimEnd());
  const patch = fitting.join('\n') || `${parts[0]?.slice(0, LONGEST_EXAMPLE).replace(/\n.*$/, '')}\n…`;
  const more = files.length - Math.max(1, fitting.length);
  return paragraphs(fenced(patch), more > 0 && `It changed ${count(more, 'more file')}.`);
}
