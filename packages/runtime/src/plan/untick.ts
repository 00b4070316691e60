import { RalphError } from '../errors.js';
import { followPhases } from './follow.js';
import { markPhase } from './mark.js';
import type { Plan } from './plan.js';
import { parseAgain } from './read.js';

/** An edited plan without the ticks that the known one lacks. A text that is no plan stays as it is. */
export function withoutNewTicks(known: Plan, edited: Buffer): Buffer {
  try {
    const plan = parseAgain(known, edited);
    const before = followPhases(known.phases, plan.phases);
    const ticked = plan.phases.filter(({ done }, at) => done && !before[at]?.done);
    return ticked.reduce((result, { key }) => markPhase(result, key, 'open'), plan).bytes;
  } catch (error) {
    if (error instanceof RalphError) return edited;
    throw error;
  }
}
