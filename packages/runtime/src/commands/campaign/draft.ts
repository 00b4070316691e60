import type { Plan } from '../../plan/plan.js';

/** What a kind of campaign makes of its plan. */
export interface Draft {
  /** Several where it is split. Empty where there was none, and nothing is due. */
  plans: Plan[];
  /** What the measures printed, by project. */
  counts?: ReadonlyMap<string, number>;
  /** What was found, in a sentence or two. */
  findings: string[];
}
