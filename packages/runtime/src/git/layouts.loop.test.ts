/** Repositories that are more than a plain clone. Where the machine has the sandbox, they are worked on inside it. */
import assert from 'node:assert/strict';
import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { originOf, serveOrigin } from '../../../../tools/fixtures/remote.js';
import { bareEnv, repositoryAt, repositoryWith } from '../../../../tools/fixtures/repository.js';
import { agentThatRuns, hasSandbox } from '../../../../tools/fixtures/sandbox.js';
import { systemHas } from '../../../../tools/test/needs.js';

const sandbox = hasSandbox();
const COMMIT = 'git -c user.name=a -c user.email=a@example.invalid commit -q';
const hasGit = (name) =>
  systemHas(`git-${name}`, spawnSync('git', [name, 'version'], { env: bareEnv() }).status === 0, name);

/** Any command of the script that fails keeps the agent from claiming its phase. */
async function finish(repo, script, options = {}) {
  const agentCommand = `set -e; ${agentThatRuns(script).replace('"$TMPDIR/prompt"', '/dev/null')}`;
  const { outcome, message, events } = await runIn(repo, undefined, {
    sandbox,
    agentCommand,
    maxIterations: 1,
    ...options,
  });
  const said = events.filter(({ type }) => /^(iteration_end|role_end|notice)$/.test(type));
  assert.equal(outcome, 'done', `${message}\n${JSON.stringify(said)}`);
}

if (hasGit('lfs')) {
  test('LFS files have their content in both trees, in the checkout and on the remote', async () => {
    const origin = originOf(plannedRepository(['Logo'], { '.gitattributes': '*.dat filter=lfs -text\n' }));
    const served = await serveOrigin(origin, { 'invented-token': 'write' });
    const repo = origin.clone();
    repo.git('lfs', 'install', '--local');
    repo.git('remote', 'set-url', 'origin', served.url.replace('//', '//user:invented-token@'));
    repo.commit('old logo', { 'old.dat': 'pixels' });
    // The server runs in this process.
    await promisify(execFile)('git', ['push', '-q'], { cwd: repo.root, env: repo.env });

    const script = 'rm old.dat; git checkout -q old.dat; { cat old.dat; printf +; } > new.dat';
    await finish(repo, script, { push: true, verifyCmd: ['! grep oid *.dat'] });
    served.close();
    assert.deepEqual([...served.lfs.values()].map(String).sort(), ['pixels', 'pixels+']);
    assert.match(origin.git('show', 'main:new.dat'), /^oid sha256:/m);
    assert.deepEqual([repo.read('new.dat'), repo.git('status', '--short')], ['pixels+', '']);
  });
}

if (hasGit('crypt')) {
  test('files of git-crypt are plain in both trees, which have no key, and encrypted in the commit', async () => {
    const repo = plannedRepository(['One']);
    repo.git('crypt', 'init');
    repo.commit('vault', { '.gitattributes': '*.vault filter=git-crypt diff=git-crypt\n', 'a.vault': 'plain\n' });
    const script = `echo more >> a.vault; git checkout -q .; git reset -q --hard; ${COMMIT} --allow-empty -am mine`;
    await finish(repo, `test ! -e .git/git-crypt; ${script}`, {
      verifyCmd: ['grep plain a.vault && test ! -e .git/git-crypt && git status'],
    });
    assert.match(repo.git('cat-file', 'blob', 'HEAD:a.vault'), /^\0GITCRYPT\0/);
    assert.deepEqual([repo.read('a.vault'), repo.git('status', '--short')], ['plain\nmore\n', '']);
  });
}

test('a tracked link with an absolute target in the checkout refuses the start, and other links do not', async () => {
  const repo = plannedRepository(['One'], { 'lib/a': 'mine' });
  const linkTo = (target) => {
    rmSync(join(repo.root, 'link'), { force: true });
    symlinkSync(target, join(repo.root, 'link'));
    repo.commit('link');
  };
  symlinkSync(folderWith(), join(repo.root, 'elsewhere'));
  linkTo(join(repo.root, 'lib'));
  const { message } = await runIn(repo, undefined, { agentCommand: 'echo theirs > link/a', maxIterations: 1 });
  assert.match(message, /The link link leads to .*lib, in your checkout/);
  assert.equal(repo.read('lib/a'), 'mine');

  linkTo('lib');
  await finish(repo, 'echo theirs > link/a');
  assert.equal(repo.git('show', 'HEAD:lib/a'), 'theirs');
});

test('a new link to files that the commit lacks is refused before a check can pass on them', async () => {
  const repo = plannedRepository(['One'], { '.gitignore': 'dist\n', 'lib/a': 'tracked' });
  repo.write({ 'dist/a': 'mine' });
  const targets = ['"$PWD/dist"', `${repo.root}/dist`, 'lib'];
  const run = (target) =>
    `mkdir -p dist; touch dist/a; ln -sfn ${target} link; ln -sfn /dev/null masked; ln -sfn /in/an/image later`;
  const agent = scriptedAgent(targets.map((target) => ({ run: run(target) })));
  const { outcome } = await runIn(repo, agent, { verifyCmd: ['test ! -h link || test -e link/a'] });
  assert.deepEqual([outcome, repo.git('show', 'HEAD:link')], ['done', 'lib']);
  const refusals = agent.calls().map(({ prompt }) => /A link would lead nowhere in another clone/.test(prompt));
  assert.deepEqual(refusals, [false, true, true]);
});

test("an agent's commit in a submodule is checked, and the user can check it out", async () => {
  const repo = plannedRepository(['One']);
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', repositoryWith({ lib: '1' }).root, 'vendor');
  repo.commit('add vendor');
  await finish(repo, `cd vendor; echo 2 > lib; ${COMMIT} -am two`, { verifyCmd: ['test -s vendor/lib'] });
  assert.equal(repo.read('vendor/lib'), '1');
  repo.git('submodule', 'update', '--no-fetch');
  assert.deepEqual([repo.read('vendor/lib'), repo.git('status', '--short')], ['2\n', '']);
});

test('in a sparse, partial clone the agent can use git, and nothing outside the cone is lost or fetched', async () => {
  const origin = originOf(
    plannedRepository(['One'], { 'lib/in/a': 'near', 'lib/out/b': 'far', 'lib/out/c': 'farther' }),
  );
  origin.git('config', 'uploadpack.allowFilter', 'true');
  const repo = origin.clone(['--filter=blob:none', '--sparse']);
  repo.git('sparse-checkout', 'set', 'lib/in');
  repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\ntest -e lib/in/a\n' });
  await finish(repo, `echo 2 > lib/in/a; mkdir lib/out; echo 1 > lib/out/d; git add -A; ${COMMIT} -m mine`, {
    push: true,
  });
  assert.equal(origin.git('ls-tree', '-r', '--name-only', 'main', 'lib'), 'lib/in/a\nlib/out/b\nlib/out/c\nlib/out/d');
  assert.deepEqual([repo.read('lib/in/a'), repo.has('lib/out'), repo.git('status', '--short')], ['2\n', false, '']);
  assert.ok(
    repo
      .git('rev-list', '--objects', '--missing=print', 'HEAD')
      .includes(`?${origin.git('rev-parse', 'main:lib/out/b')}`),
  );
});

test('a checkout inside its bare repository gets the work, and its hooks are those of the tree', async () => {
  const hook = '#!/bin/sh\n. "$(dirname "$0")/../trailer.sh"\n';
  const bare = originOf(
    plannedRepository(['One'], { 'dev/commit-msg': hook, 'trailer.sh': 'echo "Seen: yes" >> "$1"\n' }),
  );
  bare.git('worktree', 'add', '-q', 'main', 'main');
  const repo = repositoryAt(join(bare.root, 'main'), bare.env);
  repo.git('config', 'core.hooksPath', 'dev');
  await finish(repo, 'echo 1 > One; git status --short | grep One');
  assert.match(repo.git('log', '-1', '--format=%B', '--', 'One'), /^Seen: yes$/m);
  assert.deepEqual([repo.read('One'), repo.git('status', '--short')], ['1\n', '']);
});

test.run();
