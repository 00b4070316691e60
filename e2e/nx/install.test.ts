import assert from 'node:assert/strict';
import { test } from 'uvu';
import { NX_VERSION } from '../support/nx.js';
import { firstRun } from './first-run.js';

test('from the tarball, three phases become three commits, and a second run does nothing', async () => {
  const installation = { source: 'tarball', name: 'ralph', manager: 'npm', nx: NX_VERSION } as const;
  const { workspace, agent, loop } = await firstRun(installation, ['Parse', 'Evaluate', 'Print']);
  assert.equal(workspace.read('apps/app/PRD.md'), '1. [x] Parse\n2. [x] Evaluate\n3. [x] Print\n');
  assert.equal(workspace.git('log', '-1', '--format=%an'), 'ralph-bot');

  const before = [agent.calls().length, workspace.git('rev-parse', 'HEAD')];
  const { exitCode, all } = await loop();
  assert.equal(exitCode, 0, String(all));
  assert.deepEqual([agent.calls().length, workspace.git('rev-parse', 'HEAD')], before);

  const report = await workspace.nx(['run', 'app:ralph-report']);
  assert.match(String(report.all), /Wrote the report: file:.*\.html/);
  assert.deepEqual([workspace.executed(), workspace.git('status', '--short')], [[], '']);
});

test('from a git URL, under its own name, a plan is finished', async () => {
  await firstRun({ source: 'git', name: 'nx-ralph', manager: 'npm', nx: NX_VERSION }, ['Parse']);
});

test.run();
