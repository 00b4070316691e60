import { posix } from 'node:path';
import { createProjectGraphAsync, readCachedProjectGraph, readJson, readNxJson } from '@nx/devkit';
import type { ProjectConfiguration, ProjectGraph, TargetConfiguration, Tree } from '@nx/devkit';
import type { findHashLeaks } from 'nx-ralph/internal';
import { planHome } from 'nx-ralph/internal';
import { exclusionsFor, NOT_RALPH } from '../../not-ralph.js';

/** A project as the graph has it, with inferred targets and target defaults merged in. */
export type Project = ProjectConfiguration & { name: string; dependencies?: string[] };

/** Where a project's own Nx settings are written. */
interface ProjectFile {
  file: string;
  /** The way to the settings inside the file. */
  prefix: string[];
  settings: Partial<ProjectConfiguration>;
}

export type Graph = Parameters<typeof findHashLeaks>[1];
type GraphProject = NonNullable<ReturnType<Graph['get']>>;

/** The project's project.json and package.json, where it has them. Settings in the first win. */
export function projectFilesOf(tree: Tree, { root }: Project): ProjectFile[] {
  const [project, manifest] = [posix.join(root, 'project.json'), posix.join(root, 'package.json')];
  return [
    ...(tree.exists(project) ? [{ file: project, prefix: [], settings: readJson(tree, project) }] : []),
    ...(tree.exists(manifest) ? [{ file: manifest, prefix: ['nx'], settings: readJson(tree, manifest).nx ?? {} }] : []),
  ];
}

export async function readProjects(): Promise<Project[]> {
  const { nodes, dependencies } = await projectGraph();
  return Object.values(nodes).map(({ name, data }) => ({
    ...data,
    name,
    dependencies: (dependencies[name] ?? []).map(({ target }) => target).filter((target) => target in nodes),
  }));
}

/** The project as Nx will see it. The graph is from before this run's edits, which a dry run never saves. */
export function afterEdits(tree: Tree, project: Project, plans: readonly string[]): GraphProject {
  const { name, root, tags = [], dependencies = [] } = project;
  const { namedInputs, targetDefaults = {} } = readNxJson(tree) ?? {};
  const files = projectFilesOf(tree, project).map(({ settings }) => settings);
  const inferred = plans.filter((plan) => planHome(plan) === root).map((plan) => posix.relative(root, plan));

  const targets = Object.entries(project.targets ?? {}).map(([key, target]) => {
    const fallback = targetDefaults[target.executor ?? ''] ?? targetDefaults[key];
    const sources = [...files.map((settings) => settings.targets?.[key]), fallback].flat() as TargetConfiguration[];
    const declared = sources.find((source) => source?.inputs)?.inputs ?? [];
    const edited = target.inputs ? [...target.inputs, NOT_RALPH] : declared;
    return [key, declared.includes(NOT_RALPH) ? { ...target, inputs: edited } : target];
  });
  return {
    name,
    root,
    tags,
    dependencies,
    targets: Object.fromEntries(targets),
    namedInputs: Object.assign(
      { ...namedInputs, ...project.namedInputs, [NOT_RALPH]: exclusionsFor(inferred) },
      ...files.toReversed().map((settings) => settings.namedInputs),
    ),
  };
}

async function projectGraph(): Promise<ProjectGraph> {
  try {
    // `nx generate` has just built it.
    return readCachedProjectGraph();
  } catch {
    return createProjectGraphAsync();
  }
}
