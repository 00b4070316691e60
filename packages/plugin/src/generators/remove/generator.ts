import { formatFiles, getPackageManagerCommand, logger, type Tree } from '@nx/devkit';
import { findLeftovers, packageNameIn, shellWord } from 'nx-ralph/internal';
import { withRemedy } from '../errors.js';
import { readProjects } from '../init/project.js';
import type { RemoveOptions } from './remove.generated.js';
import { tearDown } from './tear-down.js';

export default function remove(tree: Tree, options: RemoveOptions): Promise<() => void> {
  return withRemedy(async () => {
    const packageName = packageNameIn(tree.root);
    tearDown(tree, packageName, await readProjects());
    const deleted = tree.listChanges().flatMap(({ type, path }) => (type === 'DELETE' ? path : []));
    const leftovers = await findLeftovers(tree.root, deleted);
    if (!options.skipFormat) await formatFiles(tree);

    const listed = leftovers.map(({ what, command }) => `  ${what}\n    ${command}`);
    const text = [
      `Nx no longer needs Ralph. Next, uninstall it:  ${getPackageManagerCommand().rm} ${shellWord(packageName)}`,
      ...(listed.length > 0
        ? ['', 'These are left. To delete one, run its command at the workspace root.', ...listed]
        : []),
    ];
    return () => logger.info(`\n${text.join('\n')}`);
  });
}
