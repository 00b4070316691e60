import { foldersUp } from '../text/files.js';
import { has, packageManagerOf } from '../verify/manifest.js';

/** None of these can fetch a package: the registry's `ralph` is not ours. */
const LOCAL = { npm: 'npx --no-install ralph', pnpm: 'pnpm exec ralph', yarn: 'yarn ralph', bun: 'bun run ralph' };

/** How a person starts the program here. As a workspace's dependency, it is not on their shell's PATH. */
export function ralphCommand(folder: string): string {
  const home = foldersUp(folder).find((each) => has(each, 'node_modules/.bin/ralph'));
  return home === undefined ? 'ralph' : LOCAL[packageManagerOf(home)];
}
