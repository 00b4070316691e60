import { formatFiles, logger } from '@nx/devkit';
import { generator } from '../define.js';
import { keepFromFormatter } from './formatter.js';
import { readProjects } from './project.js';
import type { InitOptions } from './init.generated.js';
import { setUp } from './set-up.js';

export default generator<InitOptions>(async (tree, options) => {
  const { warnings, checks, next } = await setUp(tree, options, await readProjects());
  keepFromFormatter(tree);
  if (!options.skipFormat) await formatFiles(tree);
  for (const warning of warnings) logger.warn(warning);
  return `${checks}\n\n${next}`;
});
