/** What users of the library call. */

/* @__NO_SIDE_EFFECTS__ */
/** Loads a function's code at its first call, so that a command pays only for its own. */
function onDemand<Args extends unknown[], Result>(
  load: () => Promise<(...args: Args) => Result>,
): (...args: Args) => Promise<Awaited<Result>> {
  return async (...args): Promise<Awaited<Result>> => await (await load())(...args);
}

/** Runs a loop to its end. Whatever stops it is in the result; only a bug in Ralph rejects. */
export const run = onDemand(async () => (await import('./run/run.js')).run);

/** Has an agent draft the plans for a goal, and leaves them uncommitted. Only a bug in Ralph rejects. */
export const plan = onDemand(async () => (await import('./commands/plan/planner.js')).plan);

/** How every loop in a workspace stands. It writes nothing, and starts no process but git for a split campaign. */
export const readStatus = onDemand(async () => (await import('./commands/status.js')).readWholeStatus);

/** Writes plans from GitHub issues, and leaves them uncommitted. */
export const importIssues = onDemand(async () => (await import('./commands/github/import.js')).importIssues);

/** Adds what is new on a plan's pull request to the plan, and pushes that. Only a bug in Ralph rejects. */
export const takeFeedback = onDemand(async () => (await import('./commands/github/feedback.js')).takeFeedback);

/** Pauses loops after the iteration in progress, and keeps them from starting until they are resumed. */
export const pauseLoops = onDemand(async () => (await import('./commands/steer.js')).pauseLoops);

/** Lifts every kind of pause. It starts no loop and commits nothing. */
export const resumeLoops = onDemand(async () => (await import('./commands/steer.js')).resumeLoops);

/** Cancels running loops, in any process, and waits until they have saved their state. */
export const cancelLoops = onDemand(async () => (await import('./commands/steer.js')).cancelLoops);

/** Leaves guidance for one loop's next role. With `always`, it holds until the plan closes. */
export const sendNote = onDemand(async () => (await import('./commands/steer.js')).sendNote);

/** Archives a closed plan, takes its state out of the tree, and describes it for a pull request. */
export const finishPlan = onDemand(async () => (await import('./commands/finish/finish.js')).finishPlan);

/** Judges the working tree against constraints.json. */
export const guardTree = onDemand(async () => (await import('./commands/guard.js')).guardTree);

/** Looks for whatever would keep a run from working. It calls no agent and runs no check. */
export const diagnose = onDemand(async () => (await import('./commands/doctor.js')).diagnose);

/** Writes the HTML report, and returns it as data too. */
export const writeReport = onDemand(async () => (await import('./record/report/write.js')).writeReport);

/** Prints an iteration's transcripts, and follows them while it runs. */
export const printLog = onDemand(async () => (await import('./commands/log.js')).printLog);

/** The work that was parked without being accepted, newest first. */
export const listAttempts = onDemand(async () => (await import('./commands/attempts.js')).listAttempts);

/** `name` is an attempt's id, its ref or its iteration. Default: the newest. */
export const showAttempt = onDemand(async () => (await import('./commands/attempts.js')).showAttempt);

/** Applies an attempt to the working tree, unless that would overwrite uncommitted work. */
export const restoreAttempt = onDemand(async () => (await import('./commands/attempts.js')).restoreAttempt);
