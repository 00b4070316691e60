import { DIRECT } from '../process/launcher.js';
import { answer, git, type Repo } from './git.js';
import { launchGit } from './launch.js';
import { gitEnvironment } from './settings.js';

/** Git would wait for 6,700, and each commit of a long plan holds a new copy of its log. */
const LOOSE_OBJECTS = 500;

/**
 * Does the housekeeping that Ralph's commits leave out, unless the user has turned it off. It runs none of the
 * repository's code. It is safe to end at any time, and a failure costs nothing but disk space.
 */
export async function packObjects(repo: Repo, signal: AbortSignal): Promise<void> {
  const configured = Number((await answer(repo, ['config', '--int', 'gc.auto'])) ?? LOOSE_OBJECTS);
  // The last value is Ralph's own.
  const isOff = (await git(repo, ['config', '--bool', '--get-all', 'maintenance.auto'])).split('\n').at(-2) === 'false';
  if (configured <= 0 || isOff) return;
  // Packing the refs would lock them under another lane's commit.
  const settings = [`gc.auto=${Math.min(configured, LOOSE_OBJECTS)}`, 'gc.autoDetach=false', 'gc.packRefs=false'];
  const args = [...settings.flatMap((setting) => ['-c', setting]), 'gc', '--auto', '--quiet'];
  await launchGit(DIRECT, { purpose: 'commit', args, cwd: repo.root, env: gitEnvironment(repo), signal });
}
