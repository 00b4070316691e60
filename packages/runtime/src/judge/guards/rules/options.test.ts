import assert from 'node:assert/strict';
import { test } from 'uvu';
import { sandboxOptions } from './options.js';
import { folderWith } from '../../../../../../tools/fixtures/folder.js';

const survey = (loops) => ({
  graph: new Map(
    Object.entries(loops).map(([name, options]) => [
      name,
      { name, targets: { ralph: { executor: 'ralph:loop', options } } },
    ]),
  ),
});
const root = folderWith({ 'node_modules/looper/package.json': { name: 'nx-ralph' } });

function judged({ plugin = [{}, {}], loops = [{}, {}], name = 'ralph' }) {
  const nxJson = (options) => JSON.stringify({ plugins: [{ plugin: name, options }] });
  const texts = { textBefore: () => nxJson(plugin[0]), textAfter: () => nxJson(plugin[1]) };
  const facts = {
    files: [{ path: 'nx.json' }],
    root,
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

test('the plugin is known under any name that it is installed as', () => {
  assert.deepEqual(judged({ plugin: [{}, { sandbox: false }], name: 'looper' }), ['nx.json']);
  assert.deepEqual(judged({ plugin: [{}, { sandbox: false }], name: 'other' }), []);
});

test.run();
