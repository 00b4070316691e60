import { createProjectGraphAsync, formatFiles, logger, readCachedProjectGraph, type Tree } from '@nx/devkit';
import { RalphError } from 'nx-ralph/runtime';
import type { InitOptions } from './init.generated.js';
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

async function projects(): Promise<Parameters<typeof setUp>[2]> {
  let graph;
  try {
    // `nx generate` has just built it.
    graph = readCachedProjectGraph();
  } catch {
    graph = await createProjectGraphAsync();
  }
  return Object.values(graph.nodes).map(({ name, data }) => ({ ...data, name }));
}
