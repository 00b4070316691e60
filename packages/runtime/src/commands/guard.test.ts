import assert from 'node:assert/strict';
import { test } from 'uvu';
import { planOf, plannedRepository } from '../../../../tools/fixtures/loop.js';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';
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

test('refuses a new secret even with no constraints', async () => {
  const repo = repositoryWith({ a: '0' });
  repo.write({ '.env': 'KEY=invented' });
  assert.deepEqual(await broken(repo), ['secrets']);
});

test.run();
