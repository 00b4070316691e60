import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { planOf } from '../tools/bench/rig/contenders.js';
import { startPlayer } from '../tools/bench/rig/player.js';
import { scriptedAgent } from '../tools/fixtures/agent.js';
import { folderWith } from '../tools/fixtures/folder.js';
import { NX_JSON, PROJECTS, workspaceWith } from './support/nx.js';
import { until } from './support/until.js';

/** Loaded into every Node process, it notes each call of the `nx` program. */
const SPY = `if (/[\\\\/]nx(\\.js)?$/.test(process.argv[1])) require('fs').appendFileSync(__dirname + '/calls', process.argv[2] + '\\n');`;

test('an iteration calls Nx once, and runs only the tasks whose inputs changed', async () => {
  const workspace = workspaceWith({ ...PROJECTS, 'apps/app/PRD.md': planOf(3) });
  const spy = folderWith({ 'spy.cjs': SPY, calls: '' });
  let seen = 0;
  const cost = () => {
    const calls = readFileSync(join(spy, 'calls'), 'utf8').split('\n').slice(seen, -1);
    seen += calls.length;
    return { nx: calls, tasks: workspace.executed().sort() };
  };
  const edit = (path: string) => ralph.write({ [path]: `${workspace.read(path)}// edited\n` });
  const bin = join(workspace.root, 'node_modules', '.bin');

  const ralph = await startPlayer({
    root: workspace.root,
    env: { ...workspace.env, NODE_OPTIONS: `--require ${join(spy, 'spy.cjs')}` },
    command: (agent) => [join(bin, 'ralph'), 'run', '--roles=coder', `--agent-command=${agent}`],
  });
  assert.deepEqual(cost(), { nx: ['graph', 'graph', 'run-many'], tasks: ['app:test'] }, 'the opening baseline');

  edit('libs/cart/src/index.js');
  await ralph.claim();
  assert.deepEqual(cost(), { nx: ['affected'], tasks: ['app:test', 'cart:test'] }, 'a library');

  edit('apps/app/src/index.js');
  await ralph.tell(`node_modules/.bin/nx affected -t test --base=HEAD < /dev/null > /dev/null`);
  assert.deepEqual(cost().tasks, ['app:test']);
  await ralph.claim();
  assert.deepEqual(cost(), { nx: ['affected'], tasks: ['app:test'] }, "the agent's own results are not believed");

  edit('apps/app/src/index.js');
  await ralph.claim();
  ralph.expectEnd();
  assert.deepEqual(cost(), { nx: ['affected'], tasks: ['app:test'] }, 'the last phase, and the closing');
});

/** An Nx plugin that notes the variables with which each graph of the checkout is built. */
const WITNESS = `const note = () => require('fs').appendFileSync(process.env.WITNESS, JSON.stringify(Object.entries(process.env).sort()) + '\\n');
exports.createNodes = ['nx.json', () => (__dirname === process.env.CHECKOUT && note(), [])];`;

test("the checks give the user's daemon no reason to build its graph anew", async () => {
  const workspace = workspaceWith(
    {
      ...PROJECTS,
      'apps/app/PRD.md': planOf(1),
      'witness.cjs': WITNESS,
      'nx.json': { ...NX_JSON, plugins: ['ralph', './witness.cjs'] },
    },
    { daemon: true },
  );
  workspace.env.WITNESS = join(folderWith(), 'graphs');
  workspace.env.CHECKOUT = workspace.root;
  const agent = scriptedAgent([{ write: { 'apps/app/src/more.js': '' } }]);
  try {
    const { exitCode, all } = await workspace.nx([
      'run',
      'app:ralph',
      '--roles=coder',
      `--agent-command=${agent.command}`,
    ]);
    assert.equal(exitCode, 0, String(all));
    // The daemon may not have seen the landing yet.
    await until(() => readFileSync(workspace.env.WITNESS, 'utf8').trim().includes('\n'));
  } finally {
    await workspace.nx(['daemon', '--stop']);
  }
  const [first, ...later] = readFileSync(workspace.env.WITNESS, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  assert.ok(later.length > 0, 'an edit has the graph built again');
  for (const variables of later) assert.deepEqual(variables, first);
});

test.run();
