import assert from 'node:assert/strict';
import { join } from 'node:path';
import picomatch from 'picomatch';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { findPlan, PLAN_GLOB, planHome } from './find.js';

for (const name of ['PRD.md', 'prd.md', 'Prd.JSON', 'scripts/ralph/prd.json', 'Scripts/Ralph/PRD.json']) {
  test(`finds ${name}, on disk and by its path`, () => {
    const folder = folderWith({ [name]: '', 'README.md': '' });
    assert.equal(findPlan(folder), join(folder, name));
    assert.deepEqual([planHome(name), planHome(`apps/web/${name}`)], ['.', 'apps/web']);
    assert.ok([name, `apps/web/${name}`].every((path) => picomatch(PLAN_GLOB)(path)));
  });
}

test('takes nothing else for a plan', () => {
  const folder = folderWith({ 'old-prd.md': '', 'prd.md/a': '', scripts: '', 'docs/PRD.md': '' });
  assert.deepEqual([findPlan(folder), findPlan(join(folder, 'none'))], [undefined, undefined]);
  assert.deepEqual([planHome('old-prd.md'), planHome('a/prd.json.bak')], [undefined, undefined]);
});

test('names both of two candidates', () => {
  const folder = folderWith({ 'PRD.md': '', 'scripts/ralph/prd.json': '' });
  assert.throws(() => findPlan(folder), /more than one plan: .*PRD\.md and .*prd\.json/);
});

test.run();
