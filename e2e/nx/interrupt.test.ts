import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { scriptedAgent } from '../../tools/fixtures/agent.js';
import { hasSandbox } from '../../tools/fixtures/sandbox.js';
import { sandboxedWorkspace } from '../sandbox/workspace.js';
import { projectAt, workspaceWith } from '../support/nx.js';
import { until } from '../support/until.js';

const FILES = {
  ...projectAt('libs/ready', { source: 'export {};', test: 'assert.ok(it);' }),
  'libs/ready/PRD.md': '1. [ ] Work\n',
};
// Nx would kill what is left after five seconds, which a busy machine may need for an orderly stop.
const PATIENT = { env: { NX_PROCESS_KILL_GRACE_PERIOD: '600000' } };

async function interruptedAt(workspace, agent, args) {
  const running = workspace.nx(args, PATIENT);
  await until(() => existsSync(join(agent.folder, 'waiting')));
  running.kill('SIGINT');
  const { failed, all } = await running;
  assert.ok(failed, all);
  assert.deepEqual(
    [workspace.read('libs/ready/PRD.md'), workspace.subjects(), agent.calls().length],
    ['1. [ ] Work\n', ['start', 'Ralph iter 1: stopped - cancelled'], 1],
  );
  assert.doesNotMatch(workspace.read('libs/ready/ralph_log.md'), /refused|failed/i);
}

const flagsFor = (agent) => [`--agent-command=${agent.command}`, '--roles=coder'];
const DRAFT = { write: { 'libs/ready/draft.js': 'draft\n' } };

test('an interrupt stops a loop whose agent ignores it, and the next run continues with the work', async () => {
  const agent = scriptedAgent([{ ...DRAFT, run: 'trap "" TERM INT; touch "$MARKS/waiting"; sleep 600' }, {}]);
  const workspace = workspaceWith(FILES);
  workspace.env.MARKS = agent.folder;
  const args = ['run', 'ready:ralph', ...flagsFor(agent)];
  await interruptedAt(workspace, agent, args);

  const { exitCode, all } = await workspace.nx(args);
  assert.equal(exitCode, 0, all);
  assert.match(workspace.git('log', '--format=%s', '--', 'libs/ready/draft.js'), /^Ralph iter \d: completed phase 1/);
});

test('the program in a target of its own is stopped too, and does not take the claim of an agent that Nx cut short', async () => {
  const agent = scriptedAgent([{ ...DRAFT, run: 'touch "$MARKS/waiting"; sleep 600' }, {}]);
  const command = `ralph run --project=ready '${flagsFor(agent).join("' '")}'`;
  const workspace = workspaceWith({ ...FILES, 'night/project.json': { name: 'night', targets: { go: { command } } } });
  workspace.env.MARKS = agent.folder;
  await interruptedAt(workspace, agent, ['run', 'night:go']);
});

if (hasSandbox()) {
  test('a check in the sandbox that an interrupt ends is no failure of the work', async () => {
    const agent = scriptedAgent([DRAFT]);
    await interruptedAt(sandboxedWorkspace(FILES), agent, [
      'run',
      'ready:ralph',
      ...flagsFor(agent),
      `--sandbox-write=${agent.folder}`,
      `--verify-cmd=if [ -e libs/ready/draft.js ] || [ -e draft.js ]; then touch ${agent.folder}/waiting; sleep 600; fi`,
    ]);
  });
}

test.run();
