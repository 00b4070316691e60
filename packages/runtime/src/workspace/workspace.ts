import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { findNxRoot } from '../checks/nx/workspace.js';
import { UsageError } from '../errors.js';
import type { Repo } from '../git/git.js';
import { findRepo } from '../git/repo.js';
import { findVisible } from '../git/visible.js';
import { textOnDisk } from '../judge/guards/contents.js';
import { readDotEnv, readOptions, variablesLayer } from '../options/environment.js';
import type { Options } from '../options/options.generated.js';
import { resolveOptions, type Layer } from '../options/resolve.js';
import { onePlanOf } from '../plan/find.js';
import type { Env } from '../process/start.js';
import { localRoot, planFolder, PROMPT_LOOP, type PlanFolder } from '../record/local/folders.js';
import { holderOf } from '../record/local/lock.js';
import { entriesOf, foldersUp, isInside, relativePath } from '../text/files.js';
import { listSome } from '../text/words.js';
import {
  evidentPlans,
  intendedPlans,
  ownerOf,
  readProjects,
  sharedOptions,
  type KnownProject,
  type Place,
} from './projects.js';

/** Which loops a command is about: all in the workspace, unless `plan` or `project` names one. */
export interface Selection {
  options?: Pick<Options, 'plan' | 'planTag' | 'project' | 'workingDir'>;
  cwd?: string;
  env?: Env;
}

export interface Workspace extends Place {
  repo?: Repo;
  /** The `planTag` option, where one was given. */
  planTag?: string;
  /** Whether a flag or a variable chose a plan or a project. */
  named: boolean;
  /** The options in the environment and in `.env` files, highest first. */
  variables: Layer[];
  /** What `findLoops` has found, once it has searched. */
  loops?: KnownLoop[];
}

/** A plan that Ralph works on, or could. */
export interface KnownLoop {
  /** From the workspace's `root`. */
  plan: string;
  project?: { name: string; root: string };
  folder: PlanFolder;
}

const OF_INTEREST = /^(prd\.(md|json)|project\.json|package\.json|.+\.progress\.json)$/i;
const FIRST_PLAN = /"plan":("(?:[^"\\]|\\.)*")/;

/** It searches no folder and starts no process, and works whatever an agent has broken. */
export function findWorkspace({ options = {}, cwd, env = process.env }: Selection = {}): Workspace {
  return workspaceAt(readOptions({ options, cwd, env }).cwd, options, env);
}

/** The same for a folder to which `workingDir` has been applied. */
export function workspaceAt(folder: string, options: Options, env: Env): Workspace {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`There is no folder ${folder}.`, 'Give --working-dir a folder that exists.');
  }
  const cwd = realpathSync(folder);
  const repo = findRepo(cwd, env);
  const nxRoot = findNxRoot(cwd, repo?.root);
  const variables = [
    variablesLayer('environment', env),
    ...[...new Set([cwd, nxRoot ?? cwd])].map((each) => variablesLayer('.env', readDotEnv(join(each, '.env')))),
  ];
  const shared = { source: 'nx.json', values: nxRoot ? sharedOptions(nxRoot) : {} };
  const layers = [{ source: 'flag', values: { ...options } }, shared, ...variables];
  const { settings, origins } = resolveOptions(layers, 'plan');
  return {
    cwd,
    root: repo?.root ?? nxRoot ?? cwd,
    repo,
    nxRoot,
    plan: settings.plan === undefined ? undefined : { path: settings.plan, source: origins.plan?.source ?? 'flag' },
    planTag: origins.planTag?.source === 'default' ? undefined : settings.planTag,
    project: settings.project,
    named: [origins.plan, origins.project].some((origin) => origin && origin.source !== shared.source),
    variables,
  };
}

/** The loops that were named, or else all, by path. It searches once, and neither opens a plan nor asks Nx. */
export function findLoops(workspace: Workspace): KnownLoop[] {
  return (workspace.loops ??= searchLoops(workspace));
}

/** All of them, whichever was named. */
export function everyLoop(workspace: Workspace): KnownLoop[] {
  return findLoops({ ...workspace, named: false, plan: undefined, project: undefined, loops: undefined });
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
export function allPlans(place: Workspace, projects: KnownProject[], files = filesOfInterest(place)): string[] {
  const { repo, root } = place;
  const others = [...projects.flatMap(({ plans }) => plans), ...plansRunHere(localRoot(repo, root), root)];
  return [...new Set([...evidentPlans(place, projects, files), ...others])].sort();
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
  const remedy =
    names.length > 0 ? `Name one of ${listSome(names, 30)}, or a file with --plan.` : 'Name the plan with --plan.';
  throw new UsageError(`There is no project "${name}" with a plan.`, remedy);
}

function filesOfInterest({ repo, root, nxRoot }: Workspace): string[] {
  if (repo || nxRoot) return findVisible(repo, nxRoot ?? root, OF_INTEREST);
  // A folder that is neither a repository nor a workspace may be a whole home or disk.
  const files = entriesOf(root).filter((entry) => OF_INTEREST.test(entry.name) && !entry.isDirectory());
  return files.map(({ name }) => join(root, name));
}

function plansRunHere(local: string, root: string): string[] {
  return entriesOf(join(local, 'plans')).flatMap(({ name }) => {
    if (name === PROMPT_LOOP) return [];
    const running = holderOf(join(local, 'plans', name, 'lock'))?.loop;
    const quoted = running ? undefined : FIRST_PLAN.exec(textOnDisk(join(local, 'plans', name, 'events.jsonl'), 8192));
    const plan = running ?? (quoted?.[1] && (JSON.parse(quoted[1]) as string));
    return plan && (running || existsSync(join(root, plan))) ? join(root, plan) : [];
  });
}
