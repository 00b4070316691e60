import { test } from 'uvu';
import { RETRY_IN_TWO_HOURS, testAgent } from './suite.js';

testAgent({
  program: 'claude',
  reports: 'dollars',
  appendsTo: 'system',
  login: 'claude auth login',
  rateLimit: { refusal: RETRY_IN_TWO_HOURS, reset: false },
});

test.run();
