import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Refusal } from '../events.js';
import { filesInTree } from '../git/change.js';
import { ignoredAmong } from '../git/ignored.js';
import { feedbackOf } from '../plan/origins.js';
import { hasRole } from '../roles/role.js';
import { isInside } from '../text/files.js';
import { listSome } from '../text/words.js';
import { hasWorkOn } from '../trees/history.js';
import { hasProvenMeasure, type Iteration } from '../work/iteration.js';
import { isToolsOwnFile } from '../workspace/kinds/output.js';
import { PASSED, type Gate, type Submission } from './gate.js';

/** What bars a claim before any check is spent on it. */
export const claim: Gate = {
  name: 'claim',
  judgesCommits: true,
  isFree: () => true,
  async judge(iteration, submission) {
    const refusals = await missingFiles(iteration, submission);
    if (refusals.length > 0 || !submission.claimed) return { refusals };
    const { lane, assignment } = iteration;
    const work = { ...submission.change, files: submission.change.files.filter(({ path }) => !isToolsOwnFile(path)) };
    if (!needsChange(iteration, submission) || (await hasWorkOn(lane, assignment.key, work))) return PASSED;
    const message = 'The phase was claimed, but no file has changed since it began.';
    return { refusals: [{ rule: 'no-change', message }] };
  },
};

/** The files that the claimed phase requires or, for work on the whole plan, any phase that is done. */
async function missingFiles(iteration: Iteration, { change, claimed, committed }: Submission): Promise<Refusal[]> {
  const { job, lane, assignment } = iteration;
  const { repo, root } = lane.copy;
  const done = claimed || committed ? assignment.finished() : [];
  const holds = async (path: string): Promise<boolean> =>
    repo && job.settings.autoCommit && isInside(root, join(root, path))
      ? (await filesInTree(repo, change.tree, path)).length > 0
      : existsSync(join(root, path));
  const refusals: Refusal[] = [];
  for (const phase of [...(claimed ? [assignment] : []), ...done]) {
    const files: string[] = [];
    for (const file of phase.files) {
      const places = placesOf(iteration, phase, file).map((path) => posix.join(lane.prefix, path));
      // What a build writes is in no commit. The checks of the phase itself must build it.
      const isOutput = repo !== undefined && (await ignoredAmong(repo, places)).size > 0;
      if (!isOutput && !(await Promise.all(places.map(holds))).includes(true)) files.push(file);
    }
    const who = phase === assignment ? 'The phase' : `Phase ${phase.position}`;
    const message = `${who} requires ${listSome(files)}, which must exist. An empty folder needs a file such as .gitkeep.`;
    if (files.length > 0) refusals.push({ rule: 'files', message, files });
  }
  return refusals;
}

/** The places of each file that the phase requires, and that git ignores. */
export async function requiredOutputs(iteration: Iteration): Promise<string[][]> {
  const { lane, assignment } = iteration;
  const { repo } = lane.copy;
  const fromRoot = (path: string): string => posix.join(lane.prefix, path);
  const all = assignment.files.map((file) => placesOf(iteration, assignment, file));
  const ignored = repo ? await ignoredAmong(repo, all.flat().map(fromRoot)) : new Set();
  return all.filter((places) => places.some((path) => ignored.has(fromRoot(path))));
}

/** A phase names a file from the workspace's root, or from that of its project. */
function placesOf({ job, lane }: Iteration, { project }: { project?: string }, file: string): string[] {
  const roots = [project, job.project?.name].flatMap((name) => lane.base.survey.graph?.get(name ?? '')?.root ?? []);
  return ['.', ...roots].map((home) => posix.join(home, file));
}

/** Not where something else can confirm that the code is right as it stands. */
function needsChange(iteration: Iteration, submission: Submission): boolean {
  const { job, assignment } = iteration;
  const isConfirmable =
    hasProvenMeasure(iteration) ||
    // A migration is for every workspace, and many leave this one as it is.
    assignment.migration !== undefined ||
    // Whoever reviews the pull request is told why nothing changed, and a failed check runs again.
    feedbackOf(assignment.ref) !== undefined ||
    (assignment.verify.length > 0 && job.settings.verify) ||
    hasRole('reviewer', iteration);
  return assignment.needsChange && !submission.moved && !isConfirmable;
}
