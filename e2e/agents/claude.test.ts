import assert from 'node:assert/strict';
import { execa } from 'execa';
import { test } from 'uvu';
import { CHECK, plannedRepository } from '../../tools/fixtures/loop.js';
import { repositoryWith } from '../../tools/fixtures/repository.js';
import { ralph, ralphProgram } from '../support/ralph.js';
import { realAgent } from '../support/real-agent.js';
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

test('in a chat, the stop hook holds it with the refusal, and releases it after the fix', async () => {
  const command = `"${process.execPath}" "${ralphProgram()}" check --hook --verify-cmd='${CHECK}'`;
  const repo = repositoryWith({
    '.claude/settings.json': { hooks: { Stop: [{ hooks: [{ type: 'command', command }] }] } },
  });
  const claude = await realAgent('claude', (prompt) =>
    prompt.includes('BROKEN: badly')
      ? [{}, { run: 'mv broken fine' }, { text: 'Fixed.' }]
      : [{ run: 'echo badly > broken' }, { text: 'Done.' }],
  );
  const env = { ...repo.env, ...claude.env };
  const args = ['--print', '--permission-mode=acceptEdits', '--allowedTools=Bash'];
  const { stdout } = await execa('claude', args, { cwd: repo.root, env, extendEnv: false, input: 'Work' });
  assert.deepEqual([stdout, repo.git('status', '--porcelain')], ['Fixed.', '?? fine']);
  assert.equal(JSON.parse(repo.read('.git/ralph/trees/main/holds.json')).count, 0);
});

test.run();
