import assert from 'node:assert/strict';
import { test } from 'uvu';
import { system } from '../../packages/runtime/src/system/current.js';
import { readText } from '../../packages/runtime/src/text/files.js';
import { scriptedAgent } from '../../tools/fixtures/agent.js';
import { countedTarget, projectAt, workspaceWith } from '../support/nx.js';

const workspace = workspaceWith({
  ...projectAt('apps/app', { source: 'export const sum = 3;', test: "assert.equal(it.sum, 4, 'the sum is off');" }),
  ...projectAt('apps/site', { dependsOn: ['app'], source: '', test: "assert.fail('long broken');" }),
  ...projectAt('apps/unrelated', { source: '', test: "assert.fail('never run');" }),
  'apps/schema/project.json': {
    name: 'schema',
    targets: {
      generate: { command: 'echo no schema; exit 1' },
      test: { ...countedTarget('true'), dependsOn: ['generate'] },
    },
  },
  'apps/schema/PRD.md': '1. [ ] Mend the schema\n',
  'apps/app/PRD.md': '1. [ ] Notes\n   - allow: failing checks\n2. [ ] Sum\n',
});
const DAEMON = { env: { NX_DAEMON: 'true' } };
const agent = scriptedAgent({
  'Notes/coder': [{ write: { 'apps/app/notes.txt': 'The sum is 4.\n' } }],
  'Sum/coder': [5, 4].map((sum) => ({ write: { 'apps/app/src/index.js': `export const sum = ${sum};\n` } })),
});
const flags = [`--agent-command=${agent.command}`, '--roles=coder'];

const stopped = await workspace.nx(['run', 'app:ralph', ...flags]);
const callsWhenStopped = agent.calls().length;
const setting = /--known-failing=\S+/.exec(String(stopped.all))?.[0] ?? '';

// Through `ralph run` the daemon is started by Ralph, and so looks like any process that a check left behind.
const excused = await workspace.ralph(['run', '--project=app', ...flags, setting], DAEMON);
const { processId } = JSON.parse(
  readText(`${workspace.env.NX_WORKSPACE_DATA_DIRECTORY}/d/server-process.json`) || '{}',
);
const daemonSurvived = processId !== undefined && system.isAlive(processId);
await workspace.nx(['daemon', '--stop'], DAEMON);

test('red in a dependent stops the run after one agent call, whose work a run with the given setting takes up', () => {
  assert.deepEqual(
    [stopped.exitCode, callsWhenStopped, setting],
    [1, 1, '--known-failing=site:test'],
    String(stopped.all),
  );
  assert.ok(String(excused.all).includes('The coder has claimed this work already'));
  assert.equal(excused.exitCode, 0, String(excused.all));
  assert.ok(String(excused.all).includes('<RALPH_DONE>'));
  assert.ok(!workspace.executed().includes('unrelated:test'));
});

test('red in the own project reaches the first prompt', () => {
  assert.match(agent.calls()[0]?.prompt ?? '', /app:test[^]*the sum is off/);
});

test('only a phase that allows failing checks finishes while its project is red', () => {
  assert.deepEqual(
    workspace.subjects().filter((subject) => subject.includes(' phase ')),
    ['Ralph iter 2: completed phase 1 - Notes', 'Ralph iter 4: completed phase 2 - Sum'],
  );
});

test('red in a task that the own checks depend on is for the agent to mend too', async () => {
  const blocked = scriptedAgent([{ say: '<blocked>enough</blocked>' }]);
  await workspace.ralph(['run', '--project=schema', `--agent-command=${blocked.command}`]);
  assert.match(blocked.calls()[0]?.prompt ?? '', /schema:generate[^]*no schema/);
});

test('where Nx itself fails, the run stops, and no setting excuses that', async () => {
  const args = ['run', '--project=schema', '--verify-timeout=1s', '--known-failing=nx', ...flags];
  workspace.commit('Hang', {
    'apps/schema/project.json': { name: 'schema', targets: { test: { command: 'sleep 600' } } },
  });
  const calls = agent.calls().length;
  const { exitCode, all } = await workspace.ralph(args);
  assert.deepEqual([exitCode, agent.calls().length], [1, calls], String(all));
  assert.match(String(all), /timed out[^]*Nx could not run the checks/);
});

test("the daemon that Ralph started in the user's checkout outlives the run", () => {
  assert.ok(daemonSurvived, `process ${processId}`);
});

test('a check that depends on the loop itself fails, and starts no second loop', async () => {
  const circular = workspaceWith({
    'apps/app/project.json': { name: 'app', targets: { test: { command: 'true', dependsOn: ['ralph'] } } },
    'apps/app/PRD.md': '- [ ] Anything\n',
  });
  const idle = scriptedAgent([{ say: 'Hm.' }]);
  const env = { RALPH_AGENT_COMMAND: idle.command, RALPH_ROLES: 'coder', RALPH_MAX_ITERATIONS: '1' };
  const { all } = await circular.nx(['run', 'app:ralph'], { env });
  assert.match(String(all), /app:ralph failed[^]*started from within a Ralph loop/);
  assert.equal(idle.calls().length, 1);
});

test.run();
