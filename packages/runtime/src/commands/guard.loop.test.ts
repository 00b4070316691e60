import assert from 'node:assert/strict';
import { test } from 'uvu';
import type { Files } from '../../../../tools/fixtures/folder.js';
import { attemptsIn, plannedRepository, planOf, runIn } from '../../../../tools/fixtures/loop.js';
import { bareEnv, repositoryWith } from '../../../../tools/fixtures/repository.js';
import { guardTree } from './guard.js';

const broken = async ({ root, env }, request = {}) =>
  (await guardTree({ cwd: root, env, ...request })).refusals.map(({ rule }) => rule);

test("counts staged, unstaged and new files but not Ralph's own, and leaves the index alone", async () => {
  const repo = plannedRepository(['One'], { 'constraints.json': { maxFilesChanged: 2 }, a: '0', b: '0' });
  repo.write({ a: '1', b: '1', 'PRD.md': planOf('Two'), 'progress.json': {}, '.ralph/context/x.md': '' });
  repo.git('add', 'a');
  assert.deepEqual(await broken(repo), []);
  repo.write({ c: '1' });
  const before = repo.git('status', '--porcelain');
  assert.deepEqual(await broken(repo), ['size']);
  assert.equal(repo.git('status', '--porcelain'), before);
});

test('with a base, a branch is judged by the limits that it started from', async () => {
  const repo = repositoryWith({ 'constraints.json': { denyPaths: ['vendor'] } });
  repo.git('switch', '-qc', 'work');
  repo.commit('loosen', { 'constraints.json': {}, 'vendor/a': '1' });
  assert.deepEqual(await broken(repo), []);
  assert.deepEqual(await broken(repo, { base: 'main' }), ['paths']);
  await assert.rejects(broken(repo, { base: 'gone' }), /--base: /);
});

test("takes a plan's own limits, and asks which where several have some", async () => {
  const limits = (name) => ({
    [`${name}/PRD.md`]: planOf('One'),
    [`${name}/constraints.json`]: { allowPaths: [name] },
  });
  const repo = repositoryWith({ ...limits('a'), ...limits('b') });
  repo.write({ 'a/x': '1' });
  assert.deepEqual(await broken(repo, { options: { plan: 'a/PRD.md' } }), []);
  assert.deepEqual(await broken(repo, { options: { workingDir: 'b' } }), ['paths']);
  await assert.rejects(broken(repo), /limits of their own/);
});

test("a run in a subfolder keeps to the limits at the workspace's root, as guard does", async () => {
  const repo = repositoryWith({ 'constraints.json': { denyPaths: ['app/x'] }, 'app/PRD.md': planOf('One') });
  const app = { root: `${repo.root}/app`, env: repo.env };
  const { events } = await runIn(app, undefined, { agentCommand: 'echo 1 > x', maxIterations: 1 });
  const refusals = events.flatMap((event) => (event.type === 'iteration_end' ? event.refusals : []));
  assert.deepEqual(
    refusals.map(({ rule }) => rule),
    ['paths'],
  );
  repo.write({ 'app/x': '1' });
  assert.deepEqual(await broken(app), ['paths']);
});

test('refuses a new secret even with no constraints', async () => {
  const repo = repositoryWith({ a: '0' });
  repo.write({ '.env': 'KEY=invented' });
  assert.deepEqual(await broken(repo), ['secrets']);
});

const CART = {
  'package.json': { scripts: { test: 'node cart.test.js' } },
  'cart.js': 'exports.total = (a, b) => a + b;\n',
  'cart.test.js': "require('node:assert').equal(require('./cart.js').total(2, 3), 5);\n",
};

async function branchWith(files: Files, options = {}, start: Files = {}) {
  const repo = repositoryWith({ ...CART, ...start }, bareEnv({ PATH: process.env.PATH }));
  repo.git('switch', '-qc', 'work');
  repo.commit('work', files);
  repo.write({ 'staged.md': '' });
  repo.git('add', 'staged.md');
  const { root: cwd, env } = repo;
  const judgement = await guardTree({ cwd, env, base: 'main', options: { proof: 'report', ...options } });
  assert.deepEqual([repo.git('status', '--porcelain'), attemptsIn(repo)], ['A  staged.md', []]);
  return [judgement.refusals.map(({ rule }) => rule).join(), judgement.proof?.grade];
}

test('with proof, a branch that weakens a test or its script is refused, and leaves the tree as it was', async () => {
  const fault = { 'cart.js': 'exports.total = (a, b) => a * b;\n' };
  const loose = { ...fault, 'cart.test.js': CART['cart.test.js'].replace('equal', 'ok') };
  assert.deepEqual(await branchWith(fault), ['checks', undefined]);
  assert.deepEqual(await branchWith(loose), ['proof', undefined]);
  assert.deepEqual(await branchWith({ ...fault, 'package.json': { scripts: { test: 'true' } } }), [
    'changed-checks',
    undefined,
  ]);
  assert.deepEqual(await branchWith(loose, { allowCheckChanges: true }), ['', 'changed-expectations']);
});

test('a person who redefines a check is told of the flag that allows it', async () => {
  const repo = repositoryWith(CART, bareEnv({ PATH: process.env.PATH }));
  repo.write({ 'package.json': { scripts: { test: 'true' } } });
  const { notes } = await guardTree({ cwd: repo.root, env: repo.env, options: { proof: 'report' } });
  assert.match(notes.join(), /add --allow-check-changes/);
});

test('with proof, a branch that mends a failing test is proven, and require refuses one that shows nothing', async () => {
  const change = { 'cart.js': 'exports.total = (a, b) => b + a;\n' };
  assert.deepEqual(await branchWith(change, {}, { 'cart.js': 'exports.total = () => 0;\n' }), ['', 'proven']);
  assert.deepEqual(await branchWith(change, { proof: 'require' }), ['proof', 'unproven']);
});

test.run();
