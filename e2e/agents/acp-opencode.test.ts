import { test } from 'uvu';
import { testAgent } from './suite.js';

testAgent({
  program: 'opencode',
  acpCommand: 'opencode acp',
  reports: 'nothing',
  appendsTo: 'prompt',
  keepsSystemPrompt: true,
  login: '--acp-command',
  alwaysWrites: true,
});

test.run();
