import { projectOf } from '../checks/nx/graph.js';
import { findHashLeaks } from '../checks/nx/hashes.js';
import type { CheckResult, Refusal } from '../events.js';
import type { Change } from '../git/change.js';
import { ignoredAmong } from '../git/ignored.js';
import { listSome } from '../text/words.js';
import { standingFor } from '../trees/verified.js';
import { hasProvenMeasure, type Iteration } from '../work/iteration.js';
import { isCode } from '../workspace/kinds/files.js';
import { requiredOutputs } from './claim.js';
import type { Gate, Submission } from './gate.js';
import { closingMeasures } from './measure/measure.js';
import { failuresOf, isBarring, isRed, runChecks, runChecksOnBase, type Checked } from './verification.js';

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
    const { job, record } = iteration;
    const { committed, pushing, change, claimed, byHand } = submission;
    const ofChange = (): Promise<Checked> => checkChange(iteration, submission);
    const ran: Checked = committed
      ? { checks: await checkBase(iteration, submission) }
      : await iteration.runs.once(['checks', change.base, change.tree, claimed], ofChange);
    record.checks = [...ran.checks, ...closingMeasures(iteration, submission)];

    const needsCheck = job.settings.verify && job.mode.demandsChecks && !pushing && !hasProvenMeasure(iteration);
    // A person may well change only what no check reads.
    const isUnchecked =
      needsCheck && record.checks.length === 0 && !(byHand && iteration.lane.base.survey.ownChecks.length > 0);
    const refusals = isUnchecked ? [NO_CHECKS] : failuresOf(record.checks.filter(isBarring));
    const { unbuilt: files = [], left } = ran;
    const message = `The phase requires ${listSome(files)}, which git ignores and no check builds. No commit would hold it.`;
    if (refusals.length > 0 || files.length === 0) return { refusals, left };
    return { refusals: [{ rule: 'files', message, files }], left };
  },
};

/** What the change affects. Work on the whole plan must also pass all that `checkBase` runs. */
async function checkChange(iteration: Iteration, { change, claimed, onRefusal }: Submission): Promise<Checked> {
  const { job, lane, assignment } = iteration;
  const wholePlan = await assignment.finalChecks?.();
  return runChecks(iteration, change.tree, {
    scope: 'change',
    outputs: claimed ? await requiredOutputs(iteration) : [],
    commands: claimed ? assignment.verify : [],
    ...wholePlan,
    files: [...new Set([...lane.localPaths(change.files), ...lane.base.suspect, ...(wholePlan?.files ?? [])])],
    survey: await lane.workingSurveyOf(change),
    includeOwn: wholePlan !== undefined || lane.base.red.length > 0,
    fresh: wholePlan?.fresh || (await isBeyondHashes(iteration, change)),
    edited: lane.localPaths(change.files.filter(({ status }) => status !== 'deleted')),
    // Work that lands although it fails must be known in full.
    stopsEarly: !job.settings.autoCommitOnFailure,
    onFailure: onRefusal,
  });
}

/** A hash says nothing of code that a task runs without declaring it, or that an ignore rule hides from Nx. */
async function isBeyondHashes({ session, job, lane }: Iteration, { files }: Change): Promise<boolean> {
  const { repo } = lane.copy;
  const { graph } = lane.base.survey;
  const code = files.flatMap(({ path, status }) => (status === 'modified' && isCode(path) ? path : []));
  if (!repo || !graph || !job.settings.verify || code.length === 0) return false;
  const ignored = await ignoredAmong(repo, code, '--no-index');
  const unseen = code.filter((path) => !projectOf(graph, lane.local(path)) || ignored.has(path));
  if (unseen.length > 0)
    session.say('info', `The checks run without the cache, because no task's hash need cover ${listSome(unseen, 3)}.`);
  return unseen.length > 0;
}

/** What unpushed commits affect, or else the final verification: the project, all that the plan affected, and each `verify`. */
async function checkBase(iteration: Iteration, { change, pushing }: Submission): Promise<CheckResult[]> {
  const { job, lane, assignment } = iteration;
  if (!assignment.finalChecks)
    return runChecksOnBase(iteration, { scope: 'change', files: lane.localPaths(change.files), ...pushing });
  const { fresh, verify } = job.settings;
  const { checks: landedOn } = lane.base;
  if (!job.mode.checksProject && landedOn && !landedOn.some(isRed) && !fresh) return [...landedOn];
  const request = { scope: 'final', ...(await assignment.finalChecks()) } as const;
  if (fresh && verify) {
    const failure = await lane.reinstall();
    return (failure ? [failure] : await runChecksOnBase(iteration, request)).map(explainedAsFresh);
  }

  const { verified, survey } = lane.base;
  const mayStand = !request.everyProject && !readsOwnFiles(iteration);
  const standing = mayStand ? standingFor(verified, { files: request.files, survey }) : undefined;
  const results = await runChecksOnBase(iteration, { ...request, standing, closing: !(standing && verified?.closing) });
  if (results.length > 0 || !verify || !job.mode.demandsChecks) return results;

  // A project with no checks of its own was accepted on its dependents' checks.
  return runChecksOnBase(iteration, { scope: 'baseline', files: [] });
}

/** The same check may well pass in the tree that the agent sees. */
function explainedAsFresh(check: CheckResult): CheckResult {
  const where = 'This ran with newly installed packages, and without the cache (--fresh).';
  return check.status === 'failed' ? { ...check, output: `${check.output ?? ''}\n${where}`.trim() } : check;
}

/** The last tick came after the last checks, so a task that reads the plan or its state has not seen this tree. */
function readsOwnFiles({ lane }: Iteration): boolean {
  const { graph, choice } = lane.base.survey;
  const { plan } = lane.copy.store.layout;
  if (!graph || plan === undefined) return false;
  return findHashLeaks(lane.cwd, graph, { plans: [lane.local(plan)], choice }).length > 0;
}
