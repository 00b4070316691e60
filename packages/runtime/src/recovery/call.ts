import { basename, join } from 'node:path';
import type { Repo } from '../git/git.js';
import { overlookedFlags, type Overlooked } from '../git/overlooked.js';
import { unseenHooks } from '../lane/traces/hooks.js';
import { changedAmong, dropSavedFiles, keepCopy, putBack } from '../lane/traces/saved-files.js';
import { lookAt } from '../lane/traces/touched.js';
import type { Session } from '../session/session.js';
import { digest, localRoot } from '../state/local/folders.js';
import { isAfterDeath, type JournalData } from '../state/local/journal.js';
import { isInside, relativePath } from '../text/files.js';
import { listSome } from '../text/words.js';

/** Undoes what an agent's call had done to hooks and overlooked files when the run was killed. Later edits stay. */
export async function undoKilledCall(
  session: Session,
  repo: Repo,
  { saved, tag }: JournalData,
  lastAliveMs: number,
): Promise<void> {
  const hooks = await unseenHooks(repo, changedAmong(repo, saved?.hooks));
  const shelter = join(localRoot(repo, repo.root), 'kept', `killed-${digest(tag, 8)}`);
  const [undone, left]: [string[], string[]] = [[], []];
  for (const file of [...hooks, ...changedAmong(repo, saved?.overlooked)]) {
    const name = isInside(repo.root, file.path) ? relativePath(repo.root, file.path) : basename(file.path);
    const stays = isLate(file.path, lastAliveMs);
    keepCopy(stays ? file.copy : file.path, join(shelter, name));
    if (!stays) putBack(file);
    (stays ? left : undone).push(name);
  }
  dropSavedFiles(repo);
  if (undone.length > 0)
    session.warn(`Undid what the killed run's agent did to ${listSome(undone)}. A copy is kept in ${shelter}.`);
  if (left.length > 0)
    session.warn(`Left ${listSome(left)} as written after the kill. The version from before is kept in ${shelter}.`);
}

/** What git was told to overlook before the killed run, or since. Any other flag is its agent's. */
export async function overlookedByUser(
  repo: Repo,
  { overlooked }: JournalData,
  lastAliveMs: number,
): Promise<Overlooked> {
  const now = Object.entries(await overlookedFlags(repo));
  const users = overlooked ? now.filter(([path]) => isLate(join(repo.root, path), lastAliveMs)) : now;
  return { ...Object.fromEntries(users), ...overlooked };
}

function isLate(path: string, lastAliveMs: number): boolean {
  return isAfterDeath(lookAt(path)?.ctimeMs ?? 0, lastAliveMs);
}
