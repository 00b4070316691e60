import { asRalphError, errorMessage, RalphError } from '../../errors.js';
import { EXIT_CODES, type RunResult, type Stop } from '../../events.js';
import { withIdentity } from '../../git/repo.js';
import type { Session } from '../../session/session.js';
import type { Job } from '../../workspace/job.js';
import { enterBranch, findBranches, type Branches } from './branch.js';
import { publish } from './publish.js';

/** The pull request of a run with `pr`. */
export interface Proposal {
  /** Absent without `pr`. */
  branches?: Branches;
  /** Why the run has nothing to propose. */
  idle?: Stop;
  /** Brings it up to date now, and again after each commit. */
  follow(): Promise<void>;
  /** Tells it how the run has ended. A run whose pull request is out of date has not succeeded. */
  conclude(result: RunResult): Promise<RunResult>;
}

const NO_PROPOSAL: Proposal = { follow: async () => {}, conclude: async (result) => result };

/** Puts the user's checkout, whose lock the caller holds, on the plan's branch. With `mustExist`, it starts none. */
export async function joinPullRequest(session: Session, job: Job, { mustExist = false } = {}): Promise<Proposal> {
  if (!job.settings.pr || !job.workspace.repo) return NO_PROPOSAL;
  const branches = await findBranches(session, job, await withIdentity(job.workspace.repo));
  const { layout } = job.store;
  if (mustExist && !branches.request)
    throw new RalphError(`${layout.plan} has no open pull request.`, '"ralph run --pr" opens one.');
  const idle = await enterBranch(session, job, branches);
  if (idle) return { ...NO_PROPOSAL, idle };

  // Updates take turns beside the loop, which never waits for one.
  let queue = Promise.resolve();
  let isQueued = false;
  let hasBegun = false;
  async function update(): Promise<void> {
    isQueued = false;
    await publish(session, branches, layout).catch((error: unknown) =>
      session.warn(`The pull request is not up to date. ${errorMessage(error)}`),
    );
  }

  return {
    branches,
    async follow() {
      await publish(session, branches, layout);
      hasBegun = true;
      session.listen(({ type }) => {
        if (type !== 'commit' || isQueued) return;
        isQueued = true;
        queue = queue.then(update);
      });
    },
    async conclude(result) {
      await queue;
      try {
        // Why a start was refused is about this machine, and not about the plan.
        await publish(session, branches, layout, hasBegun || result.outcome === 'paused' ? result : undefined);
        if (branches.request) session.say('info', `Pull request: ${branches.request.url}`);
        return result;
      } catch (error) {
        const fault = asRalphError(error);
        if (!fault) throw error;
        return session.redactor.data(spoiled(result, fault));
      }
    },
  };
}

/** A limit counts as success here, as it does in CI. */
function spoiled(result: RunResult, { message, remedy }: RalphError): RunResult {
  if (result.message === message) return result;
  const hasFailed = result.exitCode === EXIT_CODES.failed || result.outcome === 'cancelled';
  return {
    ...result,
    ...(!hasFailed && { outcome: 'failed', exitCode: EXIT_CODES.failed }),
    message: `${result.message}\nThe pull request is not up to date. ${message}`,
    remedy: [hasFailed && result.remedy, remedy, 'No work is lost.'].filter(Boolean).join(' '),
  };
}
