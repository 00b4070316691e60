import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { has } from '../checks/manifest.js';
import type { Project, ProjectGraph } from '../checks/nx/graph.js';
import { isLoop } from '../checks/nx/ralph.js';
import { initCommand, pluginOptions } from '../checks/nx/workspace.js';
import { RalphError, UsageError } from '../errors.js';
import type { Mode } from '../events.js';
import { findRepo } from '../git/repo.js';
import type { Options } from '../options/options.generated.js';
import { resolveOptions, type Layer } from '../options/resolve.js';
import { onePlanOf } from '../plan/find.js';
import type { Env } from '../process/start.js';
import { foldersUp, isInside, relativePath } from '../text/files.js';
import { listSome } from '../text/words.js';
import {
  describeProjects,
  homeOf,
  intendedPlans,
  isEvidentPlan,
  ownerOf,
  usualPlansOf,
  type KnownProject,
} from './projects.js';
import { allPlans, workspaceAt, type Workspace } from './workspace.js';

/** Where a loop works. All paths are absolute. */
export interface Location {
  workspace: Workspace;
  /** Where agents and checks start. */
  home: string;
  /** Absent where Nx plays no part. */
  graph?: ProjectGraph;
  project?: Project;
  /** Absent for a prompt. */
  plan?: string;
  /** The options, highest first, but for those that stand beside the plan. */
  layers: Layer[];
}

type Request = { mode: Mode; options: Options; cwd: string; env: Env; target: string; needsGraph?: boolean };

const BUILD_FILES = ['package.json', 'deno.json', 'deno.jsonc', 'pyproject.toml', 'go.mod', 'Cargo.toml'];

/**
 * Finds a run's workspace, project and plan. It writes nothing. `cwd` has `workingDir` applied, `target` is the
 * Nx target whose options count, and `needsGraph` reads the graph even for a prompt that names no project.
 */
export async function locate(request: Request, graphOf: (nxRoot: string) => Promise<ProjectGraph>): Promise<Location> {
  const { mode, options, target } = request;
  const workspace = workspaceAt(request.cwd, options, request.env);
  const { cwd, repo, nxRoot, variables, project: name } = workspace;
  const flags: Layer = { source: 'flag', values: { ...options } };
  const lower = [...(nxRoot ? [{ source: 'nx.json', values: pluginOptions(nxRoot) }] : []), ...variables];
  const { verifyTargets } = resolveOptions([flags, ...lower], mode).settings;
  if (name !== undefined && !nxRoot) {
    throw new UsageError(`--project needs an Nx workspace, and ${cwd} is in none.`, 'Name the plan with --plan.');
  }

  const needsGraph = request.needsGraph || mode === 'plan' || name !== undefined || verifyTargets.length > 0;
  if (!nxRoot || !needsGraph) {
    const plan = mode === 'plan' ? choosePlan(workspace, []) : undefined;
    const home = plan === undefined ? cwd : homeOutsideNx(workspace, plan);
    return { workspace: { ...workspace, root: repo?.root ?? cwd }, home, plan, layers: [flags, ...lower] };
  }

  const graph = await graphOf(nxRoot);
  if (name !== undefined && !graph.has(name)) {
    throw new UsageError(`There is no project "${name}".`, `Name one of ${listSome([...graph.keys()].sort(), 30)}.`);
  }
  const optionsOf = ({ targets }: Project): Record<string, unknown> =>
    (isLoop(target, targets[target] ?? {}) && targets[target]?.options) || {};
  const told = [...graph].map(([name, it]) => ({ name, root: resolve(nxRoot, it.root), plan: optionsOf(it).plan }));
  const projects = mode === 'plan' ? describeProjects(nxRoot, told, target) : [];
  const plan = mode === 'plan' ? choosePlan(workspace, projects) : undefined;
  const project = graph.get(name ?? (plan && ownerOf(plan, projects)?.name) ?? '');
  if (plan && !project && !workspace.plan && /\.md$/i.test(plan) && !isEvidentPlan(workspace, [], plan)) {
    const path = relativePath(nxRoot, plan);
    const remedy = `Move it into a project, or name its project with --project and the file with --plan. "--plan ${path}" alone makes it a plan for the whole workspace.`;
    throw new RalphError(`${path} lies outside any Nx project.`, remedy);
  }
  const ofTarget = project ? [{ source: `${project.name}:${target}`, values: optionsOf(project) }] : [];
  return { workspace, home: nxRoot, graph, project, plan, layers: [flags, ...ofTarget, ...lower] };
}

function choosePlan(workspace: Workspace, projects: KnownProject[]): string {
  const { cwd, root, repo } = workspace;
  const plan = onePlanOf(intendedPlans(workspace, projects)) ?? onlyPlan(workspace, projects);
  const file = existsSync(plan) ? realpathSync(plan) : plan;
  if (isInside(root, file) && findRepo(dirname(file), {})?.root === repo?.root) return plan;
  throw new RalphError(
    `${basename(file)} lies in ${dirname(file)}, which is outside the repository at ${repo?.root ?? cwd}.`,
    "Start Ralph in the plan's repository, or name that with --working-dir.",
  );
}

/** Where nothing points to a plan, the one that `status` lists. A project's usual plan goes before any other. */
function onlyPlan(workspace: Workspace, projects: KnownProject[]): string {
  const { cwd, nxRoot, project: name } = workspace;
  const chosen = projects.find((project) => project.name === name);
  const listed = allPlans(workspace, projects).filter((plan) => !chosen || ownerOf(plan, projects) === chosen);
  const below = listed.filter((plan) => isInside(cwd, plan));
  const usual = new Set(chosen ? [] : projects.flatMap(usualPlansOf).filter(existsSync));
  const tiers = [below.filter((plan) => usual.has(plan)), below, [...usual], listed];
  const [first, ...others] = tiers.find((tier) => tier.length > 0) ?? [];
  if (first === undefined) {
    throw new RalphError(
      `There is no plan in ${chosen?.root ?? cwd}: no PRD.md, prd.json or scripts/ralph/prd.json.`,
      `Start one with "${initCommand(nxRoot, name)}", or name another file with --plan.`,
    );
  }
  if (others.length === 0) return first;

  const plans = [first, ...others];
  const owners = new Set(plans.flatMap((plan) => ownerOf(plan, projects)?.name ?? []));
  if (usual.has(first) && owners.size > 1) {
    const remedy = 'Choose one with --project, or run them all with "nx run-many --target=ralph".';
    throw new UsageError(`Several projects have a plan: ${listSome([...owners].sort())}.`, remedy);
  }
  const paths = plans.map((plan) => relativePath(cwd, plan));
  throw new UsageError(`There are several plans: ${listSome(paths)}.`, 'Choose one with --plan.');
}

/** A named plan runs in the folder from which its path leads. Any other runs in the package that it lies in. */
function homeOutsideNx({ cwd, root, plan: named }: Workspace, plan: string): string {
  if (named) return existsSync(resolve(cwd, named.path)) ? cwd : root;
  const own = homeOf(plan);
  if (own !== undefined && isInside(own, cwd)) return own;
  const around = foldersUp(own ?? dirname(plan), root);
  return around.find((folder) => folder === cwd || has(folder, ...BUILD_FILES)) ?? root;
}
