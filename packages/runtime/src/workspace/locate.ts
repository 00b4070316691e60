import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { RalphError, UsageError } from '../errors.js';
import type { Mode } from '../events.js';
import type { Repo } from '../git/git.js';
import { readHead } from '../git/head.js';
import { findRepo } from '../git/repo.js';
import { readDotEnv, variablesLayer } from '../options/environment.js';
import type { Options } from '../options/options.generated.js';
import { resolveOptions, type Layer } from '../options/resolve.js';
import { findPlan, planHome } from '../plan/find.js';
import { DIRECT } from '../process/launcher.js';
import type { Env } from '../process/start.js';
import { foldersUp, isInside, relativePath } from '../text/files.js';
import { listSome } from '../text/words.js';
import { projectOf } from '../verify/nx/graph.js';
import { findNxRoot, initCommand, pluginOptions, readGraph } from '../verify/nx/workspace.js';
import type { Project, ProjectGraph } from '../verify/verifier.js';

/** What a run was told, before anything is looked up. */
export interface Given {
  mode: Mode;
  options: Options;
  /** With `workingDir` applied. */
  cwd: string;
  env: Env;
  /** The Nx target whose options count. */
  target: string;
  /** Read the graph even for a prompt that names no project. */
  needsGraph?: boolean;
}

/** Where a loop works. All paths are absolute. */
export interface Place {
  cwd: string;
  repo?: Repo;
  /** HEAD, before anything was read. */
  head?: string;
  /** The repository's root, or the workspace's where there is none. */
  root: string;
  /** Where agents and checks start. */
  workspace: string;
  /** Absent where Nx plays no part. */
  graph?: ProjectGraph;
  project?: Project;
  /** Absent in prompt mode. */
  plan?: string;
  /** The options, highest first, but for those that stand beside the plan. */
  layers: Layer[];
}

/** Finds the workspace, the project and the plan. It writes nothing. `known` spares reading the graph again. */
export async function locate(given: Given, signal?: AbortSignal, known?: ProjectGraph): Promise<Place> {
  const { mode, env } = given;
  const cwd = realFolder(given.cwd);
  const repo = findRepo(cwd, env);
  const head = repo && (await readHead(repo)).commit;
  const nxRoot = findNxRoot(cwd, repo?.root);
  const flags: Layer = { source: 'flag', values: { ...given.options } };
  const lower: Layer[] = [
    ...(nxRoot ? [{ source: 'nx.json', values: pluginOptions(nxRoot) }] : []),
    variablesLayer('environment', env),
    ...[...new Set([cwd, nxRoot ?? cwd])].map((folder) => variablesLayer('.env', readDotEnv(join(folder, '.env')))),
  ];
  const asked = resolveOptions([flags, ...lower], mode).settings;
  if (asked.project !== undefined && !nxRoot) {
    throw new UsageError(`--project needs an Nx workspace, and ${cwd} is in none.`, 'Name the plan with --plan.');
  }

  const needsGraph =
    given.needsGraph || mode === 'plan' || asked.project !== undefined || asked.verifyTargets.length > 0;
  if (!nxRoot || !needsGraph) {
    const named = asked.plan === undefined ? undefined : pathAmong([cwd], asked.plan);
    const plan = mode === 'prompt' ? undefined : (named ?? nearestPlan(cwd, repo?.root ?? cwd) ?? missingPlan(cwd));
    const workspace = plan === undefined || named ? cwd : homeOf(plan);
    return checked({ cwd, repo, head, root: repo?.root ?? workspace, workspace, plan, layers: [flags, ...lower] });
  }

  const graph = known ?? (await readGraph(nxRoot, { env, launcher: DIRECT, signal }));
  const nx: Workspace = { root: nxRoot, graph, target: given.target };
  const around = (path: string): Project | undefined => projectOf(graph, relativePath(nxRoot, path) || '.');
  const named = asked.plan === undefined || mode === 'prompt' ? undefined : pathAmong([cwd, nxRoot], asked.plan);
  let project = asked.project === undefined ? undefined : projectNamed(graph, asked.project);
  let plan: string | undefined;

  if (mode === 'plan' && project) {
    const flagged = given.options.plan ?? targetOptions(nx, project).plan ?? asked.plan;
    const folder = join(nxRoot, project.root);
    plan = flagged === undefined ? findPlan(folder) : pathAmong([cwd, nxRoot, folder], String(flagged));
    plan ??= missingPlan(folder, initCommand(nxRoot, project.name));
  } else if (mode === 'plan') {
    const here = around(cwd);
    plan =
      named ??
      (here && planOf(nx, here)) ??
      nearestPlan(cwd, nxRoot) ??
      onlyPlan(nx) ??
      missingPlan(cwd, initCommand(nxRoot, 'NAME'));
    project = here && !named && plan === planOf(nx, here) ? here : around(named ?? homeOf(plan));
    if (!project && !named && /\.md$/i.test(plan)) throw strayPlan(relativePath(nxRoot, plan));
  }

  const ofTarget = project ? [{ source: `${project.name}:${nx.target}`, values: targetOptions(nx, project) }] : [];
  const layers = [flags, ...ofTarget, ...lower];
  return checked({ cwd, repo, head, root: repo?.root ?? nxRoot, workspace: nxRoot, graph, project, plan, layers });
}

/** A path from an option: in the first of these folders that has it, or else in the first. */
export function pathAmong(folders: readonly [string, ...string[]], path: string): string {
  const found = folders.map((folder) => resolve(folder, path)).find(existsSync);
  return found === undefined ? resolve(folders[0], path) : realpathSync(found);
}

interface Workspace {
  root: string;
  graph: ProjectGraph;
  target: string;
}

function targetOptions({ target }: Workspace, project: Project): Record<string, unknown> {
  const { executor, options = {} } = project.targets[target] ?? {};
  return executor?.endsWith(':loop') ? options : {};
}

function planOf(nx: Workspace, project: Project): string | undefined {
  const { plan } = targetOptions(nx, project);
  const folder = join(nx.root, project.root);
  return typeof plan === 'string' ? pathAmong([nx.root, folder], plan) : findPlan(folder);
}

function onlyPlan(nx: Workspace): string | undefined {
  const [first, ...others] = [...nx.graph.values()].filter((project) => planOf(nx, project));
  if (!first || others.length === 0) return first && planOf(nx, first);
  throw new UsageError(
    `Several projects have a plan: ${listSome([first, ...others].map(({ name }) => name).sort())}.`,
    'Choose one with --project, or run them all with "nx run-many --target=ralph".',
  );
}

function nearestPlan(folder: string, top: string): string | undefined {
  for (const each of foldersUp(folder, top)) {
    const plan = findPlan(each);
    if (plan) return plan;
  }
  return undefined;
}

function homeOf(plan: string): string {
  return resolve(planHome(plan.replaceAll('\\', '/')) ?? dirname(plan));
}

function projectNamed(graph: ProjectGraph, name: string): Project {
  const project = graph.get(name);
  if (project) return project;
  throw new UsageError(`There is no project "${name}".`, `Name one of ${listSome([...graph.keys()].sort(), 30)}.`);
}

function realFolder(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(path);
  throw new UsageError(`There is no folder ${path}.`, 'Give --working-dir a folder that exists.');
}

function checked(place: Place): Place {
  const { root, repo, cwd } = place;
  const plan = place.plan && pathAmong([cwd], place.plan);
  if (plan === undefined || (isInside(root, plan) && findRepo(dirname(plan), {})?.root === repo?.root)) return place;
  throw new RalphError(
    `${basename(plan)} lies in ${dirname(plan)}, which is no part of the repository at ${repo?.root ?? cwd}.`,
    "Start Ralph in the plan's repository, or name that with --working-dir.",
  );
}

function missingPlan(folder: string, start = 'ralph init'): never {
  throw new RalphError(
    `There is no plan in ${folder}: no PRD.md, prd.json or scripts/ralph/prd.json.`,
    `Start one with "${start}", or name another file with --plan.`,
  );
}

function strayPlan(path: string): RalphError {
  return new RalphError(
    `${path} lies outside any Nx project.`,
    `Move it into a project, or name its project with --project and the file with --plan. "--plan ${path}" alone makes it a plan for the whole workspace.`,
  );
}
