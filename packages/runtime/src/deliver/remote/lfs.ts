import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../../errors.js';
import { gitOnline, type Connection } from './git.js';

/**
 * Moves the content of the Git LFS files in some commits. Git LFS would upload it from a hook, which a push of
 * Ralph's does not run, and download it during a checkout, which has no token.
 */
export async function transferLfs(
  connection: Connection,
  direction: 'push' | 'fetch',
  remote: string,
  commits: readonly string[],
): Promise<void> {
  // Git LFS makes this folder when it first handles a file.
  if (!existsSync(join(connection.repo.commonDir, 'lfs'))) return;
  const { ok, said } = await gitOnline(connection, ['lfs', direction, remote, ...commits]);
  if (ok || said.includes("'lfs' is not a git command")) return;
  throw new RalphError(
    `Git LFS could not ${direction === 'push' ? 'upload to' : 'download from'} ${remote}:\n${said}`,
    'Fix what it reports, such as access or a storage quota, then run again.',
  );
}
