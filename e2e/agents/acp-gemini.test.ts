import { test } from 'uvu';
import { GOOGLE_QUOTA, testAgent } from './suite.js';

testAgent({
  program: 'gemini',
  acpCommand: 'gemini --acp',
  reports: 'nothing',
  appendsTo: 'prompt',
  keepsSystemPrompt: true,
  login: '--acp-command',
  rateLimit: { refusal: GOOGLE_QUOTA, reset: true },
});

test.run();
