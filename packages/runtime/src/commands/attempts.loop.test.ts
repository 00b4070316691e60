import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { folderWith, type Files } from '../../../../tools/fixtures/folder.js';
import { plannedRepository, planOf, runIn } from '../../../../tools/fixtures/loop.js';
import { repositoryAt } from '../../../../tools/fixtures/repository.js';
import { parkAttempt } from '../git/attempts.js';
import { findRepo, withIdentity } from '../git/repo.js';
import { tryLock } from '../record/local/lock.js';
import { listAttempts, restoreAttempt, showAttempt } from './attempts.js';

const parked = plannedRepository(['Cart'], {
  'a.txt': 'one\n',
  'b.txt': 'mine\n',
  'gone.txt': 'x\n',
  'other/PRD.md': planOf('Other'),
});
test.before(async () => {
  const write = { 'a.txt': 'two\n', 'gone.txt': null, 'new/c.txt': 'swordfish-42\n', broken: 'yes' };
  await runIn(parked, scriptedAgent([{ write }]), { maxIterations: 2 });
});

function copy() {
  const root = folderWith();
  cpSync(parked.root, root, { recursive: true });
  return { ...repositoryAt(root, parked.env), here: { cwd: root, env: parked.env } };
}

test('lists an attempt, and shows it by id, ref or iteration, redacted and without the state files', async () => {
  const { here } = copy();
  const [attempt, ...others] = await listAttempts(here);
  assert.deepEqual(
    [attempt.plan, attempt.iteration, attempt.what, others],
    ['PRD.md', 2, 'attempt on phase 1 - Cart', []],
  );
  assert.deepEqual(await listAttempts({ ...here, options: { plan: 'other/PRD.md' } }), []);
  for (const name of [undefined, attempt.id, attempt.ref, '2']) {
    const { patch } = await showAttempt(name, { ...here, env: { ...here.env, A_TOKEN: 'swordfish-42' } });
    assert.match(patch, /-one\n\+two[^]*\+\[redacted\]/);
    assert.doesNotMatch(patch, /progress\.json|ralph_log|swordfish/);
  }
  await assert.rejects(showAttempt('--all', here), /There is no attempt "--all"/);
});

test('restores beside uncommitted work, and commits nothing', async () => {
  const repo = copy();
  const head = repo.git('rev-parse', 'HEAD');
  repo.write({ 'b.txt': 'staged\n' });
  repo.git('add', 'b.txt');
  repo.write({ 'b.txt': 'edited\n', 'new/mine.txt': 'kept' });
  const { files, conflicts } = await restoreAttempt(undefined, repo.here);
  assert.deepEqual([files, conflicts], [['a.txt', 'broken', 'gone.txt', 'new/c.txt'], []]);
  assert.deepEqual(repo.git('status', '--porcelain').split('\n'), [
    'M  a.txt',
    'MM b.txt',
    'A  broken',
    'D  gone.txt',
    'A  new/c.txt',
    '?? new/mine.txt',
  ]);
  assert.deepEqual(
    [repo.read('b.txt'), repo.git('show', ':b.txt'), repo.git('rev-parse', 'HEAD')],
    ['edited\n', 'staged', head],
  );
});

const IN_THE_WAY: Record<string, Files> = {
  'an edit': { 'a.txt': 'mine' },
  'an edit to a file that it deletes': { 'gone.txt': 'mine' },
  'a new file': { broken: 'mine' },
  'a file where it needs a folder': { new: 'mine' },
  'a folder where it needs a file': { 'broken/x': 'mine' },
  'an ignored file': { '.git/info/exclude': 'c.txt', 'new/c.txt': 'mine' },
  'a file in an ignored folder': { '.git/info/exclude': 'new/', 'new/c.txt': 'mine' },
  'an ignored folder where it needs a file': { '.git/info/exclude': 'broken/', 'broken/x': 'mine' },
};
for (const [what, files] of Object.entries(IN_THE_WAY)) {
  test(`never overwrites ${what}`, async () => {
    const repo = copy();
    repo.write(files);
    const before = repo.git('status', '--porcelain');
    await assert.rejects(restoreAttempt(undefined, repo.here), /would overwrite uncommitted work/);
    assert.deepEqual([repo.git('status', '--porcelain'), repo.read(Object.keys(files).at(-1) ?? '')], [before, 'mine']);
  });
}

test('never overwrites an edit that git was told to overlook, or one to a file that has moved', async () => {
  const hidden = copy();
  hidden.git('update-index', '--assume-unchanged', 'a.txt');
  hidden.write({ 'a.txt': 'mine' });
  await assert.rejects(restoreAttempt(undefined, hidden.here), /overwrit/);
  assert.equal(hidden.read('a.txt'), 'mine');

  const moved = copy();
  moved.commit('move', { 'a.txt': null, 'z.txt': 'one\n' });
  moved.write({ 'z.txt': 'mine' });
  await assert.rejects(restoreAttempt(undefined, moved.here), /overwrit/);
  assert.deepEqual([moved.read('z.txt'), moved.has('broken')], ['mine', false]);
});

test('leaves markers where later commits conflict, and then wants them resolved first', async () => {
  const repo = copy();
  repo.commit('later', { 'a.txt': 'three\n' });
  assert.deepEqual((await restoreAttempt(undefined, repo.here)).conflicts, ['a.txt']);
  assert.match(repo.read('a.txt'), /three\n=+\ntwo/);
  await assert.rejects(restoreAttempt(undefined, repo.here), /A conflict is open/);
});

test('never restores a tick', async () => {
  const repo = copy();
  repo.write({ 'PRD.md': repo.read('PRD.md').replace('[ ]', '[x]'), 'd.txt': '' });
  repo.git('add', '-A');
  const tree = repo.git('write-tree');
  repo.git('reset', '-q', '--hard');
  const message = 'Ralph iter 9: killed\n\nRalph-Plan: PRD.md\n';
  await parkAttempt(await withIdentity(findRepo(repo.root, repo.env)!), {
    base: 'HEAD',
    tree,
    name: 'x/9',
    message,
    secret: false,
  });
  const { files, changedPlan } = await restoreAttempt('9', repo.here);
  assert.deepEqual([files, changedPlan, repo.read('PRD.md')], [['d.txt'], true, planOf('Cart')]);
});

test('stays out of a tree in which a loop works', async () => {
  const repo = copy();
  tryLock(join(repo.root, '.git/ralph/trees/main/lock'), { loop: 'PRD.md', tag: 't' });
  await assert.rejects(restoreAttempt(undefined, repo.here), /The loop on PRD.md .* is working in this tree/);
});

test.run();
