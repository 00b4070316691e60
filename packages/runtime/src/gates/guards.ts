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
      before: lane.base.survey,
      after: await lane.surveyOf(change),
      allowCheckChanges: allowsCheckChanges(iteration),
    });
    for (const message of notes) note(iteration, message);
    return { refusals };
  },
};

export function allowsCheckChanges({ job, assignment }: Iteration): boolean {
  return job.settings.allowCheckChanges || assignment.allow.checkChanges;
}
