import { test } from 'uvu';
import { RETRY_IN_TWO_HOURS, testAgent } from './suite.js';

testAgent({
  program: 'copilot',
  reports: 'tokens',
  appendsTo: 'system',
  keepsSystemPrompt: true,
  login: 'copilot login',
  rateLimit: { refusal: RETRY_IN_TWO_HOURS, reset: false },
});

test.run();
