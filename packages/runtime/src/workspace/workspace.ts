import { closeSync, existsSync, openSync, readSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { UsageError } from '../errors.js';
import type { Repo } from '../git/git.js';
import { findRepo } from '../git/repo.js';
import { findVisible } from '../git/visible.js';
import { readOptions } from '../options/given.js';
import type { Options } from '../options/options.generated.js';
import { findPlan, planHome } from '../plan/find.js';
import type { Env } from '../process/start.js';
import { holderOf } from '../state/local/lock.js';
import { localRoot, planFolder, PROMPT_LOOP, type PlanFolder } from '../state/local/folders.js';
import { stateFilesOf } from '../state/names.js';
import { foldersUp, isInside, relativePath } from '../text/files.js';
import { entriesOf } from '../text/folders.js';
import { listSome } from '../text/words.js';
import { findNxRoot } from '../verify/nx/workspace.js';
import { readProjects, type ProjectOnDisk } from './projects.js';

/** Which loops a command is about: all in the workspace, unless `plan` or `project` names one. */
export interface Selection {
  options?: Pick<Options, 'plan' | 'project' | 'workingDir'>;
  cwd?: string;
  env?: Env;
}

/** A plan that Ralph works on, or could. */
export interface KnownLoop {
  /** From `root`. */
  plan: string;
  project?: { name: string; root: string };
  folder: PlanFolder;
}

export interface Found {
  cwd: string;
  repo?: Repo;
  /** Absent outside an Nx workspace. */
  nxRoot?: string;
  /** The repository's root, or the workspace's where there is none. */
  root: string;
  /** Whether `plan` or `project` chose the loops. */
  named: boolean;
  /** By path. */
  loops: KnownLoop[];
}

const OF_INTEREST = /^(prd\.(md|json)|project\.json|package\.json|.+\.progress\.json)$/i;

/** Finds loops without opening a plan or asking Nx, so it is quick and works whatever an agent has broken. */
export function findLoops({ env = process.env, ...selection }: Selection = {}): Found {
  const { settings, cwd: given } = readOptions({ ...selection, env });
  if (!statSync(given, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`There is no folder ${given}.`, 'Give --working-dir a folder that exists.');
  }
  const cwd = realpathSync(given);
  const repo = findRepo(cwd, env);
  const nxRoot = findNxRoot(cwd, repo?.root);
  const root = repo?.root ?? nxRoot ?? cwd;
  const local = localRoot(repo, root);

  // A folder that is neither a repository nor a workspace may be a whole home or disk.
  const files = repo || nxRoot ? findVisible(repo, nxRoot ?? root, OF_INTEREST) : [findPlan(cwd) ?? []].flat();
  const manifests = files.filter((path) => /^(project|package)\.json$/.test(basename(path)));
  const projects = nxRoot ? readProjects(nxRoot, manifests) : [];
  const toLoop = (path: string): KnownLoop => {
    const plan = relativePath(root, path);
    const project = ownerOf(path, projects);
    return { plan, project: project && { name: project.name, root: project.root }, folder: planFolder(local, plan) };
  };

  if (settings.plan !== undefined) {
    const project = projects.find(({ name }) => name === settings.project);
    const places = [cwd, nxRoot, project?.root, root].map((folder) => resolve(folder ?? cwd, settings.plan ?? ''));
    const path = places.find(existsSync);
    return {
      cwd,
      repo,
      nxRoot,
      root,
      named: true,
      loops: [toLoop(path ? realpathSync(path) : resolve(cwd, settings.plan))],
    };
  }

  const homes = new Set([nxRoot ?? cwd, root, ...projects.map((project) => project.root)]);
  // Elsewhere a PRD.md is more often a document, and a prd.json the settings for production.
  const isPlan = (path: string): boolean =>
    homes.has(homeOf(path)) || existsSync(stateFilesOf(slashed(path)).progress) || (!nxRoot && /\.md$/i.test(path));
  const paths = new Set([
    ...files.filter((path) => planHome(slashed(path)) !== undefined && isPlan(path)),
    ...files.flatMap(planBeside),
    ...projects.flatMap(({ plans }) => plans),
    ...plansRunHere(local, root),
  ]);
  const loops = [...paths].sort().map(toLoop);
  if (settings.project === undefined) return { cwd, repo, nxRoot, root, named: false, loops };
  return { cwd, repo, nxRoot, root, named: true, loops: loopsOf(settings.project, loops) };
}

/** The loops that a command typed in `cwd` means: those named, at or below it, or else in the nearest folder above. */
export function loopsAround({ cwd, root, named, loops }: Found): KnownLoop[] {
  if (named) return loops;
  const within = foldersUp(cwd, root).map((folder) => loops.filter(({ plan }) => isInside(folder, join(root, plan))));
  return within.find((some) => some.length > 0) ?? [];
}

function ownerOf(path: string, projects: readonly ProjectOnDisk[]): ProjectOnDisk | undefined {
  const naming = projects.filter(({ plans }) => plans.includes(path));
  return naming.length === 1 ? naming[0] : projects.find(({ root }) => isInside(root, path));
}

function loopsOf(project: string, loops: readonly KnownLoop[]): KnownLoop[] {
  const own = loops.filter((loop) => loop.project?.name === project);
  if (own.length > 0) return own;
  const names = [...new Set(loops.flatMap((loop) => loop.project?.name ?? []))];
  throw new UsageError(
    `There is no project "${project}" with a plan.`,
    names.length > 0 ? `Name one of ${listSome(names, 30)}, or a file with --plan.` : 'Name the plan with --plan.',
  );
}

/** `tasks.progress.json` tells that `tasks.md` is a plan, even in a fresh clone. */
function planBeside(path: string): string[] {
  if (!path.endsWith('.progress.json')) return [];
  return ['.md', '.json'].map((ending) => path.replace(/\.progress\.json$/, ending)).filter(existsSync);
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

function homeOf(path: string): string {
  return resolve(planHome(slashed(path)) ?? dirname(path));
}

function slashed(path: string): string {
  return path.replaceAll('\\', '/');
}
