import type { CheckResult, Refusal } from '../events.js';
import { inCleanCheckout } from '../lane/clean.js';
import { standingFor } from '../lane/verified.js';
import { findHashLeaks } from '../verify/nx/hashes.js';
import type { Iteration } from '../work/iteration.js';
import { mustBypassCache, trustCacheAgain } from './cache-trust.js';
import type { Gate, Submission } from './gate.js';
import { closingMeasures } from './measure/measure.js';
import { failuresOf, isBarring, isRed, runChecks, runChecksOnBase } from './verification.js';
import { wholePlanRequest } from './whole-plan.js';

const NO_CHECKS: Refusal = {
  rule: 'no-checks',
  message: 'No check ran, so nothing shows that the work is right. Add a test target or a test script.',
};

/** The project's own checks: Nx tasks and shell commands. Their results go into the iteration's record. */
export const checks: Gate = {
  name: 'checks',
  judgesCommits: true,
  allowsReaders: true,
  async judge(iteration, submission) {
    const { job, assignment, record } = iteration;
    const { committed } = submission;
    const isPush = committed && !assignment.forWholePlan;
    const results = await (!committed ? checkChange : isPush ? checkCommits : checkPlan)(iteration, submission);
    record.checks = [...results, ...closingMeasures(iteration, submission)];
    if (!committed && !results.some(isBarring)) trustCacheAgain(iteration);
    const needsCheck = job.settings.verify && job.mode.demandsChecks && !isPush && assignment.measure === undefined;
    const isUnchecked = needsCheck && record.checks.length === 0;
    return {
      refusals: isUnchecked ? [NO_CHECKS] : failuresOf(record.checks.filter(isBarring)),
      mayHaveWritten: !committed && record.checks.length > 0,
    };
  },
};

/** What the change affects. Work on the whole plan must also pass all that `checkPlan` runs. */
async function checkChange(
  iteration: Iteration,
  { change, claimed, fresh, onRefusal }: Submission,
): Promise<CheckResult[]> {
  const { job, lane, assignment } = iteration;
  const { forWholePlan } = assignment;
  const wholePlan = forWholePlan ? await wholePlanRequest(iteration) : undefined;
  return runChecks(iteration, {
    scope: 'change',
    commands: claimed ? assignment.verify : [],
    ...wholePlan,
    files: [...new Set([...lane.localPaths(change.files), ...lane.base.suspect, ...(wholePlan?.files ?? [])])],
    survey: await lane.workingSurveyOf(change),
    includeOwn: forWholePlan || lane.base.red.length > 0,
    fresh: fresh || wholePlan?.fresh || (await mustBypassCache(iteration, change)),
    edited: lane.localPaths(change.files),
    // Work that lands although it fails must be known in full.
    stopsEarly: !job.settings.autoCommitOnFailure,
    onFailure: onRefusal,
  });
}

/** What commits that waited to be pushed affect. */
function checkCommits(iteration: Iteration, { change, excused }: Submission): Promise<CheckResult[]> {
  return runChecksOnBase(iteration, { scope: 'change', files: iteration.lane.localPaths(change.files), excused });
}

/** The final verification: the project, all that the plan affected, and what each phase asked for. */
async function checkPlan(iteration: Iteration): Promise<CheckResult[]> {
  const { job, lane } = iteration;
  const { fresh, verify } = job.settings;
  const { checks: landedOn } = lane.base;
  if (!job.mode.checksProject && landedOn && !landedOn.some(isRed) && !fresh) return [...landedOn];
  const request = { scope: 'final', ...(await wholePlanRequest(iteration)) } as const;
  if (fresh && verify)
    return inCleanCheckout(lane, (clean) => {
      clean.turnTo(lane.base.survey.own);
      return runChecksOnBase({ ...iteration, lane: clean }, request);
    });
  const { verified, survey } = lane.base;
  const mayStand = !request.everyProject && !readsOwnFiles(iteration);
  const standing = mayStand ? standingFor(verified, { files: request.files, survey }) : undefined;
  const results = await runChecksOnBase(iteration, { ...request, standing, closing: !(standing && verified?.closing) });
  if (results.length > 0 || !verify || !job.mode.demandsChecks) return results;

  // A project with no checks of its own was accepted on its dependents' checks.
  return runChecksOnBase(iteration, { scope: 'baseline', files: [] });
}

/** The last tick came after the last checks, so a task that reads the plan or its state has not seen this tree. */
function readsOwnFiles({ job, lane }: Iteration): boolean {
  const { graph } = lane.base.survey;
  const { plan } = lane.copy.store.layout;
  if (!graph || plan === undefined) return false;
  return (
    findHashLeaks(lane.cwd, graph, { plans: [lane.local(plan)], verifyTargets: job.settings.verifyTargets }).length > 0
  );
}
