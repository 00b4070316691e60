import { checks } from './checks.js';
import { claim } from './claim.js';
import type { Gate } from './gate.js';
import { guards } from './guards.js';
import { review } from './review.js';

/** All that stands between a change and the branch, cheapest first. */
export const GATES: readonly Gate[] = [guards, claim, checks, review];
