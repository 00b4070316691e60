import { RalphError } from '../errors.js';
import { followPhases } from './follow.js';
import { markPhase } from './mark.js';
import type { Plan } from './plan.js';
import { tryPlan } from './read.js';

/** An edited plan without the ticks that the known one lacks. A text that is not a plan stays as it is. */
export function withoutNewTicks(known: Plan, edited: Buffer): Buffer {
  const plan = tryPlan(edited, known.path, known.source.tag);
  if (plan instanceof RalphError) return edited;
  const before = followPhases(known.phases, plan.phases);
  const ticked = plan.phases.filter(({ done }, at) => done && !before[at]?.done);
  return ticked.reduce((result, { key }) => markPhase(result, key, 'open'), plan).bytes;
}
