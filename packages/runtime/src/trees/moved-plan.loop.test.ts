import assert from 'node:assert/strict';
import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { agentThat } from '../../../../tools/fixtures/lanes.js';
import { planOf, runIn } from '../../../../tools/fixtures/loop.js';
import { originOf } from '../../../../tools/fixtures/remote.js';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';

const [OLD, NEW] = ['apps/shop/PRD.md', 'sites/store/PRD.md'];
const shop = () =>
  repositoryWith({
    [OLD]: planOf('Before', 'Move', 'After'),
    'apps/shop/AGENTS.md': '- MAX_FAILURE_RETRIES: 4\n',
    'apps/shop/src/cart.js': 'cart\n',
  });
const mover = (more = {}) =>
  agentThat(({ tree, cwd, title, number }) => {
    if (title !== 'Move') return tree.write({ [title]: title });
    if (number > 1) return tree.write({ broken: null });
    mkdirSync(join(cwd, 'sites'));
    renameSync(join(cwd, 'apps/shop'), join(cwd, 'sites/store'));
    tree.write(more);
  });

for (const options of [{}, { worktree: true }, { autoCommit: false }, { push: true }]) {
  test(`a plan moves with its folder, and closes there, with ${JSON.stringify(options)}`, async () => {
    const origin = originOf(shop());
    const repo = origin.clone();
    const { outcome, iterations, notices } = await runIn(
      repo,
      undefined,
      { plan: OLD, ...options },
      { agent: mover() },
    );
    assert.deepEqual([outcome, iterations, repo.has('apps')], ['done', 3, false]);
    assert.doesNotMatch(notices, /Undid/);
    assert.equal(repo.read(NEW).match(/\[x\]/g).length, 3);
    assert.equal(repo.read('sites/store/AGENTS.md'), '- MAX_FAILURE_RETRIES: 4\n');
    if (options.autoCommit !== false) assert.equal(repo.git('status', '--porcelain'), '');
    if (options.push) assert.equal(origin.git('rev-parse', 'main'), repo.git('rev-parse', 'main'));
    assert.match((await runIn(repo, undefined, { plan: NEW, ...options })).message, /closed already/);
  });
}

test('a refused move leaves the plan where it was, and the agent cannot tick the copy', async () => {
  const repo = shop();
  const agent = mover({ broken: 'yet', [NEW]: planOf('Before', 'Move', 'After').replaceAll('[ ]', '[x]') });
  await runIn(repo, undefined, { plan: OLD, maxIterations: 2 }, { agent });
  assert.deepEqual([repo.has(OLD), repo.has('sites'), repo.git('status', '--porcelain')], [true, false, '']);

  await runIn(repo, undefined, { plan: OLD, maxIterations: 1 }, { agent });
  assert.deepEqual([repo.has('apps'), repo.read(NEW).match(/\[x\]/g).length], [false, 2]);
  assert.equal((await runIn(repo, undefined, { plan: NEW }, { agent })).outcome, 'done');
});

test.run();
