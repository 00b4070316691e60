import { UsageError } from '../errors.js';
import type { Stop } from '../events.js';
import { tryGit } from '../git/git.js';
import { answer, resolveCommit } from '../git/head.js';
import { literal } from '../git/tree.js';
import { ownPause, readContract } from '../state/contracts.js';
import { isRequested } from '../state/inbox.js';
import type { PlanFolder } from '../state/local.js';
import type { Setup } from './setup.js';

/** Why a run has nothing to do, if so. */
export async function reasonToIdle(setup: Setup, folder: PlanFolder): Promise<Stop | undefined> {
  const { changedSince } = setup.settings;
  if (changedSince !== undefined && !(await hasPlanChanged(setup, changedSince))) {
    return { outcome: 'nothing-to-do', message: `${setup.books.layout.plan} has not changed since ${changedSince}.` };
  }
  const own = ownPause(setup.books.state.progress, setup.contract);
  const message = own === undefined ? usersPause(setup, folder) : `The plan is paused at ${own}.`;
  return message === undefined ? undefined : { outcome: 'paused', message, remedy: '"ralph resume" lifts the pause.' };
}

/** Read afresh from the user's checkout, even for a loop that works elsewhere. */
export function usersPause({ books }: Setup, folder: PlanFolder): string | undefined {
  if (isRequested(folder, 'pause')) return 'The loop is paused, as asked.';
  const { pausedIn } = readContract(books.root, books.layout);
  return pausedIn && `${pausedIn} says PAUSED: true.`;
}

/** Since the branch left the ref, as a pull request counts it. */
async function hasPlanChanged({ place: { repo }, books }: Setup, ref: string): Promise<boolean> {
  const { plan } = books.layout;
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
