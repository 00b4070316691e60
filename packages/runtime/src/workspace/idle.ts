import { UsageError } from '../errors.js';
import type { Stop } from '../events.js';
import { answer, git, holds, literal } from '../git/git.js';
import { resolveCommit } from '../git/head.js';
import { ownPause, readContract } from '../record/contracts.js';
import { isRequested } from '../record/local/inbox.js';
import type { Job } from './job.js';
import { quotedCommand } from './program.js';

/** Why a run has nothing to do, if so. */
export async function reasonToIdle(job: Job): Promise<Stop | undefined> {
  const { changedSince } = job.settings;
  if (changedSince !== undefined && !(await hasPlanChanged(job, changedSince))) {
    return { outcome: 'nothing-to-do', message: `${job.store.layout.plan} has not changed since ${changedSince}.` };
  }
  const own = ownPause(job.store.state.progress, job.contract);
  return own === undefined ? usersPause(job) : pausedAt(job, own);
}

/** Read afresh from the user's checkout, even for a loop that works elsewhere. */
export function usersPause(job: Job): Stop | undefined {
  const { store, folder } = job;
  if (isRequested(folder, 'pause')) return paused(job, 'The loop is paused, as asked.');
  const { pausedIn } = readContract(store.root, store.layout);
  return pausedIn === undefined ? undefined : paused(job, `${pausedIn} says PAUSED: true.`);
}

export function pausedAt(job: Job, reason: string): Stop {
  return paused(job, `The plan is paused at ${reason}.`);
}

function paused(job: Job, message: string): Stop {
  return { outcome: 'paused', message, remedy: `${quotedCommand(job, 'resume')} lifts the pause.` };
}

/** Since the branch left the ref, as a pull request counts it. */
async function hasPlanChanged({ workspace: { repo }, store, head }: Job, ref: string): Promise<boolean> {
  const { plan } = store.layout;
  if (plan === undefined) return true;
  const commit = repo && (await resolveCommit(repo, ref));
  const remedy = 'Fetch it first; a shallow clone lacks most history.';
  if (!repo || !commit) throw new UsageError(`--changed-since: git knows no commit "${ref}".`, remedy);
  const since = (head && (await answer(repo, ['merge-base', commit, head]))) ?? commit;
  const existed = (await git(repo, ['ls-tree', since, '--', plan])) !== '';
  return !existed || !(await holds(repo, ['--no-optional-locks', 'diff', '--quiet', since, '--', ...literal([plan])]));
}
