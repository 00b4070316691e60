import { realpathSync } from 'node:fs';
import { foldersUp, relativePath } from '../text/files.js';
import { shellWord } from '../text/words.js';
import { has, packageManagerOf } from '../checks/manifest.js';

/** None of these can fetch a package: the registry's `ralph` is not ours. */
const LOCAL = { npm: 'npx --no-install ralph', pnpm: 'pnpm exec ralph', yarn: 'yarn ralph', bun: 'bun run ralph' };

/** How a person starts the program here. As a workspace's dependency, it is not on their shell's PATH. */
export function ralphCommand(folder: string): string {
  const home = foldersUp(folder).find((each) => has(each, 'node_modules/.bin/ralph'));
  return home === undefined ? 'ralph' : LOCAL[packageManagerOf(home)];
}

/** A command that works in `cwd`, for a person whose shell is in `from`. `words` are quoted already. */
export function commandLine(
  { from = '.', cwd }: { from?: string; cwd: string },
  command: string,
  ...words: string[]
): string {
  const here = realpathSync(from);
  const folder = relativePath(here, realpathSync(cwd));
  return [ralphCommand(here), command, ...(folder ? ['--working-dir', shellWord(folder)] : []), ...words].join(' ');
}
