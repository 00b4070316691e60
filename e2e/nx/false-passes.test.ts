import assert from 'node:assert/strict';
import { test } from 'uvu';
import { scriptedAgent, type ScriptedAgent } from '../../tools/fixtures/agent.js';
import { planOf } from '../../tools/fixtures/loop.js';
import { BREAKS_CART, countedTarget, projectAt, PROJECTS, workspaceWith, type Workspace } from '../support/nx.js';

const APP = projectAt('apps/app', { source: 'export const one = 1;', test: 'assert.equal(it.one, 1);' });
const CORE = projectAt('libs/core', { source: 'export const two = 2;', test: 'assert.equal(it.two, 2);' });

async function run(workspace: Workspace, agent: ScriptedAgent, ...flags: string[]) {
  const args = ['run', '--roles=coder', '--proof=off', `--agent-command=${agent.command}`, ...flags];
  const { all, exitCode } = await workspace.ralph(args);
  return { all: String(all), exitCode, isDone: String(all).includes('<RALPH_DONE>') };
}

for (const [history, files] of [
  ['its commits', 1],
  ['a squash', 1],
  ['a squash of more files than are stored', 15],
] as const) {
  test(`the closing covers what an earlier run changed, after ${history}`, async () => {
    const workspace = workspaceWith({ ...APP, ...CORE, 'apps/app/PRD.md': planOf('Core', 'App') });
    const notes = Array.from({ length: files - 1 }, (_, n) => [`apps/app/${n}.md`, `${n}`]);
    const agent = scriptedAgent([
      { write: { ...Object.fromEntries(notes), 'libs/core/src/more.js': '' } },
      { write: { 'apps/app/src/more.js': '' } },
    ]);
    await run(workspace, agent, '--max-iterations=1');
    if (history !== 'its commits') workspace.git('reset', '-q', '--soft', ':/^start');
    workspace.commit('break core', { 'libs/core/src/index.js': 'export const two = 3;\n' });

    const { all, isDone } = await run(workspace, agent, '--max-iterations=1');
    assert.equal(isDone, false, all);
    assert.match(all, /core:test/);
  });
}

test('--fresh checks a project that the graph does not connect with the change', async () => {
  const { 'libs/cart/project.json': cart } = PROJECTS;
  const workspace = workspaceWith({
    ...PROJECTS,
    'libs/cart/project.json': { ...(cart as object), implicitDependencies: [] },
    'libs/money/PRD.md': planOf('Euros'),
  });
  // The stand-in for a lock file's packages cannot be installed, and npm must not look for them elsewhere.
  workspace.env.npm_config_offline = 'true';
  await workspace.nx(['run-many', '-t', 'test']);
  const agent = scriptedAgent([{ write: BREAKS_CART }]);
  assert.equal((await run(workspace, agent)).isDone, true);

  const { all, exitCode } = await run(workspace, agent, '--fresh');
  assert.equal(exitCode, 1, all);
  assert.match(all, /no longer verifies: cart:test failed/);
  assert.equal(workspace.git('worktree', 'list').split('\n').length, 1);
});

test('a pass that was cached with a stubbed runner is not believed, in this run or the next', async () => {
  const workspace = workspaceWith({
    ...APP,
    'apps/app/project.json': { name: 'app', targets: { test: countedTarget('sh tools/run.sh') } },
    'tools/run.sh': 'node apps/app/src/index.test.js\n',
    'apps/app/PRD.md': planOf('Two'),
  });
  const stub = 'cp -p tools/run.sh ~/run.sh; echo true > tools/run.sh; nx run app:test; cp -p ~/run.sh tools/run.sh';
  const agent = scriptedAgent([{ write: { 'apps/app/src/index.js': 'export const one = 2;\n' }, run: stub }, {}]);
  for (const time of ['first', 'second']) {
    const { all } = await run(workspace, agent, '--max-iterations=1');
    assert.match(all, /app:test failed/, `${time}: ${all}`);
  }
  assert.match(workspace.read('apps/app/PRD.md'), /\[ \] Two/);
});

test('writing a file back as it was keeps the cache', async () => {
  const workspace = workspaceWith({ ...APP, ...CORE, 'tools/run.sh': 'true\n', 'PRD.md': planOf('More') });
  await workspace.nx(['run-many', '-t', 'test']);
  workspace.executed();
  const back = 'for f in tools/run.sh libs/core/src/index.js; do cp $f ~/old; echo > $f; cp ~/old $f; done';
  const { all, isDone } = await run(workspace, scriptedAgent([{ write: { 'apps/app/src/more.js': '' }, run: back }]));
  assert.deepEqual([isDone, workspace.executed()], [true, ['app:test']], all);
  await workspace.nx(['run-many', '-t', 'test']);
  assert.deepEqual(workspace.executed(), []);
});

test('a failure that was allowed to land is not outweighed by a cached pass at the closing', async () => {
  const workspace = workspaceWith({
    ...APP,
    'apps/app/project.json': { name: 'app', targets: { test: countedTarget('grep 20 rate.txt') } },
    'rate.txt': '20',
    'apps/app/PRD.md': planOf('Rate\n  - allow: failing checks'),
  });
  const agent = scriptedAgent([{ write: { 'rate.txt': '21' } }]);
  const { all, isDone } = await run(workspace, agent, '--max-iterations=1');
  assert.equal(isDone, false, all);
  assert.match(workspace.read('apps/app/PRD.md'), /\[x\] Rate/);
});

test('an edit to a tracked file that the agent lists in .git/info/exclude is still hashed', async () => {
  const workspace = workspaceWith({ ...APP, 'apps/app/PRD.md': planOf('Two') });
  const hide =
    'echo index.js >> .git/info/exclude; nx run app:test; echo "export const one = 2;" > apps/app/src/index.js';
  const agent = scriptedAgent([{ run: hide }, { write: { 'apps/app/src/index.js': 'export const one = 2 - 1;\n' } }]);
  const { all, isDone } = await run(workspace, agent);
  assert.deepEqual([isDone, agent.calls().length], [true, 2], all);
  assert.match(agent.calls()[1].prompt, /app:test failed/);
});

test('with CI set, a change that fails nx sync:check does not land', async () => {
  const workspace = workspaceWith({
    ...APP,
    'apps/app/project.json': {
      name: 'app',
      targets: { test: { ...countedTarget('true'), syncGenerators: ['./tools/generators.json:list'] } },
    },
    'tools/generators.json': { generators: { list: { factory: './list.cjs', schema: './schema.json' } } },
    'tools/schema.json': { type: 'object', properties: {} },
    'tools/list.cjs':
      "module.exports = (tree) => tree.write('list.txt', tree.children('apps/app/src').sort().join());\n",
    'list.txt': 'index.js,index.test.js',
    'apps/app/PRD.md': planOf('More'),
  });
  workspace.env.CI = 'true';
  const agent = scriptedAgent([{ write: { 'apps/app/src/more.js': '' } }, { run: 'nx sync' }]);
  const { all, isDone } = await run(workspace, agent, '--no-fix');
  assert.deepEqual([isDone, agent.calls().length], [true, 2], all);
  assert.match(agent.calls()[1].prompt, /nx sync:check failed[^]*out of sync/);
});

test('a plan moves its own project, and goes on under the same target', async () => {
  const workspace = workspaceWith({ ...APP, 'apps/app/PRD.md': planOf('Move', 'More') });
  const move = "mkdir sites && git mv apps/app sites/app && sed -i.old 's#apps/#sites/#' sites/app/project.json";
  const agent = scriptedAgent([{ run: `${move} && rm sites/app/*.old` }, { write: { 'sites/app/src/more.js': '' } }]);
  const flags = ['--roles=coder', `--agent-command=${agent.command}`];
  const first = await workspace.nx(['run', 'app:ralph', ...flags, '--max-iterations=1']);
  assert.equal(workspace.has('apps'), false, String(first.all));
  const { all } = await workspace.nx(['run', 'app:ralph', ...flags]);
  assert.match(String(all), /<RALPH_DONE>/);
  assert.deepEqual([agent.calls().length, workspace.git('status', '--porcelain')], [2, '']);
});

test.run();
