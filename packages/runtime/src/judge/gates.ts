import { checks } from './checks.js';
import { claim } from './claim.js';
import { fixers } from './fixers.js';
import type { Gate } from './gate.js';
import { guards } from './guards.js';
import { campaigns, measure } from './measure/measure.js';
import { movedTests } from './moved-tests.js';
import { preCommit } from './pre-commit.js';
import { proof } from './proof/gate.js';
import { review } from './review.js';
import { testing } from './tester.js';

/** All that stands between a change and the branch, cheapest first. */
export const GATES: readonly Gate[] = [
  fixers,
  guards,
  measure,
  campaigns,
  claim,
  checks,
  preCommit,
  movedTests,
  proof,
  testing,
  review,
];
