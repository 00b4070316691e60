import { formatFiles, logger, type Tree } from '@nx/devkit';
import { withRemedy } from '../errors.js';
import { keepFromFormatter } from './formatter.js';
import { readProjects } from './project.js';
import type { InitOptions } from './init.generated.js';
import { setUp } from './set-up.js';

export default function init(tree: Tree, options: InitOptions): Promise<() => void> {
  return withRemedy(async () => {
    const { warnings, checks, next } = await setUp(tree, options, await readProjects());
    keepFromFormatter(tree);
    if (!options.skipFormat) await formatFiles(tree);
    for (const warning of warnings) logger.warn(warning);
    return () => logger.info(`\n${checks}\n\n${next}`);
  });
}
