import { existsSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Refusal } from '../events.js';
import { fields, git, type Repo } from '../git/git.js';
import { pathAndFolders } from '../git/ignored.js';
import { ignoredAmong } from '../git/tree.js';
import { feedbackOf } from '../plan/origins.js';
import { isToolsOwnFile } from '../guard/leftovers.js';
import { generatedTest } from '../guard/ignores.js';
import { isOutputFolder } from '../guard/output.js';
import { isWork } from '../guard/rules/hidden-files.js';
import { entriesOf } from '../text/folders.js';
import { listSome } from '../text/words.js';
import type { Iteration } from '../work/iteration.js';
import { PASSED, type Gate, type Submission } from './gate.js';
import { reviewersOf } from './review.js';
import { phasesAnsweredFor } from './whole-plan.js';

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
    if (!needsChange(iteration, submission) || (await lane.copy.hasWorkOn(assignment.ref.key, work))) return PASSED;
    return {
      refusals: [{ rule: 'no-change', message: 'The phase was claimed, but no file has changed since it began.' }],
    };
  },
};

/** The files that the claimed phase requires or, for work on the whole plan, any phase that is done. */
async function missingFiles(iteration: Iteration, { change, claimed, committed }: Submission): Promise<Refusal[]> {
  const { job, lane, assignment } = iteration;
  const { repo, root } = lane.copy;
  const done = claimed || committed ? phasesAnsweredFor(iteration) : [];
  const refusals: Refusal[] = [];
  for (const phase of [...(claimed ? [assignment] : []), ...done]) {
    const roots = [phase.project, job.project?.name].flatMap(
      (name) => lane.base.survey.graph?.get(name ?? '')?.root ?? [],
    );
    const placesOf = (file: string): string[] => ['.', ...roots].map((home) => posix.join(lane.prefix, home, file));
    const absent = phase.files.filter((file) => !placesOf(file).some((path) => existsSync(join(root, path))));
    const isEarlier = phase !== assignment;
    // What an earlier phase built is in no commit, so another clone lacks it.
    const ignored = isEarlier && repo ? await ignoredAmong(repo, absent.flatMap(placesOf)) : new Set();
    const files = absent.filter((file) => !placesOf(file).some((path) => ignored.has(path)));
    const who = isEarlier && 'position' in phase ? `Phase ${phase.position}` : 'The phase';
    if (files.length > 0)
      refusals.push({ rule: 'files', message: `${who} requires ${listSome(files)}, which must exist.`, files });
    if (isEarlier || !repo || !job.settings.autoCommit) continue;

    const unchanged = phase.files.filter((file) => !change.files.some(({ path }) => placesOf(file).includes(path)));
    const found = unchanged.flatMap((file) => placesOf(file).find((path) => existsSync(join(root, path))) ?? []);
    const lost = await beyondCommit(repo, found);
    const message =
      `The phase requires ${listSome(lost)}, which no commit would hold. ` +
      'Put a file such as .gitkeep in an empty folder, and take out an ignore rule that covers source.';
    if (lost.length > 0) refusals.push({ rule: 'files', message, files: lost });
  }
  return refusals;
}

/** Empty folders and ignored source. What a build writes is meant to stay out of git. */
async function beyondCommit(repo: Repo, paths: readonly string[]): Promise<string[]> {
  const isEmpty = (folder: string): boolean =>
    entriesOf(folder).every((entry) => entry.isDirectory() && isEmpty(join(folder, entry.name)));
  const isInOutput = (path: string): boolean => pathAndFolders(path).slice(0, -1).some(isOutputFolder);
  const empty = paths.filter((path) => statSync(join(repo.root, path)).isDirectory() && isEmpty(join(repo.root, path)));
  const code = paths.filter((path) => !isInOutput(path) && isWork({ path, generated: false }));
  const ignored = await ignoredAmong(repo, [...empty, ...code]);
  const hidden = code.filter((path) => ignored.has(path));
  const isGenerated = generatedTest(repo.root, hidden.length > 0 ? fields(await git(repo, ['ls-files', '-z'])) : []);
  return [...empty.filter((path) => !ignored.has(path)), ...hidden.filter((path) => !isGenerated(path))];
}

/** Not where something else can confirm that the code is right as it stands. The closing looks at a repair again. */
function needsChange(iteration: Iteration, submission: Submission): boolean {
  const { job, assignment } = iteration;
  const isConfirmable =
    assignment.forWholePlan ||
    assignment.measure !== undefined ||
    // A migration is for every workspace, and many leave this one as it is.
    assignment.migration !== undefined ||
    // Whoever reviews the pull request is told why nothing changed, and a failed check runs again.
    feedbackOf(assignment.ref) !== undefined ||
    (assignment.verify.length > 0 && job.settings.verify) ||
    reviewersOf(iteration, submission).length > 0;
  return job.mode.demandsChange && !submission.moved && !isConfirmable;
}
