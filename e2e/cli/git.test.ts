import assert from 'node:assert/strict';
import { test } from 'uvu';
import { repositoryWith } from '../../tools/fixtures/repository.js';
import { coder, exits, planOf, testOnBoth } from './runtimes.js';

testOnBoth('commits take the given subject and a tag, in which a title stays text', async (ralph) => {
  const title = 'Pay $(touch run) 100%d {phase} $& now';
  const repo = repositoryWith({ 'PRD.md': planOf(title) });
  const flags = ['--auto-commit-message=step %d, {phase}, {title}', '--auto-tag=ralph/iter-%d', '--diff-stat'];
  const agent = coder({ write: { 'src/pay.txt': '1\n' } });
  const { stdout } = await exits(0, ralph(repo, ['run', ...agent.flags, '--verify-cmd=true', ...flags]));
  assert.match(repo.subjects()[1], /^step 1, (phase_)?1, /);
  assert.ok(repo.subjects()[1].endsWith(title), repo.subjects()[1]);
  assert.equal(repo.git('cat-file', '-t', 'ralph/iter-1'), 'tag');
  assert.equal(repo.git('show', 'ralph/iter-1:src/pay.txt'), '1');
  assert.match(stdout, /src\/pay\.txt \| \+1 -0/);
  assert.match(repo.subjects()[2], /^step 1, , \w/, 'a commit of no phase has a title too');
  assert.ok(!repo.has('run'));
});

testOnBoth('a prompt commits only when asked to', async (ralph) => {
  const repo = repositoryWith({ a: '0' });
  const { flags } = coder({ write: { a: '1' } }, { write: { a: '2' } });
  await exits(0, ralph(repo, ['run', 'Go', ...flags]));
  assert.equal(repo.git('status', '--porcelain'), 'M a');
  repo.commit('mine');
  await exits(0, ralph(repo, ['run', 'Go', ...flags], { env: { RALPH_AUTO_COMMIT: 'true' } }));
  assert.deepEqual(repo.subjects(), ['start', 'mine', 'ralph: iteration 1']);
});

testOnBoth('a dirty tree refuses a plan under --no-worktree, unless nothing is to be committed', async (ralph) => {
  const repo = repositoryWith({ 'PRD.md': planOf('One') });
  repo.write({ 'draft.txt': 'mine' });
  const args = ['run', ...coder({ write: { a: '1' } }).flags, '--verify-cmd=true', '--no-worktree'];
  assert.match((await exits(1, ralph(repo, args))).stderr, /draft\.txt/);
  await exits(0, ralph(repo, [...args, '--no-auto-commit']));
  assert.deepEqual([repo.subjects(), repo.read('draft.txt'), repo.read('a')], [['start'], 'mine', '1']);
  assert.match(repo.read('PRD.md'), /\[x\] One/);
});

testOnBoth('failing work can be committed, and never ticks its phase', async (ralph) => {
  const repo = repositoryWith({ 'PRD.md': planOf('One') });
  const flags = ['--verify-cmd=test ! -f broken', '--auto-commit-on-failure', '-m', '1'];
  await exits(4, ralph(repo, ['run', ...coder({ write: { broken: 'yes' } }).flags, ...flags]));
  assert.equal(repo.git('show', 'HEAD:broken'), 'yes');
  assert.match(repo.read('PRD.md'), /\[ \] One/);
});

test.run();
