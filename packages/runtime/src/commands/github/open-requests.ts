import { asRalphError, unlessRefused } from '../../errors.js';
import { findPlanBranch, numberOf } from '../../deliver/forge/branches.js';
import type { PullRequest } from '../../deliver/forge/forge.js';
import { listenTo, newFailures, questionsIn, reviewPhases } from '../../deliver/forge/hearing.js';
import { forkOfConflict } from '../../deliver/merge.js';
import { git, type Repo } from '../../git/git.js';
import { listRefs } from '../../git/head.js';
import { readCommits } from '../../git/history.js';
import { withIdentity } from '../../git/repo.js';
import { findTarget } from '../../deliver/remote/target.js';
import { judgedIn, openPlans, projectAt, roundAfter } from '../open-plans.js';
import type { OpenPlan, OpenPlans, PlanQuery } from '../open-plans.js';
import { graphOf } from '../../sandbox/open.js';
import { wasRejected } from '../../run/pull-request/branch.js';
import { dueComments, type Pushed } from '../../run/pull-request/join.js';
import { readCommitted } from '../../record/committed.js';
import { idOfPlan } from '../../record/local/folders.js';
import { isClosed } from '../../record/progress.js';
import { count } from '../../text/words.js';
import { findLoops, findWorkspace } from '../../workspace/workspace.js';
import { layoutOf } from '../../workspace/own-files.js';
import { contactForge, openPlanAt, sortIssues } from './intake.js';
import type { GitHub } from '../../deliver/forge/github.js';

/** A plan that has, or will have, a pull request. Its fields are text, as a workflow passes them on. */
export interface ProposedPlan extends OpenPlan {
  /** Empty until the plan has a branch. */
  branch: string;
  /** The number of its open pull request, or empty. */
  pullRequest: string;
  /** The number of the issue to import first, or empty. */
  issue: string;
}

export interface RequestQuery extends PlanQuery {
  /** Issues with this label start plans. */
  label?: string;
  /** No plan gets a new pull request while this many are open. 0 is no limit. */
  maxOpen?: number;
  /** Told of what is passed over, and of each wait for the forge. */
  onNotice?(message: string): void;
}

/**
 * Like `openPlans`, where each plan works on its own branch. A plan is due while it is open there, or its
 * pull request has news. It reads the branches from a whole clone of the base, and writes nothing.
 */
export async function openRequests(query: RequestQuery): Promise<OpenPlans<ProposedPlan>> {
  const { only = [], previous = [], label, onNotice, cwd, affectedSince, maxOpen = 0 } = query;
  const workspace = findWorkspace(query);
  const contact = await contactForge(workspace, query.env ?? process.env, onNotice);
  const { forge, repo, env, requests } = contact;
  const graph = await graphOf(workspace, env);
  const onBase = (await openPlans({ cwd, env, affectedSince }, graph)).plans;
  const issues = label ? await forge.issuesLabelled(label) : [];
  const { fresh, refused } = await sortIssues(issues, { workspace, graph, label }, contact);
  for (const { message, remedy } of refused) onNotice?.(`${message} ${remedy}`);

  const tracking = `refs/remotes/${(await findTarget(repo)).remote}/`;
  const remote = (await listRefs(repo, `${tracking}ralph/`)).map((ref) => ref.slice(tracking.length));

  async function dueFor(plan: string): Promise<Partial<ProposedPlan> | undefined> {
    const id = idOfPlan(plan);
    const found = remote.some((name) => numberOf(name, id) > 0) && (await findPlanBranch(forge, id, { remote }));
    if (!found || !remote.includes(found.name)) {
      const next = fresh.find(
        (each) => each.plan === plan && unlessRefused(() => !openPlanAt(workspace.root, each.present)),
      );
      const toImport = next && { project: next.project, issue: String(next.issue.number) };
      return onBase.find((each) => each.plan === plan) ?? toImport;
    }
    const { name: branch, request } = found;
    if (request?.state === 'closed') {
      const { message, remedy } = wasRejected(found);
      return void onNotice?.(`${message} ${remedy}`);
    }
    const job = { branch, pullRequest: String(request?.number ?? '') };
    const committed = await readCommitted(repo, tracking + branch, layoutOf(workspace.root, plan)).catch(
      (error: unknown) => (asRalphError(error) ? ('unreadable' as const) : Promise.reject(error as Error)),
    );
    // A plan that cannot be read gets a job, which fails with the cause.
    if (committed === 'unreadable') return job;
    if (!committed) return undefined;
    const commits = await readCommits(repo, [tracking + branch, '--not', 'HEAD']);
    const isDue = !request || (await needsWork(forge, request, { ...committed, commits }, repo));
    return isDue ? { ...job, judged: judgedIn(committed.state.progress) } : undefined;
  }

  const known = [...onBase, ...findLoops(workspace), ...fresh].map(({ plan }) => plan);
  const due: ProposedPlan[] = [];
  for (const plan of new Set([...known, ...requests.keys()])) {
    const found = await dueFor(plan);
    const project = found?.project ?? projectAt(workspace, graph, plan) ?? '';
    if (found && (only.length === 0 || only.includes(plan) || only.includes(project)))
      due.push({ plan, id: idOfPlan(plan), judged: 0, branch: '', pullRequest: '', issue: '', ...found, project });
  }
  let room = maxOpen > 0 ? maxOpen - requests.size : Infinity;
  const fitting = due.filter(({ pullRequest }) => pullRequest !== '' || room-- > 0);
  const held = due.length - fitting.length;
  if (held > 0) onNotice?.(`At most ${maxOpen} pull requests may be open, which holds back ${count(held, 'plan')}.`);
  return roundAfter(previous, due, fitting);
}

/** A blocked plan waits for its answer, so that the same question is not paid for every night. */
async function needsWork(forge: GitHub, request: PullRequest, pushed: Pushed, repo: Repo): Promise<boolean> {
  const { plan, progress } = pushed.state;
  const heard = await listenTo(forge, request);
  const questions = questionsIn(progress, heard);
  // Whoever has pushed since may have answered in the plan itself.
  const isWaiting = questions.length > 0 && pushed.commits[0]?.kind !== undefined;
  const conflicts = async (): Promise<unknown> =>
    forkOfConflict(await withIdentity(repo), pushed.commits[0]?.sha ?? 'HEAD', await git(repo, ['rev-parse', 'HEAD']));
  return (
    (pushed.pause === undefined && !isWaiting && (!isClosed(progress, plan) || (await conflicts()) !== undefined)) ||
    questions.some(({ answers }) => answers.length > 0) ||
    reviewPhases(heard, plan).length > 0 ||
    dueComments(pushed, heard, (text) => text).length > 0 ||
    newFailures(await forge.failedChecks(request), heard, plan).length > 0
  );
}
