import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { scriptedAgent } from '../tools/fixtures/agent.js';
import { folderWith, writeFiles } from '../tools/fixtures/folder.js';
import { failingCommits, worktreesOf } from '../tools/fixtures/lanes.js';
import { NX_JSON, PROJECTS, workspaceWith } from './support/nx.js';
import { until } from './support/until.js';

const PLAN = '1. [ ] Work\n';
const withOptions = (options) => ({ 'nx.json': { ...NX_JSON, plugins: [{ plugin: 'ralph', options }] } });

test('loops run side by side under --parallel, and of two that fail together the second is repaired first', async () => {
  const gate = folderWith();
  const run = `until [ -e '${gate}/open' ]; do sleep 0.2; done`;
  const files = {
    'libs/money/src/extra.js': 'export const old = 1;\n',
    'libs/money/PRD.md': PLAN,
    'apps/app/PRD.md': PLAN,
  };
  const app = (from) => ({
    'apps/app/src/index.js': `${PROJECTS['apps/app/src/index.js']}import '../../../libs/money/src/${from}';\n`,
  });
  // Whichever lands second meets an import of a file that is gone, and mends it in the same way.
  const mend = { write: app('renamed.js') };
  const rename = { 'libs/money/src/extra.js': null, 'libs/money/src/renamed.js': 'export const old = 1;\n' };
  const agent = scriptedAgent({
    'money/coder': [{ write: rename, run }, mend],
    'app/coder': [{ write: app('extra.js'), run }, mend],
  });
  const options = { worktree: true, roles: ['coder'], agentCommand: agent.command };
  const workspace = workspaceWith({ ...PROJECTS, ...files, ...withOptions(options) });
  await workspace.nx(['run-many', '--target=test']);
  workspace.executed();
  workspace.write({ 'libs/unrelated/src/index.js': 'broken by the user' });

  const running = workspace.nx([
    'affected',
    '--target=ralph',
    '--files=libs/money/src/extra.js',
    '--parallel=2',
    '--output-style=stream',
  ]);
  try {
    await until(() => agent.calls().length === 2 || running.exitCode !== null, 240_000);
    assert.deepEqual(workspace.executed(), [], "both baselines come from the checkout's cache");
    const { loops } = JSON.parse(String((await workspace.ralph(['status', '--json'])).stdout));
    assert.deepEqual(loops.map(({ project, state }) => `${project} ${state}`).sort(), ['app running', 'money running']);
  } finally {
    writeFiles(gate, { open: '' });
  }
  const { exitCode, all } = await running;
  assert.equal(exitCode, 0, String(all));
  assert.match(agent.calls()[2].prompt, /app:test failed[^]*extra\.js/);
  for (const project of ['app', 'money'])
    assert.match(String(all), new RegExp(`^${project}: .*completed phase 1`, 'm'));

  assert.equal(workspace.git('status', '--porcelain'), 'M libs/unrelated/src/index.js');
  workspace.git('stash');
  assert.deepEqual([workspace.git('rev-list', '--merges', 'HEAD'), worktreesOf(workspace)], ['', []]);
  assert.deepEqual(failingCommits(workspace, 'node apps/app/src/index.test.js'), []);
});

test("ordered finishes a library's plan before its dependent's begins, and without it no other loop starts", async () => {
  const agent = scriptedAgent({
    'money/coder': [{ write: { 'libs/money/first': '' } }],
    'app/coder': [{ run: 'cp libs/money/first apps/app/second' }],
  });
  const options = { worktree: true, verify: false, roles: ['coder'], agentCommand: agent.command };
  const plans = { 'libs/money/PRD.md': PLAN, 'apps/app/PRD.md': PLAN };
  const workspace = workspaceWith({ ...PROJECTS, ...plans, ...withOptions(options) });
  const graph = join(folderWith(), 'tasks.json');
  await workspace.nx(['run', 'app:ralph', `--graph=${graph}`]);
  assert.deepEqual(Object.keys(JSON.parse(readFileSync(graph, 'utf8')).tasks.tasks), ['app:ralph']);

  workspace.commit('order', withOptions({ ...options, ordered: true }));
  const { exitCode, all } = await workspace.nx(['run-many', '--target=ralph', '--parallel=2']);
  assert.equal(exitCode, 0, String(all));
  assert.deepEqual([agent.calls().length, existsSync(join(workspace.root, 'apps/app/second'))], [2, true]);
});

test.run();
