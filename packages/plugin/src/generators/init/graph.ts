import { createProjectGraphAsync, readCachedProjectGraph, type ProjectGraph } from '@nx/devkit';
import type { Project } from './project.js';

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
