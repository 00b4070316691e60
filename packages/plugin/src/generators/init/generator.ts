import {
  createProjectGraphAsync,
  formatFiles,
  logger,
  readCachedProjectGraph,
  type ProjectGraph,
  type Tree,
} from '@nx/devkit';
import { RalphError } from 'nx-ralph/runtime';
import type { InitOptions } from './init.generated.js';
import type { Project } from './project.js';
import { setUp } from './set-up.js';

export default async function init(tree: Tree, options: InitOptions): Promise<() => void> {
  try {
    const { warnings, next } = await setUp(tree, options, await projects());
    if (!options.skipFormat) await formatFiles(tree);
    for (const warning of warnings) logger.warn(warning);
    return () => logger.info(`\n${next}`);
  } catch (error) {
    // Nx prints an error's message and nothing else of it.
    throw error instanceof RalphError ? new Error(`${error.message} ${error.remedy}`, { cause: error }) : error;
  }
}

async function projects(): Promise<Project[]> {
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
