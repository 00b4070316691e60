import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { until } from '../../../../e2e/support/until.js';
import { APPROVE } from '../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { agentThat } from '../../../../tools/fixtures/lanes.js';
import { attemptsIn, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { originOf } from '../../../../tools/fixtures/remote.js';
import { repositoryAt } from '../../../../tools/fixtures/repository.js';
import { system } from '../system/current.js';
import { clearStaleLocks, openOperation } from './head.js';
import { findRepo } from './repo.js';

const run = (repo, play, options = {}, request = {}) =>
  runIn(repo, undefined, options, { agent: agentThat(play), ...request });
const works = ({ tree, title }) => tree.write({ [title]: '1' });

const SETTINGS = `[core]
  autocrlf = input
  safecrlf = true
  logAllRefUpdates = false
  commentChar = R
  quotePath = true
  abbrev = 4
  splitIndex = true
  untrackedCache = true
[trailer]
  separators = "=#"
[i18n]
  commitEncoding = ISO-8859-1
  logOutputEncoding = UTF-16
[color]
  ui = always
[log]
  showSignature = true
  follow = true
  decorate = full
[grep]
  patternType = perl
[diff]
  noprefix = true
  external = false
  relative = true
[status]
  showUntrackedFiles = no
  branch = true
[commit]
  cleanup = strip
  verbose = true
[merge]
  ff = false
[submodule]
  recurse = true
[user]
  useConfigOnly = true
`;
const VARIABLES = { GIT_LITERAL_PATHSPECS: '1', GIT_COMMITTER_DATE: '2001-01-01T00:00:00Z', GIT_DIFF_OPTS: '-u0' };

for (const worktree of [false, true]) {
  test(`unusual settings neither stop a run nor hide its diff from the architect${worktree ? ', in a worktree' : ''}`, async () => {
    const repo = plannedRepository(['Café']);
    const env = { ...repo.env, ...VARIABLES, GIT_CONFIG_GLOBAL: join(folderWith({ config: SETTINGS }), 'config') };
    const agent = agentThat(({ tree, access }) =>
      access === 'write' ? tree.write({ 'é.txt': 'NEW LINE\r\n' }) : APPROVE,
    );
    const options = { worktree, roles: ['coder', 'architect'] };
    const { outcome, message } = await runIn({ ...repo, env }, undefined, options, { agent });
    assert.equal(outcome, 'done', message);
    assert.match(agent.turns.at(-1).prompt, /\+NEW LINE/);
    assert.match(repo.subjects()[1], /Café$/);
  });

  test(`a sparse checkout takes work outside its cone, and loses nothing that it leaves out${worktree ? ', in a worktree' : ''}`, async () => {
    const origin = originOf(plannedRepository(['One'], { 'in/a': '1', 'out/b': '1' }));
    const [repo, colleague] = [origin.clone(), origin.clone()];
    repo.git('sparse-checkout', 'set', '--cone', '--sparse-index', 'in');
    const options = { worktree, push: true };
    await run(repo, ({ tree }) => tree.write({ 'new/c': 'parked', broken: '1' }), { ...options, maxIterations: 1 });
    repo.git('sparse-checkout', 'reapply');
    const play = ({ tree }) => {
      assert.equal(tree.read('new/c'), 'parked');
      tree.write({ broken: null, 'out/d': '1' });
      tree.git('add', '--sparse', 'out/d');
      colleague.git('pull', '-q');
      colleague.commit('colleague', { 'out/e': '1' });
      colleague.git('push', '-q');
    };
    const { outcome, message } = await run(repo, play, options);
    assert.equal(outcome, 'done', message);
    assert.equal(
      origin.git('ls-tree', '-r', '--name-only', 'HEAD', 'in', 'new', 'out'),
      'in/a\nnew/c\nout/b\nout/d\nout/e',
    );
    assert.equal(origin.git('show', 'HEAD:.ralph/iterations.jsonl').split('\n').length, 2);
    assert.deepEqual([repo.has('out/b'), repo.git('status', '--porcelain')], [false, '']);
  });
}

test('with core.ignoreStat, an edit to a tracked file is committed or refused by name, never dropped', async () => {
  const repo = plannedRepository(['One'], { a: 'old' });
  repo.git('config', 'core.ignoreStat', 'true');
  repo.git('update-index', '--assume-unchanged', 'a', 'PRD.md');
  const play = ({ tree }) => tree.write({ a: 'new' });
  const { message, remedy } = await run(repo, play);
  assert.match(message, /overlook.*PRD\.md/);
  for (const [, command] of remedy.matchAll(/"(git [^"]+)"/g))
    spawnSync(command, { shell: true, cwd: repo.root, env: repo.env });
  assert.equal((await run(repo, play)).outcome, 'done');
  assert.equal(repo.git('show', 'HEAD:a'), 'new');
});

const SIGNER = `#!/bin/sh
cat > /dev/null
if [ -e .git/fails ]; then exit 1; fi
if [ -e .git/waits ]; then echo $$ >> .git/signers; exec sleep 600; fi
printf "\\n[GNUPG:] SIG_CREATED \\n" >&2
printf -- "-----BEGIN PGP SIGNATURE-----\\n\\nx\\n-----END PGP SIGNATURE-----\\n"
`;

function signing() {
  const repo = plannedRepository(['One']);
  repo.write({ '.git/signer': SIGNER });
  repo.git('config', 'commit.gpgSign', 'true');
  repo.git('config', 'gpg.program', `${repo.root}/.git/signer`);
  return repo;
}

test('a signing program that starts to wait is ended with the run, and in recovery by the time limit', async () => {
  const repo = signing();
  const cancel = new AbortController();
  const waits = ({ tree }) => (tree.write({ a: '1' }), repo.write({ '.git/waits': '' }));
  void until(() => repo.has('.git/signers')).then(() => cancel.abort());
  assert.match((await run(repo, waits, {}, { signal: cancel.signal })).remedy, /Nothing is lost/);
  assert.equal((await run(repo, works, { timeout: '1s' })).outcome, 'timeout');
  assert.deepEqual(
    repo
      .read('.git/signers')
      .trim()
      .split('\n')
      .filter((pid) => system.isAlive(Number(pid))),
    [],
  );

  repo.write({ '.git/waits': null });
  assert.equal((await run(repo, works)).outcome, 'done');
  assert.equal(repo.git('show', 'HEAD:a'), '1');
});

test('nor does a filter that waits keep a run from stopping', async () => {
  const repo = plannedRepository(['One'], { '.gitattributes': 'a filter=waits' });
  repo.git('config', 'filter.waits.clean', `if mkdir '${repo.root}/.git/waited' 2> /dev/null; then sleep 600; fi; cat`);
  const cancel = new AbortController();
  void until(() => repo.has('.git/waited')).then(() => cancel.abort());
  const { outcome } = await run(repo, ({ tree }) => tree.write({ a: '1' }), {}, { signal: cancel.signal });
  assert.deepEqual([outcome, repo.git('show', `${attemptsIn(repo)[0]}:a`)], ['cancelled', '1']);
});

test("a stale lock on the remote's branch does not keep a clone from catching up", async () => {
  const origin = originOf(plannedRepository(['One']));
  const [repo, colleague] = [origin.clone(), origin.clone()];
  colleague.commit('colleague');
  colleague.git('push', '-q');
  repo.write({ '.git/refs/remotes/origin/main.lock': '' });
  const { outcome, message } = await run(repo, works, { push: true });
  assert.equal(outcome, 'done', message);
});

test('a key that stops signing costs no second agent call', async () => {
  const repo = signing();
  const { message, iterations } = await run(
    repo,
    ({ tree }) => (tree.write({ a: '1' }), repo.write({ '.git/fails': '' })),
  );
  assert.match(message, /set to sign commits, and cannot/);
  assert.deepEqual([iterations, repo.git('show', `${attemptsIn(repo)[0]}:a`)], [1, '1']);
});

for (const lock of ['index.lock', 'refs/heads/main.lock']) {
  for (const worktree of [false, true]) {
    test(`a stale ${lock} is cleared by the run that meets it${worktree ? ', from a worktree' : ''}`, async () => {
      const repo = plannedRepository(['One']);
      const play = (turn) => {
        works(turn);
        repo.write({ [`.git/${lock}`]: '' });
        utimesSync(join(repo.root, '.git', lock), 1, 1);
      };
      const { outcome, message, iterations } = await run(repo, play, { worktree });
      assert.deepEqual([outcome, iterations], ['done', 1], message);
    });
  }
}

test('the lock of a git commit whose editor is open is left alone', async () => {
  const repo = plannedRepository(['One'], { a: '1' });
  repo.write({ a: '2' });
  const env = {
    ...repo.env,
    GIT_EDITOR: 'touch .git/editing; while [ -e .git/editing ]; do sleep 0.05; done; echo mine >',
  };
  const identity = ['-c', 'user.name=u', '-c', 'user.email=u@example.invalid'];
  const commit = spawn('git', [...identity, 'commit', '-qa'], { cwd: repo.root, env, stdio: 'ignore' });
  await until(() => repo.has('.git/editing'));
  utimesSync(join(repo.root, '.git', 'index.lock'), 1, 1);
  await clearStaleLocks(findRepo(repo.root, repo.env), 'refs/heads/main');
  const wasKept = repo.has('.git/index.lock');
  repo.write({ '.git/editing': null });
  await until(() => commit.exitCode !== null);
  assert.deepEqual([wasKept, repo.subjects()], [true, ['start', 'mine']]);
});

for (const deleted of ['.', '.git']) {
  test(`when ${deleted} of the work tree is deleted, a repository in HOME is left alone and the run goes on`, async () => {
    const repo = plannedRepository(['One']);
    const home = repositoryAt(repo.env.HOME, repo.env);
    home.git('init', '-q');
    home.commit('dotfiles', { '.profile': '1' });
    const deletes = ({ tree }) => {
      rmSync(join(tree.root, deleted), { recursive: true });
      tree.write({ a: '1' });
      assert.throws(() => tree.git('add', '-A'), /not a git repository/);
    };
    const { outcome, message } = await run(repo, deletes);
    assert.deepEqual([outcome, repo.read('a')], ['done', '1'], message);
    assert.deepEqual([home.git('ls-files'), home.subjects(), attemptsIn(home)], ['.profile', ['dotfiles'], []]);
  });
}

test('an open cherry-pick is seen where it is a ref with no file, as with reftable', () => {
  const repo = plannedRepository(['One']);
  // Git 2.45 brought reftable. A packed ref has no file either.
  repo.write({ '.git/reftable/tables.list': '' });
  const found = () => openOperation(findRepo(repo.root, repo.env));
  assert.equal(found(), undefined);
  repo.git('update-ref', 'refs/CHERRY_PICK_HEAD', 'HEAD');
  assert.equal(found(), 'cherry-pick');
});

test.run();
