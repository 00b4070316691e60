import { git, type Repo } from '../git/git.js';
import { readHead } from '../git/head.js';
import type { RalphCommit } from '../git/history.js';
import { withIdentity } from '../git/repo.js';
import { lostEveryRace, MOST_RACES, type Destination } from '../deliver/destination.js';
import { backlogOf, catchUpWith } from '../deliver/remote/catch-up.js';
import { remoteDestination } from '../deliver/remote/destination.js';
import { Remote } from '../deliver/remote/remote.js';
import { findTarget } from '../deliver/remote/target.js';
import type { Session } from '../session/session.js';
import { count } from '../text/words.js';
import { withHook } from '../trees/hooks.js';
import { needsOf } from '../trees/open.js';
import { reasonToIdle } from '../workspace/idle.js';
import type { Job } from '../workspace/job.js';
import { judgeBacklog } from './backlog.js';
import { commitPlanEdits } from './preflight.js';
import { jobAfter } from './read.js';

/** The remote of a run with `push`. Sending may move the checkout, and so returns the job as it is then. */
export interface Upstream {
  /** Pushes what an earlier run, or its recovery, has left unpushed. */
  sendLeftovers(job: Job): Promise<Job>;
  /** Pushes every commit, so that the loop starts from one that the remote has. */
  sendAll(job: Job): Promise<Job>;
  /** Makes commits land on the remote, and not just at `local`. */
  beyond(local: Destination): Destination;
}

const NO_UPSTREAM: Upstream = {
  sendLeftovers: async (job) => job,
  sendAll: async (job) => job,
  beyond: (local) => local,
};
const DAY_MS = 86_400_000;

/**
 * Catches up with the remote, where the run pushes. The caller holds the user's checkout.
 * A plan's `own` branch that the remote lacks so far catches up with its `base`.
 */
export async function joinUpstream(
  session: Session,
  first: Job,
  branches?: { own: Remote; base: Remote },
): Promise<Upstream> {
  const { workspace, settings } = first;
  if (!settings.push || !workspace.repo || (await reasonToIdle(first))?.outcome === 'nothing-to-do') return NO_UPSTREAM;

  const repo = await withIdentity(workspace.repo);
  const { branch } = await readHead(repo);
  const remote = branches?.own ?? new Remote(session, repo, await findTarget(repo), first.folder.id);
  let tip: string | undefined;

  async function catchUp(job: Job): Promise<void> {
    await remote.fetchAttempts();
    tip = await remote.tip();
    const clearTree = (): Promise<void> => commitPlanEdits(session, job, repo);
    const followed = tip === undefined && branches ? branches.base : remote;
    await catchUpWith(
      { session, job, repo, remote: followed, clearTree },
      followed === remote ? tip : await followed.tip(),
    );
  }

  async function send(from: Job, isDue: (backlog: RalphCommit[]) => boolean): Promise<Job> {
    for (let race = 0, job = from; race < MOST_RACES; race++) {
      const { commit } = await readHead(repo);
      if (commit === undefined || commit === tip) return job;
      const backlog = await backlogOf(repo, commit, tip);
      if (!isDue(backlog)) return job;
      await judgeBacklog(session, job, { repo, backlog });
      const { commit: head = commit } = await readHead(repo);
      const hook = { checkout: repo, needs: needsOf(job), name: 'pre-push' } as const;
      if (await withHook(session, hook, ({ prePush }) => remote.push(head, prePush))) {
        tip = head;
        if (backlog.length > 0)
          session.say('info', `Pushed ${count(backlog.length, 'earlier commit')} to ${remote.name}.`);
        return job;
      }
      await catchUp(job);
      job = await jobAfter(session, job, true);
    }
    throw lostEveryRace(remote.name);
  }

  await catchUp(first);
  return {
    sendLeftovers: (job) => send(job, (backlog) => backlog.some(({ kind }) => kind !== undefined)),
    async sendAll(from) {
      const before = tip;
      const job = await send(from, () => true);
      if (tip !== undefined && tip === before) await remote.checkAccess(tip);
      await remote.deepen(() => holdsHistoryOfPlan(repo, job));
      return job;
    },
    beyond: (local) => remoteDestination(remote, local, { repo, branch, warn: session.warn }),
  };
}

/** The architect reads the plan's whole diff, which is found among the commits since the plan was begun. */
async function holdsHistoryOfPlan(repo: Repo, { store }: Job): Promise<boolean> {
  const { iteration, created_at: begun } = store.state.progress;
  if (iteration === 0) return true;
  const edges = await git(repo, ['log', '--no-show-signature', '--max-parents=0', '--format=%ct', 'HEAD']);
  return edges.split('\n').every((seconds) => Number(seconds) * 1000 < Date.parse(begun) - DAY_MS);
}
