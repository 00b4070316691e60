import { join } from 'node:path';
import { CONFLICT_MARKER } from '../git/attempts.js';
import { pathAndFolders } from '../git/ignored.js';
import { editsInSubmodules } from '../git/nested.js';
import { conflictRefusal } from '../trees/lander.js';
import { note } from '../work/iteration.js';
import { PASSED, type Gate, type Inspection } from './gate.js';
import { textOnDisk } from './guards/contents.js';
import { guardChange, type Judgement } from './guards/guard.js';
import { findHidden } from './guards/rules/hidden-files.js';

/** The rules in `judge/guards/`, as they stood before the agent ran. */
export const guards: Gate = {
  name: 'guards',
  isFree: () => true,
  inspect,
  async judge(iteration, { change, byHand }) {
    const { job, lane, assignment } = iteration;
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
    const { refusals, notes } = await inspect({
      repo,
      wasIgnored: byHand ? undefined : wasIgnored,
      stranded: { repositories: job.settings.autoCommit ? unborn : [], inSubmodules },
      change,
      workspace: lane.prefix,
      constraints: job.constraints,
      credentials: iteration.session.redactor.credentials,
      before: lane.base.survey,
      after: await lane.surveyOf(change),
      products: lane.base.survey.phaseCommands?.length ? await assignment.products(change) : [],
      allowCheckChanges: assignment.allow.checkChanges,
    });
    for (const message of notes) note(iteration, message);
    return { refusals };
  },
};

async function inspect({ wasIgnored, ...input }: Inspection): Promise<Judgement> {
  const hidden = await findHidden(input.repo, input.change, { nx: input.before.graph !== undefined, wasIgnored });
  return guardChange({ ...input, hidden });
}
