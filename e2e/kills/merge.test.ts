import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { CLAIM } from '../../tools/fixtures/agent.js';
import { folderWith } from '../../tools/fixtures/folder.js';
import { hostedWith } from '../../tools/fixtures/github.js';
import { ralph } from '../support/ralph.js';
import { until } from '../support/until.js';

test('a kill while a merge is checked pushes nothing, and the next run has the resolution', async () => {
  const { hub, origin, clone } = await hostedWith({ 'PRD.md': '- [ ] Greet\n', greeting: 'Hi\n' });
  const [own, colleague, begun] = [clone(), clone(), join(folderWith(), 'begun')];
  const run = (script: string, check = 'true') =>
    ralph(own, ['run', '--pr', '--roles=coder', `--agent-command=${script}; echo "${CLAIM}"`, `--verify-cmd=${check}`]);
  await run('echo Hi! > greeting');
  const branch = own.git('branch', '--show-current');
  const before = origin.git('rev-parse', branch);
  colleague.commit('Be polite', { greeting: 'Hello\n' });
  colleague.git('push', '-q');

  const killed = run('echo Hello! > greeting', `touch ${begun}; sleep 600`);
  await until(() => existsSync(begun) || killed.exitCode);
  killed.kill('SIGKILL');
  await killed;
  assert.deepEqual([origin.git('rev-parse', branch), own.git('rev-parse', 'HEAD')], [before, before]);

  const { exitCode, all } = await run('true');
  await hub.close();
  assert.equal(exitCode, 0, String(all));
  const merges = origin.git('rev-list', '--merges', branch);
  assert.deepEqual([origin.git('show', `${merges}:greeting`), own.git('status', '--porcelain')], ['Hello!', '']);
});

test.run();
