import { IN_PLACE, lostEveryRace, MOST_RACES, type Destination } from '../deliver/destination.js';
import { backlogOf, catchUpWith, refuseUsersCommits } from '../deliver/remote/catch-up.js';
import { git, type Repo } from '../git/git.js';
import { readHead } from '../git/head.js';
import { isOfPhase, isOfPlan, type RalphCommit } from '../git/history.js';
import { withIdentity } from '../git/repo.js';
import { remoteDestination } from '../deliver/remote/destination.js';
import { Remote } from '../deliver/remote/remote.js';
import { findTarget } from '../deliver/remote/target.js';
import { RalphError } from '../errors.js';
import { diffTrees } from '../git/change.js';
import { judge } from '../judge/judge.js';
import { isBarring } from '../judge/verification.js';
import type { Phase } from '../plan/plan.js';
import { readIterations } from '../record/iterations.js';
import { DAY_MS } from '../record/local/spending.js';
import type { Session } from '../session/session.js';
import { count, listSome } from '../text/words.js';
import { withHook } from '../trees/hooks.js';
import { needsOf, openInClone, openInPlace } from '../trees/open.js';
import { recoverClones } from '../trees/recovery/recover.js';
import { isAccepted } from '../trees/verdict.js';
import { phaseAssignment, unlistedPhase } from '../work/assignment.js';
import { newIteration } from '../work/iteration.js';
import { reasonToIdle } from '../workspace/idle.js';
import type { Job } from '../workspace/job.js';
import { everyLoop } from '../workspace/workspace.js';
import { belongsToLoop } from '../workspace/own-files.js';
import { commitPlanEdits } from './preflight.js';
import type { Branches } from './pull-request/branch.js';
import { refresh } from './read.js';

/** The remote of a run with `push`. */
export interface Upstream {
  /** Pushes what an earlier run, or its recovery, has left unpushed. */
  sendLeftovers(): Promise<void>;
  /** Pushes every commit, so that the loop starts from one that the remote has. */
  sendAll(): Promise<void>;
  /** Makes commits land on the remote, and not just at `local`. */
  beyond(local: Destination): Destination;
}

/** Catches up with the remote, and with the clones of a killed run. The caller holds the user's checkout. */
export async function catchUp(
  session: Session,
  job: Job,
  { branches, waited }: { branches?: Branches; waited?: boolean },
): Promise<Upstream | undefined> {
  if (branches) await refresh(session, job);
  const { repo } = job.workspace;
  const pushes = job.settings.push && repo && (await reasonToIdle(job))?.outcome !== 'nothing-to-do';
  const upstream = pushes ? await joinUpstream(session, job, await withIdentity(repo), branches) : undefined;
  await refresh(session, job, (await recoverClones(session, job)) || waited);
  return upstream;
}

/** A plan's own branch that the remote lacks so far catches up with its base. */
async function joinUpstream(session: Session, job: Job, repo: Repo, branches?: Branches): Promise<Upstream> {
  const { branch } = await readHead(repo);
  const remote = branches?.own ?? new Remote(session, repo, await findTarget(repo), job.folder.id);
  let tip: string | undefined;
  /** The tip, or the base's while the remote lacks the branch. */
  let published: string | undefined;

  async function pull(): Promise<void> {
    await remote.fetchAttempts();
    tip = await remote.tip();
    const clearTree = (): Promise<void> => commitPlanEdits(session, job, repo);
    const followed = tip === undefined && branches ? branches.base : remote;
    published = followed === remote ? tip : await followed.tip();
    await catchUpWith({ session, job, repo, remote: followed, clearTree }, published);
  }

  async function send(isDue: (backlog: RalphCommit[]) => boolean): Promise<void> {
    for (let race = 0; race < MOST_RACES; race++) {
      const { commit } = await readHead(repo);
      if (commit === undefined || commit === tip) return;
      const backlog = await backlogOf(repo, commit, tip);
      if (!isDue(backlog)) return;
      await refuseUsersCommits(remote, commit, tip ?? published);
      await judgeBacklog(session, job, repo, backlog);
      const { commit: head = commit } = await readHead(repo);
      const hook = { checkout: repo, needs: needsOf(job), name: 'pre-push' } as const;
      if (await withHook(session, hook, ({ prePush }) => remote.push(head, prePush))) {
        tip = head;
        if (backlog.length > 0)
          session.say('info', `Pushed ${count(backlog.length, 'earlier commit')} to ${remote.name}.`);
        return;
      }
      await pull();
      await refresh(session, job, true);
    }
    throw lostEveryRace(remote.name);
  }

  await pull();
  return {
    sendLeftovers: () => send((backlog) => backlog.some(({ kind }) => kind !== undefined)),
    async sendAll() {
      const before = tip;
      await send(() => true);
      if (tip !== undefined && tip === before) await remote.checkAccess(tip);
      await remote.deepen(() => holdsHistoryOfPlan(repo, job));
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

/**
 * Refuses to push an agent's work that no longer passes the gates: it may have been rebased since it
 * was judged, by Ralph or by the user. What was excused when it landed is excused now. `backlog` is newest first.
 */
async function judgeBacklog(session: Session, job: Job, repo: Repo, backlog: readonly RalphCommit[]): Promise<void> {
  const { settings, store } = job;
  const work = backlog.filter(({ kind }) => kind === 'work');
  const since = work.at(-1)?.parents[0];
  if (since === undefined || !settings.verify || settings.autoCommitOnFailure) return;

  await commitPlanEdits(session, job, repo);
  const { branch, commit: base = '' } = await readHead(repo);
  const route = { repo, base, branch, destination: IN_PLACE };
  const lane = await (settings.worktree ? openInClone(session, job, route, 1) : openInPlace(session, job, route));
  try {
    const { files, ...range } = await diffTrees(repo, since, base);
    const change = { ...range, files: files.filter(({ path }) => !belongsToLoop(store.layout, path)) };
    const look = newIteration(lane, phaseAssignment(lane, phaseOf(work, job)));
    const pushing = { excused: excusedIn(work, job) };
    if (isAccepted(await judge(look, change, { claimed: false, committed: true, pushing }))) return;
    const red = look.record.checks.filter(isBarring).map(({ name }) => name);
    throw new RalphError(
      `Ralph's unpushed commits no longer verify: ${listSome(red)} failed.`,
      'Commit a fix, and push them yourself.',
    );
  } finally {
    await lane.close();
  }
}

/** That of this plan's newest commit, with its allowances. */
function phaseOf(work: readonly RalphCommit[], { store }: Job): Phase {
  const { path, phases } = store.state.plan;
  const newest = work.find((commit) => isOfPlan(commit, path));
  return phases.find(({ key }) => newest && isOfPhase(newest, key)) ?? unlistedPhase('Push');
}

/** The failures with which each plan's newest commit landed. */
function excusedIn(work: readonly RalphCommit[], { workspace }: Job): string[] {
  return everyLoop(workspace).flatMap(({ plan }) => {
    const newest = work.find((commit) => isOfPlan(commit, plan));
    const landed =
      newest && readIterations(workspace.root, plan).findLast(({ iteration }) => iteration === newest.iteration);
    return landed?.checks.flatMap(({ name, excused }) => (excused ? name : [])) ?? [];
  });
}
