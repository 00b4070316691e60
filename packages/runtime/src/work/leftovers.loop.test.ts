import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { agentThat } from '../../../../tools/fixtures/lanes.js';
import { plannedRepository, planOf, runIn } from '../../../../tools/fixtures/loop.js';
import { repositoryAt } from '../../../../tools/fixtures/repository.js';

const KEPT = {
  '.aider.chat.history.md': '# chat\n',
  '.claude/settings.local.json': '{}\n',
  'node_modules/rate/index.js': 'module.exports = 1;\n',
  'env/pyvenv.cfg': 'home = /usr\n',
  'env/lib/six.py': 'x',
  'shop/__pycache__/cart.pyc': 'x',
};
const EMPTY = { '.bashrc': '', '.env': '', '.mcp.json': '', '.claude/commands': '' };
const workIn = (repo) =>
  repo.git('ls-files', ':!PRD.md', ':!progress.*', ':!failure.json', ':!ralph_log.md', ':!.ralph');

for (const options of [{ worktree: false }, { worktree: true }]) {
  test(`a tool's leftovers tick nothing, and are in no commit, with ${JSON.stringify(options)}`, async () => {
    const repo = plannedRepository(['One']);
    const agent = agentThat(({ tree, number }) => tree.write({ ...KEPT, ...EMPTY, ...(number > 1 && { a: '1' }) }));
    const { outcome, events } = await runIn(repo, undefined, options, { agent });
    const [first] = events.filter(({ type }) => type === 'iteration_end');
    assert.deepEqual([outcome, first.refusals.map(({ rule }) => rule)], ['done', ['no-change']]);
    assert.deepEqual([workIn(repo), repo.git('status', '--porcelain')], ['a', '']);
    if (!options.worktree) assert.deepEqual(Object.keys(KEPT).map(repo.read), Object.values(KEPT));
  });
}

test('an empty file that is meant, a fixture, and packages that the project commits are work', async () => {
  const repo = plannedRepository(['Add .hushlogin'], { 'node_modules/old/index.js': '' });
  const files = [
    '.hushlogin',
    'fixtures/node_modules/a.js',
    'logs/.gitkeep',
    'node_modules/new.js',
    'shop/__init__.py',
  ];
  const agent = agentThat(({ tree }) => tree.write(Object.fromEntries(files.map((path) => [path, '']))));
  assert.equal((await runIn(repo, undefined, {}, { agent })).outcome, 'done');
  assert.deepEqual(workIn(repo).split('\n'), [...files, 'node_modules/old/index.js'].sort());
});

test('a chat history that the project has committed ticks nothing either', async () => {
  const repo = plannedRepository(['One'], { '.aider.chat.history.md': '# chat\n' });
  const agent = agentThat(({ tree }) => tree.write({ '.aider.chat.history.md': '# chat\nmore\n' }));
  assert.equal((await runIn(repo, undefined, { maxIterations: 1 }, { agent })).phasesFinished, 0);
});

test('nor does the first commit of a repository take them', async () => {
  const repo = repositoryAt(folderWith({ 'PRD.md': planOf('One'), ...KEPT }));
  repo.git('init', '-q');
  const agent = agentThat(({ tree }) => tree.write({ a: '1' }));
  assert.deepEqual([(await runIn(repo, undefined, {}, { agent })).outcome, workIn(repo)], ['done', 'a']);
});

test('a link named node_modules is no work', async () => {
  const repo = plannedRepository(['One']);
  const agent = agentThat(({ cwd }) => symlinkSync(folderWith({}), join(cwd, 'node_modules')));
  const { phasesFinished } = await runIn(repo, undefined, { maxIterations: 1 }, { agent });
  assert.deepEqual([phasesFinished, workIn(repo), repo.git('status', '--porcelain')], [0, '', '']);
});

test.run();
