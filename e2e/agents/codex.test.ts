import { test } from 'uvu';
import { RETRY_IN_TWO_HOURS, testAgent } from './suite.js';

testAgent({
  program: 'codex',
  reports: 'tokens',
  appendsTo: 'system',
  login: 'codex login',
  rateLimit: { refusal: RETRY_IN_TWO_HOURS, reset: true },
});

test.run();
