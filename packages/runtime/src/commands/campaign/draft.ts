import type { Plan } from '../../plan/plan.js';

/** What a kind of campaign makes of its plan. */
export interface Draft {
  /** Absent where there was none, and nothing is due. */
  plan?: Plan;
  /** What the measures printed, by project. */
  counts?: ReadonlyMap<string, number>;
  /** What was found, in a sentence or two. */
  findings: string[];
}
