import { join } from 'node:path';
import { asRalphError, UsageError } from '../errors.js';
import { fields, git } from '../git/git.js';
import { resolveCommit } from '../git/head.js';
import { pauseOf } from '../record/contracts.js';
import { graphOf, withLauncher } from '../sandbox/open.js';
import type { Env } from '../process/start.js';
import type { Progress } from '../record/progress.generated.js';
import { isClosed } from '../record/progress.js';
import { relativePath } from '../text/files.js';
import { listSome } from '../text/words.js';
import { dependentsOf, projectOf, type ProjectGraph } from '../checks/nx/graph.js';
import { showProjects } from '../checks/nx/ask.js';
import { findLoops, findWorkspace, type Selection, type Workspace } from '../workspace/workspace.js';
import { filesIn, reasonToWait } from '../workspace/parts.js';
import { storeOf } from './status.js';
import { JUDGED, sum } from '../record/model.js';

export interface OpenPlan {
  /** From the repository's root. */
  plan: string;
  /** Empty for a plan outside any project. */
  project: string;
  /** Safe in the name of a file or a group. */
  id: string;
  /** Its iterations that were judged. Each brings it nearer to its end or to its pause; an outage adds none. */
  judged: number;
}

export interface PlanQuery extends Pick<Selection, 'cwd' | 'env'> {
  /** Names of projects, or paths of plans. Empty for all. */
  only?: readonly string[];
  /** A git ref. */
  affectedSince?: string;
  /** The list with which a round of work began. */
  previous?: readonly OpenPlan[];
}

export interface OpenPlans<Plan = OpenPlan> {
  /** Those on which machines should work now, libraries first. */
  plans: Plan[];
  /** Whether another round is worth starting: work is left, and the last one got somewhere. */
  again: boolean;
}

export async function openPlans(query: PlanQuery = {}, known?: ProjectGraph): Promise<OpenPlans> {
  const { only = [], previous = [], affectedSince, env = process.env, cwd } = query;
  const workspace = findWorkspace({ cwd, env });
  const loops = findLoops(workspace);
  const unknown = only.filter((name) => !loops.some(({ plan, project }) => name === plan || name === project?.name));
  if (unknown.length > 0) {
    const known = loops.map(({ plan, project }) => project?.name ?? plan);
    throw new UsageError(`There is no plan for ${listSome(unknown)}.`, `Name some of ${listSome(known, 30)}.`);
  }
  const open = loops
    .filter(({ plan, project }) => only.length === 0 || only.includes(plan) || only.includes(project?.name ?? ''))
    .flatMap((loop) => judgedIfOpen(workspace.root, loop.plan).map((judged) => ({ ...loop, judged })));
  if (open.length === 0) return { plans: [], again: false };

  const graph = known ?? (await graphOf(workspace, env));
  const plans = open.map(({ plan, project, folder, judged }): OpenPlan => {
    const owner = graph.get(project?.name ?? '')?.name ?? projectAt(workspace, graph, plan);
    return { plan, project: owner ?? '', id: folder.id, judged };
  });
  const isWanted = affectedSince === undefined ? () => true : await affectedTest(workspace, env, affectedSince);
  return roundAfter(previous, plans, librariesFirst(plans.filter(isWanted), graph));
}

export function roundAfter<T extends OpenPlan>(previous: readonly OpenPlan[], open: T[], due: T[]): OpenPlans<T> {
  const judged = new Map(open.map((each) => [each.plan, each.judged]));
  // A plan that is no longer open has been closed or paused.
  const advanced = previous.some((each) => (judged.get(each.plan) ?? Infinity) > each.judged);
  return { plans: due, again: advanced && due.length > 0 };
}

/** One number for an open plan that waits for no other, and none for the rest. */
function judgedIfOpen(root: string, path: string): number[] {
  try {
    const { state, layout } = storeOf(root, path);
    if (isClosed(state.progress, state.plan) || pauseOf(root, layout, state.progress)) return [];
    return reasonToWait(state.plan, filesIn(root)) ? [] : [judgedIn(state.progress)];
  } catch (error) {
    // A plan that cannot be read gets a job, which fails with the cause while the other plans go on.
    if (asRalphError(error)) return [0];
    throw error;
  }
}

export function judgedIn({ results }: Progress): number {
  return sum(JUDGED, (result) => results?.[result] ?? 0);
}

/** Under the plugin's `ordered` option, a plan also waits until those of its libraries are closed or paused. */
function librariesFirst(plans: readonly OpenPlan[], graph: ProjectGraph): OpenPlan[] {
  const users = new Map(plans.map(({ project }) => [project, new Set(dependentsOf(graph, [project]))]));
  const uses = (user: string, library: string): boolean => users.get(library)?.has(user) ?? false;
  const waits = ({ project }: OpenPlan): boolean =>
    [graph.get(project)?.targets.ralph?.dependsOn].flat().includes('^ralph') &&
    plans.some((other) => uses(project, other.project) && !uses(other.project, project));
  // A library has more dependents than any project that uses it, so it sorts first.
  const reach = ({ project }: OpenPlan): number => users.get(project)?.size ?? 0;
  return plans.filter((plan) => !waits(plan)).sort((a, b) => reach(b) - reach(a));
}

async function affectedTest(workspace: Workspace, env: Env, ref: string): Promise<(plan: OpenPlan) => boolean> {
  const { repo, nxRoot } = workspace;
  // GitHub gives this as the commit before a branch's first push.
  if (/^0{40,}$/.test(ref)) return () => true;
  const base = repo && (await resolveCommit(repo, ref));
  if (!repo || !base) {
    throw new UsageError(
      `--affected-since: git knows no commit "${ref}".`,
      'Fetch it first; a shallow clone lacks most history.',
    );
  }
  const changed = fields(await git(repo, ['diff', '--name-only', '-z', `${base}...HEAD`]));
  const asked = { flags: ['--affected', `--base=${base}`, '--head=HEAD'], what: 'what is affected' };
  const projects = nxRoot
    ? await withLauncher(workspace, env, (launcher) => showProjects(nxRoot, asked, { env, launcher }))
    : [];
  return ({ plan, project }) => changed.includes(plan) || projects.includes(project);
}

/** The project around a path from the repository's root. */
export function projectAt({ root, nxRoot }: Workspace, graph: ProjectGraph, path: string): string | undefined {
  return projectOf(graph, relativePath(nxRoot ?? root, join(root, path)))?.name;
}
