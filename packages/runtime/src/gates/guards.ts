import { posix } from 'node:path';
import type { Change } from '../git/change.js';
import { note, type Iteration } from '../work/iteration.js';
import type { Gate } from './gate.js';

/** The rules in `guard/`, as they stood before the agent ran. */
export const guards: Gate = {
  name: 'guards',
  isFree: () => true,
  async judge(iteration, { change }) {
    const { job, lane } = iteration;
    const { refusals, notes } = await lane.copy.guard({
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
  const { files } = await lane.copy.changeOfPhase(assignment.ref.key, change);
  const added = files.flatMap(({ status, path }) => (status === 'added' ? path : []));
  return [...added, ...assignment.files.map((file) => posix.join(lane.prefix, file))];
}

export function allowsCheckChanges({ job, assignment }: Iteration): boolean {
  return job.settings.allowCheckChanges || assignment.allow.checkChanges;
}
