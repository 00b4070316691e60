import assert from 'node:assert/strict';
import { test } from 'uvu';
import { plannedRepository } from '../../tools/fixtures/loop.js';
import { ralph } from '../support/ralph.js';
import { realAgent } from '../support/real-agent.js';
import { testStopHook } from './stop-hook.js';
import { RETRY_IN_TWO_HOURS, testAgent } from './suite.js';

testAgent({
  program: 'claude',
  reports: 'dollars',
  appendsTo: 'system',
  login: 'claude auth login',
  rateLimit: { refusal: RETRY_IN_TWO_HOURS, reset: false },
});

test('a tool that --agent-arg forbids is reported as denied', async () => {
  const claude = await realAgent('claude', () => [{ run: 'touch a.txt' }, { text: 'I could not.' }]);
  const args = ['--verify-cmd=true', '--stop-on-no-changes=1', '--agent-arg=--disallowedTools=Bash', ...claude.args];
  const { exitCode, all } = await ralph(plannedRepository(['One']), ['run', ...args], { env: claude.env });
  assert.equal(exitCode, 1, String(all));
  assert.match(String(all), /stalled: .* The agent was denied Bash/);
});

testStopHook({
  program: 'claude',
  file: '.claude/settings.json',
  args: ['--print', '--permission-mode=acceptEdits', '--allowedTools=Bash'],
});

test.run();
