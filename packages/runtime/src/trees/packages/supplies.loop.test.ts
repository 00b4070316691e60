import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import { folderWith, writeFiles } from '../../../../../tools/fixtures/folder.js';
import { agentThat, worktreesOf } from '../../../../../tools/fixtures/lanes.js';
import { attemptsIn, plannedRepository, planOf, runIn } from '../../../../../tools/fixtures/loop.js';
import { bareEnv, repositoryAt, repositoryWith } from '../../../../../tools/fixtures/repository.js';
import { findRepo } from '../../git/repo.js';
import { which } from '../../process/which.js';
import { treesHomeOf } from '../../record/local/folders.js';
import { environmentIn } from '../environment.js';

const inWorktree = (repo, agent, options = {}) => runIn(repo, undefined, { worktree: true, ...options }, { agent });
const npm = ({ root, env }, ...args) => execFileSync('npm', ['install', '--no-audit', ...args], { cwd: root, env });

function offline(env) {
  const bin = folderWith({
    npm: `#!/bin/sh\nexec '${which('npm', process.env)}' --offline --no-update-notifier "$@"\n`,
  });
  return { ...env, PATH: `${bin}:${env.PATH}` };
}

test('a worktree gets the ignored files that checks and hooks need, and no others', async () => {
  const repo = plannedRepository(['One'], {
    '.gitignore': 'node_modules/\n.env*\ndist\ngenerated\n',
    '.worktreeinclude': 'generated/api\n',
    '.husky/pre-commit': 'echo ran >> "$HOME/hook.log"\n',
    'app/index.js': '',
  });
  const needed = ['node_modules/a/i', 'app/node_modules/b/i', '.env', 'app/.env.local', 'generated/api/client'];
  const others = ['dist/node_modules/c/i', 'dist/.env', 'generated/other', '.npmrc'];
  repo.write(Object.fromEntries([...needed, ...others].map((path) => [path, 'mine'])));
  repo.write({ '.husky/_/.gitignore': '*', '.husky/_/pre-commit': '#!/bin/sh\n. .husky/pre-commit\n' });
  repo.write({ '.gitignore': `${repo.read('.gitignore')}.npmrc\n` });
  repo.git('config', 'core.hooksPath', '.husky/_');

  const agent = agentThat(({ tree }) => {
    assert.deepEqual([...needed, ...others].filter(tree.has), [...needed, '.npmrc']);
    tree.write({ a: '1', ...Object.fromEntries(needed.map((path) => [path, 'overwritten'])) });
  });
  const { outcome, message } = await inWorktree(repo, agent);
  assert.equal(outcome, 'done', message);
  assert.deepEqual(new Set(needed.map(repo.read)), new Set(['mine']));
  assert.equal(readFileSync(join(repo.env.HOME, 'hook.log'), 'utf8'), 'ran\n');
  assert.doesNotMatch(repo.git('ls-files'), /env|npmrc|node_modules|_\//);
});

test('an edit among the packages reaches neither a check nor the next run, and old trees are removed', async () => {
  const repo = plannedRepository(['One', 'Two'], { '.gitignore': 'node_modules\n' });
  repo.write({ 'node_modules/a/kept': '1', 'node_modules/a/patched': '1', 'node_modules/b/upgraded': '1' });
  const seen = [];
  const agent = agentThat(({ tree, title }) => {
    seen.push([statSync(join(tree.root, 'node_modules/a/kept')).ctimeMs, tree.read('node_modules/a/patched')]);
    tree.write({ [title]: tree.read('node_modules/b/upgraded'), 'node_modules/a/patched': '2' });
  });
  const verifyCmd = ['grep 1 node_modules/a/patched && echo 3 > node_modules/a/patched && mkdir node_modules/.cache'];
  await inWorktree(repo, agent, { verifyCmd, maxPhases: 1 });
  const forgotten = join(dirname(treesHomeOf(repo)), 'another-repository', '1');
  writeFiles(forgotten, { 'slot.json': '', 'work/file': '' });
  utimesSync(join(forgotten, 'slot.json'), 0, Date.now() / 1000 - 8 * 86_400);
  repo.write({ 'node_modules/b/upgraded': '2' });

  assert.equal((await inWorktree(repo, agent, { verifyCmd })).outcome, 'done');
  assert.deepEqual(seen, [seen[0], seen[0]]);
  assert.deepEqual([repo.read('Two'), repo.read('node_modules/a/patched')], ['2', '1']);
  assert.deepEqual([readdirSync(treesHomeOf(repo)), existsSync(join(forgotten, 'work'))], [['1'], false]);
});

test("a folder that is committed after a run gets its packages, without the user's build records", async () => {
  const repo = plannedRepository(['One', 'Two'], { '.gitignore': 'node_modules\n' });
  repo.write({ 'web/index.js': '', 'web/node_modules/a/i': '1', 'web/node_modules/.tmp/app.tsbuildinfo': '' });
  const agent = agentThat(({ tree, title }) => tree.write({ [title]: '1' }));
  await inWorktree(repo, agent, { maxPhases: 1 });
  repo.commit('add web');

  const verifyCmd = ['[ "$(ls -A web/node_modules)" = a ]'];
  const { outcome, message } = await inWorktree(repo, agent, { verifyCmd, maxIterations: 1 });
  assert.equal(outcome, 'done', message);
});

test("a lock file that is left over in a workspace's member starts no install, and one outside does", async () => {
  const repo = plannedRepository(['One'], {
    '.gitignore': 'node_modules\n',
    'pnpm-workspace.yaml': 'packages:\n  - docs\n',
    ...Object.fromEntries(['docs', 'site'].map((folder) => [`${folder}/pnpm-lock.yaml`, 'old'])),
  });
  repo.write({ 'docs/node_modules/a/i': '1', 'site/node_modules/a/i': '1' });
  const bin = folderWith({ pnpm: '#!/bin/sh\nbasename "$PWD" >> "$HOME/installs"\n' });
  repo.env.PATH = `${bin}:${repo.env.PATH}`;
  await inWorktree(
    repo,
    agentThat(({ tree }) => tree.write({ a: '1' })),
  );
  assert.deepEqual([...new Set(readFileSync(join(repo.env.HOME, 'installs'), 'utf8').match(/\w+/g))], ['site']);
});

test("a submodule's folders on PATH lead to the tree, and those that git ignores to the checkout too", async () => {
  const library = repositoryWith({ '.gitignore': 'built\n', 'bin/tool': '' });
  const repo = plannedRepository(['One']);
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library.root, 'vendor');
  const env = { PATH: `${repo.root}/vendor/bin:${repo.root}/vendor/built` };
  const { PATH } = await environmentIn(findRepo(repo.root, repo.env), '/tree', env, { workspace: '' });
  assert.equal(PATH, `/tree/vendor/bin:/tree/vendor/built:${repo.root}/vendor/built`);
});

test("a link that replaces the packages is not followed into the checkout's", async () => {
  const repo = plannedRepository(['One'], { '.gitignore': 'node_modules\n' });
  repo.write({ 'node_modules/a/i': '1' });
  const verifyCmd = [`[ ! -L node_modules ] && rm -r node_modules && ln -s '${repo.root}/.git/../node_modules'`];
  const agent = agentThat(({ tree }) => tree.write({ a: '1' }));
  const { outcome } = await inWorktree(repo, agent, { verifyCmd });
  assert.deepEqual([outcome, repo.read('node_modules/a/i')], ['done', '1']);
});

test('a check that names the checkout by its full path tests the change', async () => {
  const repo = plannedRepository(['One']);
  repo.write({ 'check.sh': '#!/bin/sh\ncd "$(dirname "$0")" && test ! -e broken\n' });
  const agent = agentThat(({ tree }) => tree.write({ broken: '1' }));
  const verifyCmd = [`sh ${repo.root}/check.sh`, `cd ${repo.root} && test ! -e broken`];
  const { events } = await inWorktree(repo, agent, { verifyCmd, maxIterations: 1, retryChecks: 0 });
  const results = events.flatMap(({ type, checks }) =>
    type === 'verify_end' ? [checks.map(({ status }) => status)] : [],
  );
  assert.deepEqual(results, [
    ['passed', 'passed'],
    ['failed', 'failed'],
  ]);
});

for (const flags of [[], ['--no-package-lock']]) {
  test(`dependencies beside the checkout install in both trees, ${flags[0] ? 'with no' : 'with a'} lock file`, async () => {
    const outer = folderWith({
      'tool/package.json': { name: 'tool', version: '1.0.0' },
      'package/package.json': { name: 'packed', version: '1.0.0' },
      'shop/package.json': { name: 'shop', dependencies: { tool: 'file:../tool', packed: 'file:../packed.tgz' } },
      'shop/extra/package.json': { name: 'extra', version: '1.0.0' },
      'shop/.gitignore': 'node_modules\n',
      'shop/PRD.md': planOf('One'),
    });
    execFileSync('tar', ['-czf', 'packed.tgz', 'package'], { cwd: outer });
    const repo = repositoryAt(join(outer, 'shop'), offline(bareEnv()));
    repo.git('init', '-qb', 'main');
    npm(repo, ...flags);
    repo.commit('install');

    const agent = agentThat(({ tree }) => void npm(tree, ...flags, './extra'));
    const verifyCmd = ['cat node_modules/tool/package.json node_modules/packed/package.json'];
    verifyCmd.push('! grep extra package.json || [ -e node_modules/extra ]');
    const { outcome, message, notices } = await inWorktree(repo, agent, { verifyCmd, maxIterations: 1 });
    assert.equal(outcome, 'done', message);
    assert.doesNotMatch(notices, /failed/);
    assert.doesNotMatch(repo.git('show', 'HEAD:', 'HEAD', 'HEAD~'), /\.\.\/\.\./);
    assert.equal(repo.has('package-lock.json'), flags.length === 0);
  });
}

test('packages follow the lock file: of the agent, of a branch that moves, and where the user has not installed', async () => {
  const manifest = (...names) => ({
    name: 'shop',
    dependencies: Object.fromEntries(names.map((name) => [name, `file:vendor/${name}`])),
  });
  const planned = plannedRepository(['One', 'Two', 'Three'], {
    '.gitignore': 'node_modules\n',
    'package.json': manifest('a'),
    ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`vendor/${name}/package.json`, { name, version: '1.0.0' }])),
  });
  const repo = repositoryAt(planned.root, offline(planned.env));
  npm(repo);
  repo.commit('lock');

  const agent = agentThat(({ tree, title }) => {
    tree.write({ [title]: '1' });
    if (title === 'Three') return assert.ok(tree.has('node_modules/c'));
    const [where, ...names] = title === 'One' ? [tree, 'a', 'b'] : [repo, 'a', 'b', 'c'];
    where.write({ 'package.json': manifest(...names) });
    npm(where, '--package-lock-only');
    if (where === repo) repo.commit('add c');
  });
  const verifyCmd = [
    'for name in a b c; do ! grep -q "vendor/$name" package.json || [ -e node_modules/$name ] || exit 1; done',
  ];
  const first = await inWorktree(repo, agent, { verifyCmd, maxPhases: 2 });
  const installs = ({ notices }) => notices.match(/Running "npm install/g).length;
  assert.deepEqual([first.outcome, first.iterations, installs(first)], ['max-phases', 2, 3]);
  assert.ok(first.notices.includes(`${repo.root}/node_modules are behind package-lock.json`), first.notices);
  const second = await inWorktree(repo, agent, { verifyCmd });
  assert.deepEqual([second.outcome, installs(second)], ['done', 2]);
  assert.deepEqual([repo.has('node_modules/b'), repo.git('status', '--porcelain')], [false, '']);
});

test('a submodule is there, follows the branch, and work inside it outlives the worktree', async () => {
  const library = repositoryWith({ version: '1' });
  const repo = plannedRepository(['One', 'Two']);
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library.root, 'vendor');
  repo.commit('add vendor');
  const vendor = repositoryAt(join(repo.root, 'vendor'));
  const agent = agentThat(({ tree, title }) => {
    tree.write({ [title]: tree.read('vendor/version') });
    if (title === 'Two') return tree.write({ 'vendor/patch': 'precious' });
    vendor.commit('next', { version: '2' });
    repo.commit('move vendor');
  });
  const { outcome, message, notices } = await inWorktree(repo, agent, { maxIterations: 2 });
  assert.equal(outcome, 'max-iterations', message);
  assert.match(repo.read('ralph_log.md'), /Refused \(submodule-edits\)/);
  assert.deepEqual([repo.read('One'), repo.git('show', `${attemptsIn(repo)[0]}:Two`)], ['1', '2']);
  assert.deepEqual(
    [repo.git('rev-parse', 'HEAD:vendor'), vendor.has('patch')],
    [vendor.git('rev-parse', 'HEAD'), false],
  );
  const [, shelter] = /the work in vendor\. It is kept in (.+)\.$/m.exec(notices);
  assert.deepEqual([readFileSync(join(shelter, 'vendor/patch'), 'utf8'), worktreesOf(repo)], ['precious', []]);
});

test.run();
