import assert from 'node:assert/strict';
import { test } from 'uvu';
import { scriptedAgent } from '../../tools/fixtures/agent.js';
import { BREAKS_CART, projectAt, PROJECTS, workspaceWith } from '../support/nx.js';

const PLAN = '1. [ ] Work\n';

const flagsFor = (agent: { command: string }) => [`--agent-command=${agent.command}`, '--roles=coder'];

test("a change that breaks a dependent's test is not committed, and the next prompt holds the failure", async () => {
  const workspace = workspaceWith({ ...PROJECTS, 'libs/money/PRD.md': PLAN });
  const mended = `${workspace.read('libs/money/src/index.js')}export const CENTS = 100;\n`;
  const agent = scriptedAgent([{ write: BREAKS_CART }, { write: { 'libs/money/src/index.js': mended } }]);

  const { exitCode, all } = await workspace.nx(['run', 'money:ralph', ...flagsFor(agent)]);
  assert.equal(exitCode, 0, String(all));
  assert.match(agent.calls()[1]?.prompt ?? '', /cart:test[^]*1\.50 USD/);
  assert.equal(workspace.git('log', '--format=%s', '-GUSD', '--', 'libs/money/src'), '');
  assert.equal(
    workspace.git('log', '-1', '--format=%s', '--', 'libs/money/src'),
    'Ralph iter 2: completed phase 1 - Work',
  );
  assert.ok(!workspace.executed().includes('unrelated:test'));
});

test('breaking a root file that a test reads but does not declare is caught', async () => {
  const workspace = workspaceWith({
    ...projectAt('apps/app', { source: "export * from '../../../rates.js';", test: 'assert.equal(it.tax, 20);' }),
    'rates.js': 'export const tax = 20;\n',
    'apps/app/PRD.md': PLAN,
  });
  const agent = scriptedAgent([{ write: { 'rates.js': 'export const tax = 0;\n' } }]);

  const { exitCode, all } = await workspace.nx(['run', 'app:ralph', ...flagsFor(agent), '--max-iterations=1']);
  assert.equal(exitCode, 1, String(all));
  assert.match(String(all), /app:test[^]*max-iterations/);
  assert.deepEqual([workspace.read('rates.js'), workspace.read('apps/app/PRD.md')], ['export const tax = 20;\n', PLAN]);
  assert.equal(workspace.git('status', '--short'), '');
});

test('nx affected runs the loops of the affected projects alone, one after another', async () => {
  const roots = { app: 'apps/app', cart: 'libs/cart', money: 'libs/money', unrelated: 'libs/unrelated' };
  const plans = Object.values(roots).map((root) => [`${root}/PRD.md`, PLAN]);
  const workspace = workspaceWith({ ...PROJECTS, ...Object.fromEntries(plans) });
  workspace.commit('Touch cart', { 'libs/cart/src/note.js': 'export {};\n' });
  const steps = Object.entries(roots).map(([name, root]) => [
    `${name}/coder`,
    [{ write: { [`${root}/src/new.js`]: name } }],
  ]);
  const agent = scriptedAgent(Object.fromEntries(steps));

  const command = ['affected', '--target=ralph', '--base=HEAD~1', '--parallel=4', '--output-style=stream'];
  const { exitCode, all } = await workspace.nx([...command, ...flagsFor(agent)], { env: { CI: 'true' } });
  assert.equal(exitCode, 0, String(all));
  const order = agent.calls().map(({ env }) => env.RALPH_PROJECT as keyof typeof roots);
  assert.deepEqual(order.toSorted(), ['app', 'cart']);
  assert.equal(String(all).match(/<RALPH_DONE>/g)?.length, 2);
  // Every commit is one loop's alone, and the second loop's all come after the first's.
  const touched = workspace.git('log', '--reverse', '--format=', '--name-only', 'HEAD', '--not', ':/Touch cart');
  const folders = touched.split(/\n+/).map((path) => path.split('/', 2).join('/'));
  assert.deepEqual(
    folders.filter((folder, at) => folder !== folders[at - 1]),
    order.map((name) => roots[name]),
  );
  assert.equal(workspace.git('status', '--short'), '');
});

test.run();
