import { UsageError } from '../errors.js';
import type { Stop } from '../events.js';
import { answer, tryGit } from '../git/git.js';
import { resolveCommit } from '../git/head.js';
import { literal } from '../git/tree.js';
import { ownPause, readContract } from '../state/contracts.js';
import { isRequested } from '../state/local/inbox.js';
import type { PlanFolder } from '../state/local/folders.js';
import type { Setup } from '../workspace/job.js';

/** Why a run has nothing to do, if so. */
export async function reasonToIdle(setup: Setup, folder: PlanFolder): Promise<Stop | undefined> {
  const { changedSince } = setup.settings;
  if (changedSince !== undefined && !(await hasPlanChanged(setup, changedSince))) {
    return { outcome: 'nothing-to-do', message: `${setup.store.layout.plan} has not changed since ${changedSince}.` };
  }
  const own = ownPause(setup.store.state.progress, setup.contract);
  const message = own === undefined ? usersPause(setup, folder) : `The plan is paused at ${own}.`;
  return message === undefined ? undefined : { outcome: 'paused', message, remedy: '"ralph resume" lifts the pause.' };
}

/** Read afresh from the user's checkout, even for a loop that works elsewhere. */
export function usersPause({ store }: Setup, folder: PlanFolder): string | undefined {
  if (isRequested(folder, 'pause')) return 'The loop is paused, as asked.';
  const { pausedIn } = readContract(store.root, store.layout);
  return pausedIn && `${pausedIn} says PAUSED: true.`;
}

/** Since the branch left the ref, as a pull request counts it. */
async function hasPlanChanged({ place: { repo }, store }: Setup, ref: string): Promise<boolean> {
  const { plan } = store.layout;
  if (plan === undefined) return true;
  const commit = repo && (await resolveCommit(repo, ref));
  if (!repo || !commit) {
    throw new UsageError(
      `--changed-since: git knows no commit "${ref}".`,
      'Fetch it first; a shallow clone lacks most history.',
    );
  }
  const since = (await answer(repo, ['merge-base', commit, 'HEAD'])) ?? commit;
  const existed = (await tryGit(repo, ['cat-file', '-e', `${since}:${plan}`])).ok;
  return (
    !existed || !(await tryGit(repo, ['--no-optional-locks', 'diff', '--quiet', since, '--', ...literal([plan])])).ok
  );
}
