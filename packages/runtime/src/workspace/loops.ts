import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { UsageError } from '../errors.js';
import { findVisible } from '../git/visible.js';
import { onePlanOf, PLAN_ENDINGS } from '../plan/find.js';
import { entriesOf, foldersUp, isInside, relativePath } from '../text/files.js';
import { localRoot, planFolder, PROMPT_LOOP, type PlanFolder } from '../record/local/folders.js';
import { holderOf } from '../record/local/lock.js';
import { listSome } from '../text/words.js';
import { intendedPlans, ownerOf } from './choice.js';
import { canonical, isEvidentPlan } from './plan-files.js';
import { readProjects, type KnownProject } from './projects.js';
import type { Workspace } from './workspace.js';

/** A plan that Ralph works on, or could. */
export interface KnownLoop {
  /** From the workspace's `root`. */
  plan: string;
  project?: { name: string; root: string };
  folder: PlanFolder;
}

const OF_INTEREST = /^(prd\.(md|json)|project\.json|package\.json|.+\.progress\.json)$/i;
const searched = new WeakMap<Workspace, KnownLoop[]>();

/** The loops that were named, or else all, by path. It searches once, and neither opens a plan nor asks Nx. */
export function findLoops(workspace: Workspace): KnownLoop[] {
  const loops = searched.get(workspace) ?? searchLoops(workspace);
  searched.set(workspace, loops);
  return loops;
}

/** All of them, whichever was named. */
export function everyLoop(workspace: Workspace): KnownLoop[] {
  return findLoops({ ...workspace, named: false, plan: undefined, project: undefined });
}

/** A plan that an option names may be a slip of the hand. */
export function refuseMissingPlan({ root }: Workspace, loops: readonly KnownLoop[]): void {
  const missing = loops.find(({ plan }) => !existsSync(join(root, plan)));
  if (missing) throw new UsageError(`There is no plan at ${missing.plan}.`, '"ralph status" lists the plans.');
}

/** The loops that a command typed in `cwd` means: those named, at or below it, or else in the nearest folder above. */
export function loopsAround(workspace: Workspace): KnownLoop[] {
  const { cwd, root, named } = workspace;
  const loops = findLoops(workspace);
  if (named) return loops;
  const within = foldersUp(cwd, root).map((folder) => loops.filter(({ plan }) => isInside(folder, join(root, plan))));
  return within.find((some) => some.length > 0) ?? [];
}

/** Outside git, a prompt's loop belongs to the folder in which it was started. */
export function promptFolder({ repo, cwd, root }: Workspace): PlanFolder {
  const folders = (repo ? [] : foldersUp(cwd)).map((folder) => planFolder(localRoot(repo, folder), undefined));
  return folders.find(({ lock }) => holderOf(lock)) ?? planFolder(localRoot(repo, root), undefined);
}

/** Every plan that is known by its name, its state, a project's option or an earlier run. Absolute and sorted. */
export function allPlans(
  { repo, root, nxRoot }: Workspace,
  projects: readonly KnownProject[],
  files = filesOfInterest({ repo, root, nxRoot }),
): string[] {
  const roots = new Set(projects.map((project) => project.root));
  const homes = { root, nxRoot, isProjectRoot: (folder: string) => roots.has(folder) };
  const evident = files.flatMap(planBehind).filter((path) => isEvidentPlan(homes, path));
  const others = [...projects.flatMap(({ plans }) => plans), ...plansRunHere(localRoot(repo, root), root)];
  return [...new Set([...evident.map(canonical), ...others])].sort();
}

const namedIn = new Map<string, Set<string>>();

/** The plans that any project's options name. A change asks for each of its files, so one search serves a whole tick. */
export function namedPlans(nxRoot: string): Set<string> {
  const known = namedIn.get(nxRoot);
  if (known) return known;
  const manifests = findVisible(undefined, nxRoot, /^(project|package)\.json$/);
  const plans = new Set(readProjects(nxRoot, manifests.map(dirname)).flatMap((project) => project.plans));
  namedIn.set(nxRoot, plans);
  queueMicrotask(() => namedIn.delete(nxRoot));
  return plans;
}

function searchLoops(workspace: Workspace): KnownLoop[] {
  const { repo, root, nxRoot, named, plan, project: name } = workspace;
  const files = filesOfInterest(workspace);
  const manifests = files.filter((path) => /^(project|package)\.json$/.test(basename(path)));
  const projects = nxRoot ? readProjects(nxRoot, manifests.map(dirname)) : [];
  const intended = intendedPlans(workspace, projects);
  const chosen = projects.find((project) => project.name === name);
  const toLoop = (path: string): KnownLoop => {
    const owner = chosen && intended.includes(path) ? chosen : ownerOf(path, projects);
    const plan = relativePath(root, path);
    const project = owner && { name: owner.name, root: owner.root };
    return { plan, project, folder: planFolder(localRoot(repo, root), plan) };
  };
  if (plan && plan.source !== 'nx.json') return intended.map(toLoop);

  // Outside a repository and a workspace, only the folder's one plan can be meant.
  if (!repo && !nxRoot) onePlanOf(intended);

  // A run also takes a plan that git ignores. In Nx, it takes none for its name that lies in no project.
  const runnable = intended.filter((path) => (named || existsSync(path)) && (!nxRoot || plan || toLoop(path).project));
  const loops = [...new Set([...allPlans(workspace, projects, files), ...runnable])].sort().map(toLoop);
  const selected = loops.filter(({ project }) => !named || project?.name === name);
  if (!named || selected.length > 0) return selected;
  const names = [...new Set(loops.flatMap((loop) => loop.project?.name ?? []))];
  throw new UsageError(
    `There is no project "${name}" with a plan.`,
    names.length > 0 ? `Name one of ${listSome(names, 30)}, or a file with --plan.` : 'Name the plan with --plan.',
  );
}

function filesOfInterest({ repo, root, nxRoot }: Pick<Workspace, 'repo' | 'root' | 'nxRoot'>): string[] {
  if (repo || nxRoot) return findVisible(repo, nxRoot ?? root, OF_INTEREST);
  // A folder that is neither a repository nor a workspace may be a whole home or disk.
  return entriesOf(root).flatMap((entry) =>
    OF_INTEREST.test(entry.name) && !entry.isDirectory() ? join(root, entry.name) : [],
  );
}

/** The file itself, or those whose progress it holds. */
function planBehind(path: string): string[] {
  if (!path.endsWith('.progress.json')) return [path];
  return PLAN_ENDINGS.map((ending) => path.replace(/\.progress\.json$/, ending)).filter(existsSync);
}

function plansRunHere(local: string, root: string): string[] {
  return entriesOf(join(local, 'plans')).flatMap(({ name }) => {
    if (name === PROMPT_LOOP) return [];
    const running = holderOf(join(local, 'plans', name, 'lock'))?.loop;
    const plan = running ?? firstPlanIn(join(local, 'plans', name, 'events.jsonl'));
    return plan !== undefined && (running || existsSync(join(root, plan))) ? join(root, plan) : [];
  });
}

function firstPlanIn(events: string): string | undefined {
  if (!existsSync(events)) return undefined;
  const start = Buffer.alloc(8192);
  const file = openSync(events, 'r');
  try {
    readSync(file, start);
  } finally {
    closeSync(file);
  }
  const quoted = /"plan":("(?:[^"\\\0]|\\.)*")/.exec(start.toString())?.[1];
  return quoted && (JSON.parse(quoted) as string);
}
