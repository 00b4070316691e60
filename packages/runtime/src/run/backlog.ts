import { RalphError } from '../errors.js';
import { judge } from '../judge/judge.js';
import { isBarring } from '../judge/verification.js';
import { diffTrees } from '../git/change.js';
import type { Repo } from '../git/git.js';
import { readHead } from '../git/head.js';
import { isOfPhase, isOfPlan, type RalphCommit } from '../git/history.js';
import { IN_PLACE } from '../deliver/destination.js';
import type { Session } from '../session/session.js';
import { readIterations } from '../record/iterations.js';
import { listSome } from '../text/words.js';
import { openInClone, openInPlace } from '../trees/open.js';
import { isAccepted } from '../trees/verdict.js';
import { phaseAssignment, unlistedPhase } from '../work/assignment.js';
import { newIteration } from '../work/iteration.js';
import type { Job } from '../workspace/job.js';
import { everyLoop } from '../workspace/loops.js';
import { belongsToLoop } from '../workspace/own-files.js';
import { commitPlanEdits } from './preflight.js';
import type { Phase } from '../plan/plan.js';

/**
 * Refuses to push an agent's work that no longer passes the gates: it may have been rebased since it
 * was judged, by Ralph or by the user. What was excused when it landed is excused now. `backlog` is newest first.
 */
export async function judgeBacklog(
  session: Session,
  job: Job,
  { repo, backlog }: { repo: Repo; backlog: readonly RalphCommit[] },
): Promise<void> {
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
      'Commit a fix and run again, or push them yourself.',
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
