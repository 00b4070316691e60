import assert from 'node:assert/strict';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { agentThat } from '../../../../../tools/fixtures/lanes.js';
import { planOf, plannedRepository, runIn } from '../../../../../tools/fixtures/loop.js';
import { skipped } from '../../checks/nx/tasks.js';

const run = (repo, play, options = {}, request = {}) =>
  runIn(repo, undefined, options, { agent: agentThat(play), ...request });
const works = ({ tree }) => tree.write({ a: '1' });

test('a baseline that times out stops the run before any agent call', async () => {
  const options = { verifyCmd: ['sleep 600'], verifyTimeout: '200ms' };
  const { outcome, message, remedy, iterations } = await run(plannedRepository(['One']), works, options);
  assert.deepEqual([outcome, iterations], ['failed', 0]);
  assert.match(`${message} ${remedy}`, /sleep 600 timed out.*watches/);
});

test('a test runner that would watch runs once, and sees no CI', async () => {
  const runner = '#!/bin/sh\ntest -z "$CI" || exit 1\ncase "$*" in *--watchAll=false) ;; *) sleep 600;; esac\n';
  const repo = plannedRepository(['One']);
  const env = { ...repo.env, PATH: `${folderWith({ 'react-scripts': runner })}:${repo.env.PATH}` };
  const { outcome, message } = await run({ ...repo, env }, works, { verifyCmd: ['react-scripts test'] });
  assert.equal(outcome, 'done', message);
});

test('a final check that fails only now and then costs two repairs, not ten', async () => {
  let isFinal = false;
  const onEvent = ({ type, scope }) => void (type === 'verify_start' && (isFinal = scope === 'final'));
  const checks = [{ name: 'moody', run: () => Promise.resolve({ passed: !isFinal }) }];
  const { outcome, message, iterations } = await run(plannedRepository(['One']), works, {}, { checks, onEvent });
  assert.deepEqual([outcome, iterations], ['stalled', 3]);
  assert.match(message, /passes and fails on the same files.*moody/);
});

test('a tick stands in a fixture that is named PRD.md, and not in a plan that Ralph has worked on there', async () => {
  const fixtures = ['examples/shop/PRD.md', 'test/fixtures/begun/PRD.md', 'spec/data/PRD.md'];
  const plans = ['docs/PRD.md', 'tests/PRD.md'];
  const holding = (paths, text) => Object.fromEntries(paths.map((path) => [path, text]));
  const repo = plannedRepository(['One'], {
    ...holding([...fixtures, ...plans], planOf('Open')),
    'test/fixtures/begun/progress.json': { iteration: 1 },
  });
  await run(repo, () => 'Not yet.', { plan: 'tests/PRD.md', maxIterations: 1 });
  const ticks = ({ tree }) => tree.write(holding([...fixtures, ...plans], planOf('Open').replace('[ ]', '[x]')));
  const { outcome, message } = await run(repo, ticks, { plan: 'PRD.md', proof: 'off' });
  assert.equal(outcome, 'done', message);
  assert.deepEqual(
    [...fixtures, ...plans].filter((path) => repo.read(path).includes('[x]')),
    fixtures,
  );
});

test("a long plan's objects are packed", async () => {
  const blobs = Object.fromEntries(Array.from({ length: 1500 }, (_, at) => [`data/${at}`, `${at}`]));
  const repo = plannedRepository(['One'], { ...blobs, 'progress.json': { iteration: 49 } });
  assert.equal((await run(repo, works)).outcome, 'done');
  assert.ok(parseInt(repo.git('count-objects')) < 100, repo.git('count-objects'));
});

test('a skipped task is named where its project or its target holds colons', () => {
  const graph = new Map(['shop', 'shop:api'].map((name) => [name, {}]));
  const ids = ['shop:api:test', 'shop:api:test:ci', 'shop:test:unit', 'shop:api:serve'];
  assert.deepEqual(
    ids.map((id) => skipped(id, ['test', 'test:unit'], graph)).map((task) => task && [task.project, task.name]),
    [['shop:api', 'shop:api:test'], ['shop:api', 'shop:api:test'], ['shop', 'shop:test:unit'], undefined],
  );
});

test.run();
