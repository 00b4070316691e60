import { posix } from 'node:path';
import {
  createProjectGraphAsync,
  readCachedProjectGraph,
  readJson,
  type ProjectConfiguration,
  type ProjectGraph,
  type Tree,
} from '@nx/devkit';

/** A project as the graph has it, with inferred targets and target defaults merged in. */
export type Project = ProjectConfiguration & { name: string; dependencies?: string[] };

/** Where a project's own Nx settings are written. */
interface ProjectFile {
  file: string;
  /** The way to the settings inside the file. */
  prefix: string[];
  settings: Partial<ProjectConfiguration>;
}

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

async function projectGraph(): Promise<ProjectGraph> {
  try {
    // `nx generate` has just built it.
    return readCachedProjectGraph();
  } catch {
    return createProjectGraphAsync();
  }
}
