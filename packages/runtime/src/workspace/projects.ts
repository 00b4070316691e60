/** Which plans there are by their names and by the projects' own files, and whose each is. */
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { objectAt, type Json } from '../checks/manifest.js';
import { projectRootTest } from '../checks/nx/project-roots.js';
import { isLoop } from '../checks/nx/ralph.js';
import { pluginOptions, readNxJson } from '../checks/nx/workspace.js';
import { unlessRefused } from '../errors.js';
import { layerOf } from '../git/visible.js';
import { endsLikeAPlan, PLAN_ENDINGS, planHome, plansIn } from '../plan/find.js';
import { stateFilesOf } from '../record/names.js';
import { foldersUp, readText, relativePath } from '../text/files.js';
import { jsonc } from '../text/json.js';
import { isAmongTests } from './kinds/files.js';

/** An Nx project as its own files tell of it. Asking Nx takes seconds, and fails while the graph is broken. */
export interface KnownProject {
  name: string;
  /** Absolute, like the plans. */
  root: string;
  /** What its target's `plan` option names, or else what a default for all projects names, if that file exists. */
  plan?: string;
  /** The existing files that the options of all its loops name. */
  plans: string[];
}

type Told = { root: string; name?: string; plan?: unknown };

/** The projects whose roots are among these folders, innermost first. */
export function readProjects(nxRoot: string, folders: readonly string[]): KnownProject[] {
  const manifests = new Map<string, Json>();
  const read = (path: string): Json => {
    const manifest = manifests.get(path) ?? salvage(path);
    manifests.set(path, manifest);
    return manifest;
  };
  const isProjectRoot = projectRootTest(nxRoot, read);
  const rules = layerOf(readText(join(nxRoot, '.nxignore')));
  const isHidden = (folder: string): boolean =>
    foldersUp(folder, nxRoot).some((each) => each !== nxRoot && rules(`${relativePath(nxRoot, each)}/`).ignored);
  const visible = [...new Set(folders)].filter((folder) => !isHidden(folder));
  const known = visible.flatMap((root) => (isProjectRoot(relativePath(nxRoot, root) || '.') ? { root } : []));
  return describeProjects(nxRoot, known, 'ralph', read);
}

/** The same for folders that are known to be projects. A `name` or `plan` that Nx has told wins over the files. */
export function describeProjects(nxRoot: string, known: Told[], target: string, read = salvage): KnownProject[] {
  const targetDefaults = planOptionsOf(unlessRefused(() => readNxJson(nxRoot).targetDefaults));
  const defaults = [...Object.values(targetDefaults), sharedOptions(nxRoot).plan];
  const projects = known.map(({ root, ...told }): KnownProject => {
    const project = read(join(root, 'project.json'));
    const manifest = read(join(root, 'package.json'));
    const name = String(told.name ?? project.name ?? objectAt(manifest, 'nx').name ?? manifest.name ?? basename(root));
    const fileOf = (option: unknown): string[] => {
      if (typeof option !== 'string') return [];
      const path = option
        .replace('{workspaceRoot}/', '')
        .replace('{projectRoot}', () => relativePath(nxRoot, root) || '.')
        .replace('{projectName}', () => name);
      return [pathAmong([nxRoot, root], path)];
    };
    const existing = (...options: unknown[]): string[] => options.flatMap(fileOf).filter(existsSync);
    const own = { ...planOptionsOf(objectAt(manifest, 'nx').targets), ...planOptionsOf(project.targets) };
    const [plan] = [...existing(told.plan), ...fileOf(own[target]), ...existing(...defaults)];
    return { name, root, plan, plans: existing(plan, ...Object.values(own)) };
  });
  return projects.sort((a, b) => b.root.length - a.root.length);
}

/** The plugin's options in nx.json that choose a loop. A run reports what is wrong with that file. */
export function sharedOptions(nxRoot: string): { plan?: string; project?: string } {
  const { plan, project } = unlessRefused(() => pluginOptions(nxRoot)) ?? {};
  const text = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);
  return { plan: text(plan), project: text(project) };
}

/** Whatever can be read of a manifest, which an agent may have left half written. */
function salvage(path: string): Json {
  // Most projects lack one of the two files, and asking is much quicker than failing to read.
  const text = existsSync(path) ? readText(path) : '{}';
  try {
    return objectAt(JSON.parse(text));
  } catch {
    return objectAt(jsonc().parse(text));
  }
}

/** The `plan` option of each loop that has one, by the name of its target. */
function planOptionsOf(targets: unknown): Json {
  const options = Object.entries(objectAt(targets)).flatMap(([name, target]): [string, unknown][] => {
    const { plan } = objectAt(target, 'options');
    return isLoop(name, objectAt(target)) && plan !== undefined ? [[name, plan]] : [];
  });
  return Object.fromEntries(options);
}

/** Where a command was typed, and what it was pointed at. All folders are absolute, with links resolved. */
export interface Place {
  cwd: string;
  /** The repository's root. Outside git, the Nx workspace's, or else `cwd`. */
  root: string;
  /** Absent outside an Nx workspace. */
  nxRoot?: string;
  /** The `plan` option as it was typed. One in nx.json is no choice but a default, which each project applies. */
  plan?: { path: string; source: string };
  project?: string;
}

type Roots = Pick<Place, 'root' | 'nxRoot'>;

/** Whether a file is a plan with no option to name it. Paths are absolute here, and the file need not exist. */
export function isEvidentPlan({ root, nxRoot }: Roots, projects: KnownProject[], path: string): boolean {
  if (hasProgress(path)) return true;
  const home = homeOf(path);
  if (home === undefined) return false;
  // Elsewhere a PRD.md is more often a document or a fixture, and a prd.json the settings for production.
  if (nxRoot) return home === nxRoot || projects.some((project) => project.root === home);
  return home === root || (/\.md$/i.test(path) && !isAmongTests(relativePath(root, home)));
}

/** The same for files that were found. A progress file stands for its plan. */
export function evidentPlans(roots: Roots, projects: KnownProject[], files: readonly string[]): string[] {
  const behind = (path: string): string[] => PLAN_ENDINGS.map((end) => path.replace(/\.progress\.json$/, end));
  const paths = files.flatMap((path) => (path.endsWith('.progress.json') ? behind(path).filter(existsSync) : path));
  return paths.filter((path) => isEvidentPlan(roots, projects, path)).map(canonical);
}

/** `tasks.progress.json` tells that `tasks.md` is a plan, even in a fresh clone. */
export function hasProgress(path: string): boolean {
  return endsLikeAPlan(path) && existsSync(stateFilesOf(path.replaceAll('\\', '/')).progress);
}

/** The folder whose plan a file is by its name. */
export function homeOf(path: string): string | undefined {
  const home = planHome(path.replaceAll('\\', '/'));
  return home && resolve(home);
}

/** A path from an option: in the first of these folders that has it, or else in the first. */
export function pathAmong(folders: readonly [string, ...(string | undefined)[]], path: string): string {
  const found = folders.flatMap((folder) => (folder === undefined ? [] : resolve(folder, path))).find(existsSync);
  return found === undefined ? resolve(folders[0], path) : canonical(found);
}

/** One path for a plan, however it was reached. A link with a plan's name stands, unless the state lies by its target. */
function canonical(path: string): string {
  if (!existsSync(path)) return path;
  const [entry, target] = [join(realpathSync(dirname(path)), basename(path)), realpathSync(path)];
  return homeOf(entry) !== undefined && (hasProgress(entry) || !hasProgress(target)) ? entry : target;
}

/**
 * The plan that the options or the current folder point to, for every command alike. It is empty where nothing does,
 * and holds several where a folder has several. A file that an option names may be missing.
 */
export function intendedPlans(workspace: Place, projects: readonly KnownProject[]): string[] {
  const { cwd, root, nxRoot, plan, project: name } = workspace;
  const project = name === undefined ? projectAround(cwd, projects) : projects.find((each) => each.name === name);
  if (plan && plan.source !== 'nx.json') {
    // The options of a named project's target rank above variables.
    const ofTarget = name !== undefined && plan.source !== 'flag' ? project?.plan : undefined;
    return [ofTarget ?? pathAmong([cwd, nxRoot, project?.root, root], plan.path)];
  }
  const own = project ? usualPlansOf(project) : [];
  if (name !== undefined || own.length > 0) return own;
  const shared = plan && pathAmong([nxRoot ?? root], plan.path);
  if (shared && existsSync(shared)) return [shared];
  const nearest = foldersUp(cwd, nxRoot ?? root).find((folder) => plansIn(folder).length > 0);
  return nearest === undefined ? [] : plansIn(nearest).map(canonical);
}

/** What a project's target works on. More than one is a fault, which a run reports. */
export function usualPlansOf({ plan, root }: KnownProject): string[] {
  return plan === undefined ? plansIn(root).map(canonical) : [plan];
}

/** The one project whose options name a plan, or else the one that it lies in. */
export function ownerOf(plan: string, projects: readonly KnownProject[]): KnownProject | undefined {
  const naming = projects.filter(({ plans }) => plans.includes(plan));
  return naming.length === 1 ? naming[0] : projectAround(homeOf(plan) ?? dirname(plan), projects);
}

function projectAround(folder: string, projects: readonly KnownProject[]): KnownProject | undefined {
  const above = new Set(foldersUp(folder));
  return projects.find(({ root }) => above.has(root));
}
