import type { Refusal } from '../events.js';
import type { Phase } from '../plan/plan.js';
import { readFeedback } from '../record/local/feedback.js';
import { CLOSING_KEY } from '../record/progress.js';
import { touchedByPlan } from '../trees/history.js';
import type { Lane } from '../trees/lane.js';
import { unlistedPhase, type Assignment } from './assignment.js';

/** Where the architect's findings are kept in full. */
export const FINDINGS_KEY = '(the final review)';

/**
 * Work on the plan as a whole: the closing, a repair, deslop or a merge. It must pass all that the final verification
 * runs, and the architect reads it in place of the tester and the reviewer. All of it has one key, at position 0.
 */
export function planAssignment(lane: Lane, title: string, description = ''): Assignment {
  const { session, job, copy } = lane;
  const { allowCheckChanges, fresh } = job.settings;
  const place = { id: 'closing', key: CLOSING_KEY, title, position: 0 };
  const finished = (): Phase[] => copy.store.state.plan.phases.filter(({ done }) => done);
  return {
    ...unlistedPhase(title, description),
    ...place,
    allow: { checkChanges: allowCheckChanges, failingChecks: false },
    ref: { ...place, total: copy.store.state.plan.phases.length },
    name: title,
    heading: title,
    subjects: { completed: title.toLowerCase(), progress: title.toLowerCase() },
    roles: new Set([...job.roles].filter((role) => role !== 'tester' && role !== 'reviewer')),
    allowedIn: 'run',
    isGraded: false,
    // The closing looks at a repair again.
    needsChange: false,
    mayEditMeasures: false,
    finished,
    async finalChecks() {
      // Outside Nx every check runs anyway.
      const { files, isPartial } = lane.base.survey.graph
        ? await touchedByPlan(lane)
        : { files: [...session.touched], isPartial: false };
      const commands = finished().flatMap(({ verify }) => verify);
      return { files, commands, everyProject: fresh || isPartial, fresh, closing: true };
    },
    leavesToLater: () => false,
    products: async () => [],
    objections: () => (copy.store.state.progress.rejections?.unanswered ? findingsOf(lane) : []),
  };
}

/** Why the architect last withheld its approval. */
export function findingsOf({ job, copy }: Lane): Refusal[] {
  const message = copy.store.state.progress.rejections?.findings;
  if (message === undefined) return [];
  const full = readFeedback(job.folder, FINDINGS_KEY);
  return full?.[0]?.message === message ? full : [{ rule: 'architect', message }];
}
