import assert from 'node:assert/strict';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { agentThat } from '../../../../../tools/fixtures/lanes.js';
import { plannedRepository, runIn } from '../../../../../tools/fixtures/loop.js';
import { originOf } from '../../../../../tools/fixtures/remote.js';
import { readIterations } from '../../record/iterations.js';

const works = ({ tree, title }) => tree.write({ [title]: '1', broken: null });
const run = (repo, play, options = {}) =>
  runIn(repo, undefined, { push: true, ...options }, { agent: agentThat(play) });

function colleaguePushes(origin, files) {
  const colleague = origin.clone();
  colleague.write(files);
  colleague.git('add', '-f', '.');
  colleague.commit('colleague');
  colleague.git('push', '-q');
}

for (const maxPhases of [1, 2]) {
  test(`${maxPhases} unpushed phases go out on top of another clone's stop of the same plan`, async () => {
    const origin = originOf(plannedRepository(['One', 'Two']));
    const [first, second] = [origin.clone(), origin.clone()];
    await run(first, works, { push: false, maxPhases });
    await run(second, ({ tree }) => tree.write({ broken: '1' }), { maxIterations: 1 });

    const { outcome, message, iterations } = await run(first, works);
    assert.deepEqual([outcome, iterations], ['done', 2 - maxPhases], message);
    assert.deepEqual(
      [origin.git('rev-parse', 'HEAD'), first.git('status', '--porcelain')],
      [first.git('rev-parse', 'HEAD'), ''],
    );
    const results = readIterations(first.root, 'PRD.md').map(({ phase, result }) => `${phase.title} ${result}`);
    assert.deepEqual(results.sort(), ['One completed', 'One refused', 'Two completed']);
    assert.match(origin.git('log', '-1', '--format=%s', '--', 'One'), /completed phase 1 - One/);
  });
}

test('an unpushed tick goes out beside a phase that a colleague has added on the next line', async () => {
  const origin = originOf(plannedRepository(['One']));
  const clone = origin.clone();
  await run(clone, works, { push: false });
  colleaguePushes(origin, { 'PRD.md': '# Shop\n\n- [ ] One\n- [ ] Two\n' });
  const { outcome, message, iterations } = await run(clone, works);
  assert.deepEqual([outcome, iterations], ['done', 1], message);
});

for (const flag of ['--assume-unchanged', '--skip-worktree']) {
  test(`an edit under ${flag} outlasts catching up, before the run and during it`, async () => {
    const origin = originOf(plannedRepository(['One'], { config: 'shared' }));
    const clone = origin.clone();
    clone.git('update-index', flag, 'config');
    clone.write({ config: 'mine' });
    colleaguePushes(origin, { early: '1' });
    const { outcome, message } = await run(clone, (turn) => void (works(turn), colleaguePushes(origin, { late: '1' })));
    assert.equal(outcome, 'done', message);
    assert.deepEqual(
      [clone.read('config'), origin.git('show', 'HEAD:config'), clone.read('late')],
      ['mine', 'shared', '1'],
    );
    assert.match(clone.git('ls-files', '-v', 'config'), /^[hS]/);
  });
}

test('an attempt that no longer applies wipes no overlooked edit', async () => {
  const repo = plannedRepository(['One'], { config: 'shared' });
  await run(repo, ({ tree }) => tree.write({ a: 'attempt', broken: '1' }), { push: false, maxIterations: 1 });
  repo.commit('mine', { a: 'mine' });
  repo.git('update-index', '--assume-unchanged', 'config');
  repo.write({ config: 'mine' });
  assert.match((await run(repo, works, { push: false })).notices, /no longer applies/);
  assert.deepEqual([repo.read('config'), repo.read('a')], ['mine', 'mine']);
});

for (const [path, worktree] of [false, true].flatMap((each) => [
  ['config', each],
  ['local.json', each],
])) {
  test(`the remote's ${path} overwrites no copy that git overlooks or ignores${worktree ? '' : ', in place'}`, async () => {
    const origin = originOf(plannedRepository(['One'], { config: 'shared', '.gitignore': 'local.json\n' }));
    const clone = origin.clone();
    clone.git('update-index', '--assume-unchanged', 'config');
    clone.write({ [path]: 'mine' });
    const play = (turn) => void (works(turn), colleaguePushes(origin, { [path]: 'theirs' }));
    const during = await run(clone, play, { worktree });
    const refusal = new RegExp(`would overwrite your ${path}`);
    if (worktree) assert.match(during.notices, /Your checkout cannot follow/);
    else assert.match(during.message, refusal);
    assert.match((await run(clone, works)).message, refusal);
    assert.equal(clone.read(path), 'mine');

    clone.write({ config: 'shared', 'local.json': null });
    const { outcome, message, iterations } = await run(clone, works);
    assert.deepEqual([outcome, iterations, clone.read(path)], ['done', 0, 'theirs'], message);
  });
}

/** The repository, with a git that runs `script` there once, after the first command that matches. */
function interrupted(repo, pattern, script) {
  const once = `case "$*" in ${pattern}) cd '${repo.root}' && mkdir .git/once 2> /dev/null && { ${script}; };; esac`;
  const git = `#!/bin/sh\nPATH='${repo.env.PATH}'\ngit "$@" || exit\n${once}\nexit 0\n`;
  return { ...repo, env: { ...repo.env, PATH: `${folderWith({ git })}:${repo.env.PATH}` } };
}

test('a pull just after Ralph has asked the remote for its tip is no sign of a rewrite', async () => {
  const origin = originOf(plannedRepository(['One']));
  const [repo, colleague] = [origin.clone(), origin.clone()];
  colleague.commit('colleague', { theirs: '1' });
  const pull = `git -C '${colleague.root}' push -q; git pull -q --ff-only`;

  const { outcome, message } = await run(interrupted(repo, '*ls-remote*refs/heads/main', pull), works);
  assert.deepEqual([outcome, origin.subjects()[1]], ['done', 'colleague'], message);
});

const MOMENTS = [
  { moment: 'rebases', pattern: '*" rebase "*', stops: /would publish commits/ },
  { moment: 'prepares to move the checkout', pattern: '*"update-index -q --refresh"', stops: /A commit came in/ },
  { moment: 'moves the files', pattern: '*"read-tree -m -u"*', stops: /A commit came in/ },
];
for (const { moment, pattern, stops } of MOMENTS) {
  test(`the user's commit while Ralph ${moment} to catch up stays`, async () => {
    const origin = originOf(plannedRepository(['One']));
    const repo = origin.clone();
    repo.commit('earlier', { earlier: '1' });
    colleaguePushes(origin, { theirs: '1' });
    const commit =
      'echo 1 > mine; git add mine; git -c user.name=u -c user.email=u@example.invalid commit -qm mine mine';

    assert.match((await run(interrupted(repo, pattern, commit), works)).message, stops);
    assert.equal(repo.git('status', '--porcelain'), '');
    assert.match((await run(repo, works)).message, /would publish commits/);
    repo.git('push', '-q');
    assert.equal((await run(repo, works)).outcome, 'done');
    assert.deepEqual(origin.subjects().slice(1, 4), ['colleague', 'earlier', 'mine']);
  });
}

test('a branch with no commit yet catches up, and keeps what is staged', async () => {
  const repo = originOf(plannedRepository(['One'])).clone();
  repo.git('update-ref', '-d', 'refs/heads/main');
  repo.write({ mine: 'staged' });
  repo.git('add', 'mine');

  const { outcome, message } = await run(repo, works);
  assert.equal(outcome, 'done', message);
  assert.deepEqual(
    [repo.subjects()[0], repo.git('status', '--short'), repo.read('mine')],
    ['start', 'A  mine', 'staged'],
  );
});

test.run();
