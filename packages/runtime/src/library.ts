/** What users of the library call. Each loads its code on demand, so that a command pays only for its own. */
import type { RunResult } from './events.js';
import type { PlanRequest } from './commands/plan/planner.js';
import type { Campaign, CampaignRequest } from './commands/campaign/campaign.js';
import type { Restored } from './commands/attempts.js';
import type { ParkedAttempt } from './record/model.js';
import type { Finished, FinishRequest } from './commands/finish/finish.js';
import type { Report } from './record/report/data.js';
import type { LogRequest } from './commands/log.js';
import type { Selection } from './workspace/workspace.js';
import type { OpenPlans, PlanQuery } from './commands/open-plans.js';
import type { FeedbackRequest } from './commands/github/feedback.js';
import type { Imported, ImportRequest } from './commands/github/import.js';
import type { RequestQuery } from './commands/github/open-requests.js';
import type { Status } from './commands/status.js';
import type { ReportRequest } from './record/report/write.js';
import type { Watch, WatchRequest } from './record/report/serve.js';
import type { Diagnosis } from './commands/doctor.js';
import type { GuardRequest, TreeJudgement } from './commands/own-work.js';
import type { HookAnswer } from './commands/stop-hook.js';
import type { RunRequest } from './session/request.js';
import type * as Steer from './commands/steer.js';

/** Runs a loop to its end. Whatever stops it is in the result; only a bug in Ralph rejects. */
export async function run(request?: RunRequest): Promise<RunResult> {
  return (await import('./run/run.js')).run(request);
}

/** Has an agent draft the plans for a goal, and leaves them uncommitted. Only a bug in Ralph rejects. */
export async function plan(request: PlanRequest): Promise<RunResult> {
  return (await import('./commands/plan/planner.js')).plan(request);
}

/** Works out the plan for one change in many projects. It calls no agent, and writes nothing. */
export async function draftCampaign(request: CampaignRequest): Promise<Campaign> {
  return (await import('./commands/campaign/campaign.js')).draftCampaign(request);
}

/** How every loop in a workspace stands. It writes nothing, and starts no process but git for a split campaign. */
export async function readStatus(selection?: Selection): Promise<Status> {
  return (await import('./commands/status.js')).readWholeStatus(selection);
}

/** The plans that are neither closed nor paused, for a CI service to hand out. It writes nothing. */
export async function openPlans(query?: PlanQuery): Promise<OpenPlans> {
  return (await import('./commands/open-plans.js')).openPlans(query);
}

/** The same where each plan has a branch and a pull request. It asks the forge, and writes nothing. */
export async function openRequests(query: RequestQuery): Promise<OpenPlans> {
  return (await import('./commands/github/open-requests.js')).openRequests(query);
}

/** Writes plans from GitHub issues, and leaves them uncommitted. */
export async function importIssues(request: ImportRequest): Promise<Imported> {
  return (await import('./commands/github/import.js')).importIssues(request);
}

/** Adds what is new on a plan's pull request to the plan, and pushes that. Only a bug in Ralph rejects. */
export async function takeFeedback(request?: FeedbackRequest): Promise<RunResult> {
  return (await import('./commands/github/feedback.js')).takeFeedback(request);
}

/** Pauses loops after the iteration in progress, and keeps them from starting until they are resumed. */
export async function pauseLoops(selection?: Selection): Promise<Steer.Steered[]> {
  return (await import('./commands/steer.js')).pauseLoops(selection);
}

/** Lifts every kind of pause. It starts no loop and commits nothing. */
export async function resumeLoops(selection?: Selection): Promise<Steer.Lifted[]> {
  return (await import('./commands/steer.js')).resumeLoops(selection);
}

/** Cancels running loops, in any process, and waits until they have saved their state. */
export async function cancelLoops(selection?: Selection): Promise<Steer.Steered[]> {
  return (await import('./commands/steer.js')).cancelLoops(selection);
}

/** Leaves guidance for one loop's next role. With `always`, it holds until the plan closes. */
export async function sendNote(text: string, selection?: Selection & { always?: boolean }): Promise<Steer.Steered> {
  return (await import('./commands/steer.js')).sendNote(text, selection);
}

/** Archives a closed plan, takes its state out of the tree, and describes it for a pull request. */
export async function finishPlan(request?: FinishRequest): Promise<Finished> {
  return (await import('./commands/finish/finish.js')).finishPlan(request);
}

/** Judges the working tree against constraints.json. */
export async function guardTree(request?: GuardRequest): Promise<TreeJudgement> {
  return (await import('./commands/guard.js')).guardTree(request);
}

export async function checkTree(request?: GuardRequest): Promise<TreeJudgement> {
  return (await import('./commands/check.js')).checkTree(request);
}

export async function answerStopHook(input: string, request?: GuardRequest): Promise<HookAnswer> {
  return (await import('./commands/stop-hook.js')).answerStopHook(input, request);
}

/** Looks for whatever would keep a run from working. It calls no agent and runs no check. */
export async function diagnose(request?: Pick<RunRequest, 'options' | 'cwd' | 'env'>): Promise<Diagnosis[]> {
  return (await import('./commands/doctor.js')).diagnose(request);
}

/** Writes the HTML report, and returns it as data too. */
export async function writeReport(request?: ReportRequest): Promise<{ path: string; report: Report }> {
  return (await import('./record/report/write.js')).writeReport(request);
}

/** Serves the report, live, until it is closed. */
export async function watchReport(request?: WatchRequest): Promise<Watch> {
  return (await import('./record/report/serve.js')).watchReport(request);
}

/** Prints an iteration's transcripts, and follows them while it runs. */
export async function printLog(request: LogRequest): Promise<void> {
  return (await import('./commands/log.js')).printLog(request);
}

/** The work that was parked without being accepted, newest first. */
export async function listAttempts(selection?: Selection): Promise<ParkedAttempt[]> {
  return (await import('./commands/attempts.js')).listAttempts(selection);
}

/** `name` is an attempt's id, its ref or its iteration. Default: the newest. */
export async function showAttempt(
  name?: string,
  selection?: Selection,
): Promise<{ attempt: ParkedAttempt; patch: string }> {
  return (await import('./commands/attempts.js')).showAttempt(name, selection);
}

/** Applies an attempt to the working tree, unless that would overwrite uncommitted work. */
export async function restoreAttempt(name?: string, selection?: Selection): Promise<Restored> {
  return (await import('./commands/attempts.js')).restoreAttempt(name, selection);
}
