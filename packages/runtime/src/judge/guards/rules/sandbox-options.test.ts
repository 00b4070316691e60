import assert from 'node:assert/strict';
import { test } from 'uvu';
import { sandboxOptions } from './sandbox-options.js';

const survey = (loops) => ({
  graph: new Map(
    Object.entries(loops).map(([name, options]) => [
      name,
      { name, targets: { ralph: { executor: 'ralph:loop', options } } },
    ]),
  ),
});
const nxJson = (options) => JSON.stringify({ plugins: [{ plugin: 'ralph', options }] });

function judged({ plugin = [{}, {}], loops = [{}, {}] }) {
  const texts = { textBefore: () => nxJson(plugin[0]), textAfter: () => nxJson(plugin[1]) };
  const facts = {
    files: [{ path: 'nx.json' }],
    workspace: '',
    ...texts,
    before: survey(loops[0]),
    after: survey(loops[1]),
  };
  return sandboxOptions.judge(facts).map(({ message }) => / in (.*)\. Only/.exec(message)[1]);
}

test("no phase may change the sandbox's options, in nx.json or in a target", () => {
  assert.ok(!sandboxOptions.liftable);
  assert.deepEqual(judged({ plugin: [{ sandbox: true }, {}] }), ['nx.json']);
  assert.deepEqual(judged({ plugin: [{}, { 'sandbox-host': 'example.com' }] }), ['nx.json']);
  assert.deepEqual(judged({ loops: [{ a: { sandbox: true } }, { a: {}, b: { sandboxWrite: '~' } }] }), [
    'a:ralph, b:ralph',
  ]);
});

test('other options, and a new loop with a policy that exists, are left to the other rules', () => {
  assert.deepEqual(judged({ plugin: [{ sandbox: true }, { maxCost: 1, sandbox: true }] }), []);
  assert.deepEqual(
    judged({ loops: [{ a: { sandbox: true } }, { a: { sandbox: true }, b: { sandbox: true }, c: {} }] }),
    [],
  );
});

test.run();
