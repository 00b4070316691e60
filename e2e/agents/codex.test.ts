import { test } from 'uvu';
import { testStopHook } from './stop-hook.js';
import { RETRY_IN_TWO_HOURS, testAgent } from './suite.js';

testAgent({
  program: 'codex',
  reports: 'tokens',
  appendsTo: 'system',
  login: 'codex login',
  rateLimit: { refusal: RETRY_IN_TWO_HOURS, reset: true },
});

testStopHook({
  program: 'codex',
  file: '.codex/hooks.json',
  // A person would trust the project and its hook when Codex asks.
  args: ['exec', '--trust', '--dangerously-bypass-hook-trust', '--sandbox=danger-full-access', '--model=scripted'],
});

test.run();
