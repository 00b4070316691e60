import { join, posix } from 'node:path';
import { CONFLICT_MARKER } from '../git/attempts.js';
import type { Change } from '../git/change.js';
import { pathAndFolders } from '../git/ignored.js';
import { editsInSubmodules } from '../git/submodules.js';
import { textOnDisk } from './guards/contents.js';
import { guardChange } from './guards/guard.js';
import { findHidden } from './guards/ignores.js';
import { conflictRefusal } from '../deliver/refusals.js';
import { changeOfPhase } from '../trees/history.js';
import { note, type Iteration } from '../work/iteration.js';
import { PASSED, type Gate } from './gate.js';

/** The rules in `judge/guards/`, as they stood before the agent ran. */
export const guards: Gate = {
  name: 'guards',
  isFree: () => true,
  async judge(iteration, { change, byHand }) {
    const { job, lane } = iteration;
    const { repo, unborn } = lane.copy;
    if (!repo) return PASSED;
    const conflicted = change.files.filter(
      ({ path, additions }) => additions >= 3 && CONFLICT_MARKER.test(textOnDisk(join(repo.root, path))),
    );
    if (conflicted.length > 0) return { refusals: [conflictRefusal(conflicted.map(({ path }) => path))] };
    // Where nothing is committed, such work stays in the tree like all other.
    const edits = job.settings.autoCommit ? [...(await editsInSubmodules(repo))] : [];
    const inSubmodules = edits.flatMap(([path, stamp]) => (lane.editsAtStart.get(path) === stamp ? [] : path));
    const { ignoredAtStart = {} } = lane.copy.journal.data;
    const wasIgnored = (path: string): boolean =>
      pathAndFolders(path).some((each) => Object.hasOwn(ignoredAtStart, each));
    const { refusals, notes } = await guardChange({
      repo,
      hidden: await findHidden(repo, change, {
        nx: lane.base.survey.graph !== undefined,
        ...(!byHand && { wasIgnored }),
      }),
      stranded: { repositories: job.settings.autoCommit ? unborn : [], inSubmodules },
      change,
      workspace: lane.prefix,
      constraints: job.constraints,
      credentials: iteration.session.redactor.credentials,
      before: lane.base.survey,
      after: await lane.surveyOf(change),
      products: await productsOf(iteration, change),
      allowCheckChanges: allowsCheckChanges(iteration),
    });
    for (const message of notes) note(iteration, message);
    return { refusals };
  },
};

/** What the phase is to deliver, and what it has itself added in earlier iterations. */
async function productsOf({ lane, assignment }: Iteration, change: Change): Promise<string[]> {
  if (!lane.base.survey.phaseCommands?.length || assignment.forWholePlan) return [];
  const { files } = await changeOfPhase(lane, assignment.ref.key, change);
  const added = files.flatMap(({ status, path }) => (status === 'added' ? path : []));
  return [...added, ...assignment.files.map((file) => posix.join(lane.prefix, file))];
}

function allowsCheckChanges({ job, assignment }: Iteration): boolean {
  return job.settings.allowCheckChanges || assignment.allow.checkChanges;
}
