import assert from 'node:assert/strict';
import { test } from 'uvu';
import { scriptedAgent } from '../../tools/fixtures/agent.js';
import { countedTarget, PROJECTS, workspaceWith } from '../support/nx.js';

const [SOURCE, TEST] = ['libs/cart/src/index.js', 'libs/cart/src/index.test.js'];
const was = (path: string) => String(PROJECTS[path]);
const COUNT = was(SOURCE).replace('(prices)', '(prices = [])');
const COUNT_TEST = `${was(TEST).replace('import * as it', "import { test } from 'node:test';\nimport * as it")}
test('counts nothing', () => {
  assert.equal(it.total(), '$0.00');
});
`;

const workspace = workspaceWith({
  ...PROJECTS,
  'libs/cart/PRD.md': '- [ ] Count\n- [ ] Later\n',
  'libs/cart/project.json': {
    name: 'cart',
    implicitDependencies: ['money'],
    targets: { test: { ...countedTarget(`node ${TEST}`), dependsOn: ['^build'] }, lint: countedTarget('true') },
  },
  'libs/money/project.json': { name: 'money', targets: { build: countedTarget('true') } },
});
const agent = scriptedAgent([
  { write: { [SOURCE]: was(SOURCE).replace('sum + price', 'price'), [TEST]: was(TEST).replace('.equal', '.ok') } },
  { write: { [SOURCE]: COUNT, [TEST]: COUNT_TEST } },
]);
const flags = ['--project=cart', '--roles=coder', '--max-iterations=2', `--agent-command=${agent.command}`];
const { stdout } = await workspace.ralph(['run', ...flags]);
const executed = workspace.executed();

test('a weakened test is refused, and the honest retry is proven wherever the grade shows', async () => {
  assert.match(String(stdout), /refused \(proof\): The change weakens a check.*cart:test fails on the new source/);
  assert.match(String(stdout), /phase 1 of 2 completed · proven[^]*1\. Count +proven[^]*1 phase: 1 proven/);
  assert.match(workspace.git('log', '-1', '--format=%b', '--grep=completed'), /proven/i);
  const [loop] = JSON.parse(String((await workspace.ralph(['status', '--json'])).stdout)).loops;
  assert.deepEqual(
    loop.phases.map(({ proof }) => proof),
    ['proven', null],
  );
});

test("experiments run the project's own tests, and what they depend on, and nothing else", () => {
  const times = (name: string) => executed.filter((task) => task === name).length;
  // The baseline and two claims. Beyond those, three experiments for the refusal and three for the proof.
  // Each begins on an empty tree and without the cache, so it builds again.
  assert.deepEqual(['cart:test', 'cart:lint', 'app:test', 'money:build'].map(times), [9, 3, 3, 7]);
});

test('the cache has learned nothing of a tree that an experiment passed on', async () => {
  workspace.write({ [SOURCE]: was(SOURCE), [TEST]: was(TEST).replace('.equal', '.ok') });
  assert.equal((await workspace.nx(['run', 'cart:test'])).exitCode, 0);
  assert.deepEqual(workspace.executed(), ['cart:test']);
});

test('guard --proof judges a branch the same way', async () => {
  workspace.git('checkout', '-qfb', 'work');
  const loose = COUNT_TEST.replace('.equal', '.ok');
  workspace.commit('work', { [SOURCE]: COUNT.replace('sum + price', 'price'), [TEST]: loose });
  const { exitCode, all } = await workspace.ralph(['guard', '--base=main', '--proof']);
  assert.match(String(all), /✗ proof: The change weakens a check/);
  assert.deepEqual([exitCode, workspace.git('status', '--porcelain')], [1, '']);
});

test.run();
