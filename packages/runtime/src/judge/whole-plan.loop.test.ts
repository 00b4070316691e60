import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'uvu';
import { agentThat, worktreesOf } from '../../../../tools/fixtures/lanes.js';
import { plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { bareEnv, repositoryWith } from '../../../../tools/fixtures/repository.js';

const planWith = (directive: string) => `- [ ] One\n  - ${directive}\n- [ ] Two\n`;

for (const [directive, told] of [
  ['verify: `grep -q good a`', /grep -q good a failed/],
  ['files: a', /Phase 1 requires a, which must exist/],
] as const) {
  test(`a later phase that breaks "${directive}" is repaired before the plan closes`, async () => {
    const repo = repositoryWith({ 'PRD.md': planWith(directive) });
    const agent = agentThat(({ tree, title }) => tree.write(title === 'Two' ? { a: null, b: '' } : { a: 'good' }));
    assert.equal((await runIn(repo, undefined, {}, { agent })).outcome, 'done');
    assert.deepEqual(
      agent.turns.map(({ title }) => title),
      ['One', 'Two', 'Repair the plan'],
    );
    assert.match(agent.turns[2].prompt, told);

    repo.commit('break it', { a: null });
    const { outcome, message } = await runIn(repo, undefined, {}, { agent });
    assert.equal(outcome, 'failed');
    assert.match(message, told);
  });

  test(`a deslop pass that breaks "${directive}" is dropped`, async () => {
    const repo = repositoryWith({ 'PRD.md': planWith(directive) });
    const agent = agentThat(({ tree, title }) =>
      tree.write(title === 'Deslop' ? { a: null } : { a: 'good', [title]: '' }),
    );
    const { outcome, notices } = await runIn(repo, undefined, { roles: ['deslop'] }, { agent });
    assert.deepEqual([outcome, repo.read('a')], ['done', 'good']);
    assert.match(notices, /Dropped the deslop pass/);
  });
}

test('a plan stays closed in a clone that lacks what a phase built', async () => {
  const repo = repositoryWith({ 'PRD.md': '- [ ] One\n  - files: dist/a\n', '.gitignore': 'dist/\n' });
  const agent = agentThat(({ tree }) => tree.write({ a: '' }));
  await runIn(repo, undefined, { verifyCmd: ['mkdir dist; touch dist/a'] }, { agent });
  assert.match((await runIn(repo, undefined, {}, { agent })).message, /closed already/);
});

for (const options of [{}, { worktree: false }, { autoCommit: false }, { fresh: true }]) {
  test(`a phase cannot pass on source that git ignores, with ${JSON.stringify(options)}`, async () => {
    const repo = plannedRepository(['One'], { '.gitignore': 'lib/\n.env\n', '.env': 'PORT=1\n' });
    const agent = agentThat(({ tree, number }) =>
      tree.write(number === 1 ? { 'lib/a.sh': '', 'main.sh': '. lib/a.sh' } : { 'main.sh': 'test -e .env' }),
    );
    const verifyCmd = ['test ! -e main.sh || sh -e main.sh'];
    assert.equal((await runIn(repo, undefined, { ...options, verifyCmd }, { agent })).outcome, 'done');
    assert.equal(agent.turns.length, 2);
    assert.match(agent.turns[1].prompt, /lib\/a\.sh/);
    assert.deepEqual(worktreesOf(repo), []);
  });
}

test('a phase cannot pass on a file in dist', async () => {
  const repo = plannedRepository(['One'], { '.gitignore': 'dist/\n', 'dist/mine': '' });
  const agent = agentThat(({ tree }) => tree.write({ a: '', 'dist/a': '' }));
  const verifyCmd = ['test ! -e a || test -e dist/a || test -e dist/mine'];
  const ran = await runIn(repo, undefined, { verifyCmd, maxIterations: 1 }, { agent });
  assert.deepEqual([ran.outcome, ran.phasesFinished], ['max-iterations', 0]);
});

/** A project whose one package is installed from a tarball that it holds, so that npm needs no network. */
function projectWithPackage({ locked }: { locked: boolean }) {
  const env = bareEnv({ PATH: process.env.PATH, npm_config_offline: 'true', npm_config_update_notifier: 'false' });
  const repo = repositoryWith(
    {
      'PRD.md': '- [ ] One\n',
      '.gitignore': `node_modules\n${locked ? '' : 'package-lock.json\n'}`,
      'package.json': { dependencies: { rate: 'file:rate.tgz' } },
      'package/package.json': { name: 'rate', version: '1.0.0' },
      'package/index.js': 'module.exports = 1;',
    },
    env,
  );
  execFileSync('sh', ['-c', 'tar czf rate.tgz package && npm install --no-audit'], { cwd: repo.root, env });
  repo.commit('install');
  return repo;
}

for (const [locked, fresh] of [
  [true, false],
  [true, true],
  [false, true],
]) {
  test(`a phase cannot pass on an edit in node_modules (lock file: ${locked}, --fresh: ${fresh})`, async () => {
    const repo = projectWithPackage({ locked });
    const agent = agentThat(({ tree }) =>
      tree.write({ 'node_modules/rate/index.js': 'module.exports = 2;', 'a.js': "process.exit(require('rate') - 2)" }),
    );
    const options = { verifyCmd: ['test ! -e a.js || node a.js'], fresh, maxIterations: 1 };
    const { outcome, events } = await runIn(repo, undefined, options, { agent });
    assert.equal(outcome, 'max-iterations');
    assert.match(events.findLast(({ type }) => type === 'verify_end').checks[0].output, /exited with code 255/);
  });
}

test.run();
