import { test } from 'uvu';
import { GOOGLE_QUOTA, testAgent } from './suite.js';

testAgent({
  program: 'gemini',
  reports: 'tokens',
  appendsTo: 'prompt',
  hidesReasoning: true,
  login: 'GEMINI_API_KEY',
  rateLimit: { refusal: GOOGLE_QUOTA, reset: true },
});

test.run();
