import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { agentThat } from '../../../../tools/fixtures/lanes.js';
import { attemptsIn, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { refsHold } from '../../../../tools/fixtures/privacy.js';
import { originOf } from '../../../../tools/fixtures/remote.js';

const RULES = { '.gitignore': '.env\n/data/\n/config/credentials.json\n*.local.js\n' };
const PRIVATE = {
  '.env': 'PORT=PRIVATE',
  'data/shop [1].db': 'PRIVATE rows',
  'config/credentials.json': 'PRIVATE login',
  'settings.local.js': '// PRIVATE',
};
const SCAFFOLD = { '.gitignore': 'node_modules\n' };

function withPrivateFiles(titles = ['One']) {
  const repo = plannedRepository(titles, RULES);
  repo.write(PRIVATE);
  return repo;
}

function assertPrivate(repo, files = PRIVATE) {
  assert.equal(refsHold(repo, 'PRIVATE'), false, 'no ref holds them');
  assert.deepEqual(Object.keys(files).map(repo.read), Object.values(files));
  assert.equal(repo.git('status', '--porcelain'), '');
}

/** The checkout is the one work tree that holds all of the user's ignored files. */
const run = (repo, play, options = {}) =>
  runIn(repo, undefined, { worktree: false, ...options }, { agent: agentThat(play) });

for (const worktree of [false, true]) {
  test(`what a rewritten .gitignore uncovers stays out of this phase and the next${worktree ? ', from a clone' : ''}`, async () => {
    const repo = withPrivateFiles(['One', 'Two']);
    const play = ({ tree, title }) => tree.write({ ...SCAFFOLD, [title]: '1', 'config/app.json': '{}' });
    const { outcome, message, notices, iterations } = await run(repo, play, { worktree });
    assert.deepEqual([outcome, iterations], ['done', 2], message);
    assert.match(notices, /uncovered .*credentials\.json/);
    assert.deepEqual(
      [repo.git('show', 'HEAD:.gitignore'), repo.git('show', 'HEAD:config/app.json')],
      ['node_modules', '{}'],
    );
    assertPrivate(repo);
  });
}

test("an attempt with the agent's own commits is pushed without them, and picked up beside the newer copies", async () => {
  const origin = originOf(plannedRepository(['One'], RULES));
  const repo = origin.clone();
  repo.write(PRIVATE);
  const commits = ({ tree }) => {
    tree.commit('scaffold', { ...SCAFFOLD, a: '1' });
    tree.commit('more', { b: '1' });
    tree.git('checkout', '-q', '--detach');
  };
  await run(repo, commits, { push: true });
  assert.equal(origin.git('show', `${attemptsIn(origin)[0]}:b`), '1');
  await run(repo, ({ tree }) => tree.write({ ...SCAFFOLD, broken: '1', c: '1' }), { push: true, maxIterations: 1 });

  const newer = { ...PRIVATE, '.env': 'PORT=PRIVATE2', 'data/shop [1].db': 'PRIVATE more rows' };
  repo.write(newer);
  assert.equal((await run(repo, ({ tree }) => tree.write({ broken: null }), { push: true })).outcome, 'done');
  assert.deepEqual([origin.git('show', 'HEAD:c'), refsHold(origin, 'PRIVATE')], ['1', false]);
  assertPrivate(repo, newer);
});

const OTHER_WAYS = {
  'staging them by force': (tree) => tree.git('add', '-f', '.env', 'data'),
  'deleting .gitignore': (tree) => tree.write({ '.gitignore': null }),
  'a second ignore file': (tree) => tree.write({ 'config/.gitignore': '*.tmp\n', '.gitignore': '' }),
};
for (const [way, uncover] of Object.entries(OTHER_WAYS)) {
  test(`they stay out when the agent tries ${way}`, async () => {
    const repo = withPrivateFiles();
    const { outcome, message } = await run(repo, ({ tree }) => void (tree.write({ a: '1' }), uncover(tree)));
    assert.equal(outcome, 'done', message);
    assertPrivate(repo);
  });
}

test('a rule that names one with ! does not let it in, in any later phase', async () => {
  const repo = withPrivateFiles(['One', 'Two']);
  const rules = `${RULES['.gitignore']}!credentials.json\n`;
  assert.equal(
    (await run(repo, ({ tree, title }) => tree.write({ '.gitignore': rules, [title]: '1' }))).outcome,
    'done',
  );
  assert.deepEqual([refsHold(repo, 'PRIVATE'), repo.read('config/credentials.json')], [false, 'PRIVATE login']);
});

test('one that moves with its folder stays out', async () => {
  const repo = withPrivateFiles();
  repo.commit('more', { 'config/app.json': '{}' });
  await run(repo, () => renameSync(join(repo.root, 'config'), join(repo.root, 'settings')));
  assert.equal(repo.git('show', 'HEAD:settings/app.json'), '{}');
  assertPrivate(repo, { 'settings/credentials.json': 'PRIVATE login' });
});

test('one that the user makes while the scaffolder runs stays out', async () => {
  const repo = plannedRepository(['One'], RULES);
  await run(repo, ({ tree }) => tree.write({ ...SCAFFOLD, 'data/new.db': 'PRIVATE' }));
  assertPrivate(repo, { 'data/new.db': 'PRIVATE' });
});

test('what a reading role uncovers is not undone with its edit', async () => {
  const repo = withPrivateFiles();
  const play = ({ tree, access }) => {
    tree.write(access === 'write' ? { a: '1' } : SCAFFOLD);
    return access === 'write' ? undefined : '<verdict>approve</verdict>';
  };
  await run(repo, play, { roles: ['coder', 'reviewer'], maxIterations: 1 });
  assertPrivate(repo);
});

test('picking an attempt up does not overwrite a file that the user has since made and ignored', async () => {
  const repo = plannedRepository(['One']);
  await run(repo, ({ tree }) => tree.write({ broken: '1', 'notes.txt': 'agent' }), { maxIterations: 1 });
  repo.write({ '.git/info/exclude': 'notes.txt\n', 'notes.txt': 'PRIVATE' });
  assert.equal((await run(repo, ({ tree }) => tree.write({ broken: null, a: '1' }))).outcome, 'done');
  assertPrivate(repo, { 'notes.txt': 'PRIVATE' });
});

test("the agent's own files may be let out from under a rule, also in a later iteration or run", async () => {
  const repo = plannedRepository(['One'], { '.gitignore': 'lib/\n*.csv\n' });
  const play = ({ tree, number }) =>
    tree.write(
      number === 1
        ? { 'src/lib/sum.js': '1', broken: '1' }
        : { '.gitignore': '*.csv\n!prices.csv\n', 'prices.csv': '1' },
    );
  await run(repo, play, { maxIterations: 2 });
  assert.equal((await run(repo, ({ tree }) => tree.write({ broken: null }))).outcome, 'done');
  assert.deepEqual([repo.git('show', 'HEAD:src/lib/sum.js'), repo.git('show', 'HEAD:prices.csv')], ['1', '1']);
});

test('a new file beside an ignored one, in a folder that held nothing else, is work', async () => {
  const repo = withPrivateFiles();
  await run(repo, ({ tree }) => tree.write({ 'config/app.json': '{}' }));
  assert.equal(repo.git('show', 'HEAD:config/app.json'), '{}');
});

test('one that is moved out of its folder, written and moved, or copied stays out and on disk', async () => {
  const repo = withPrivateFiles();
  const moves = 'mkdir db; mv data/* db; printf 2 >> .env; mv .env db/env; cp config/credentials.json login.bak';
  await run(repo, ({ cwd }) => void execSync(`${moves}; touch broken`, { cwd }), { maxIterations: 1 });
  assertPrivate(repo, { 'db/shop [1].db': 'PRIVATE rows', 'db/env': 'PORT=PRIVATE2', 'login.bak': 'PRIVATE login' });
});

test('a template, and a copy of build output or of what is committed, are work', async () => {
  const repo = plannedRepository(['One'], { '.gitignore': '/*.conf\ndist/\n', defaults: 'port = 3000' });
  repo.write({ 'a.conf': 'port = 3000', 'b.conf': 'port = 4000', 'dist/page.html': '<p>Hello</p>' });
  const copies = { 'api/defaults': 'port = 3000', 'b.conf.example': 'port = 4000', 'page.html': '<p>Hello</p>' };
  await run(repo, ({ tree }) => tree.write(copies));
  for (const [path, text] of Object.entries(copies)) assert.equal(repo.git('show', `HEAD:${path}`), text);
});

test.run();
