import assert from 'node:assert/strict';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { agentThat } from '../../../../tools/fixtures/lanes.js';
import { planOf, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { originOf } from '../../../../tools/fixtures/remote.js';

const run = (repo, play, options = {}, request = {}) =>
  runIn(repo, undefined, options, { agent: agentThat(play), ...request });
const history = (repo) =>
  repo.subjects().map((subject) => subject.replace(/^Ralph iter \d+: (completed phase \d - )?/, ''));
const authorOf = (repo, path) => repo.git('log', '--format=%s', '--', path);

function clones(titles = ['One']) {
  const origin = originOf(plannedRepository(titles));
  const [repo, colleague] = [origin.clone(), origin.clone()];
  const publish = (files = { theirs: '1' }) => {
    colleague.commit('published', files);
    colleague.git('push', '-q');
  };
  return { origin, repo, publish };
}

function commitOnly(repo, message, files) {
  repo.write(files);
  repo.git('add', ...Object.keys(files));
  repo.git('commit', '-qnm', message, ...Object.keys(files));
}

function at(matches, act) {
  let done = false;
  return { onEvent: (event) => void (!done && matches(event) && ((done = true), act())) };
}

for (const push of [false, true]) {
  test(`a commit that the user pulls stays on the branch${push ? ', with --push' : ''}`, async () => {
    const { repo, publish } = clones();
    const play = ({ tree }) => {
      tree.write({ a: '1' });
      publish();
      repo.git('pull', '-q', '--ff-only');
    };
    const { outcome, message } = await run(repo, play, { push });
    assert.equal(outcome, 'done', message);
    assert.deepEqual(
      [history(repo), authorOf(repo, 'theirs')],
      [['start', 'published', 'One', 'closed the plan'], 'published'],
    );
  });
}

for (const how of ['--no-rebase', '--rebase']) {
  test(`git pull ${how} after a phase has landed keeps the published commit and the phase`, async () => {
    const { origin, repo, publish } = clones(['One', 'Two']);
    const play = ({ tree, title }) => {
      tree.write({ [title]: '1' });
      if (title === 'One') return;
      publish();
      repo.git('pull', '-q', how, '--no-edit');
    };
    const { outcome, message, iterations } = await run(repo, play);
    assert.deepEqual([outcome, iterations], ['done', 2], message);
    repo.git('merge-base', '--is-ancestor', origin.git('rev-parse', 'HEAD'), 'HEAD');
    assert.deepEqual([authorOf(repo, 'theirs'), repo.git('status', '--porcelain')], ['published', '']);
  });
}

const MOMENTS = {
  'the baseline': ({ type, scope }) => type === 'verify_start' && scope === 'baseline',
  'the checks': ({ type, scope }) => type === 'verify_start' && scope === 'change',
  'the review': ({ type, role }) => type === 'role_start' && role === 'reviewer',
  'the final verification': ({ type, scope }) => type === 'verify_start' && scope === 'final',
};
for (const [moment, matches] of Object.entries(MOMENTS)) {
  test(`the user's commit during ${moment} stays, and is not undone`, async () => {
    const repo = plannedRepository(['One']);
    const play = ({ tree, access }) => (access === 'write' ? tree.write({ a: '1' }) : '<verdict>approve</verdict>');
    const commits = at(matches, () => commitOnly(repo, 'mine', { mine: '1' }));
    const { outcome, message } = await run(repo, play, { roles: ['coder', 'reviewer'] }, commits);
    assert.equal(outcome, 'done', message);
    assert.deepEqual([authorOf(repo, 'mine'), repo.read('mine'), repo.git('show', 'HEAD:a')], ['mine', '1', '1']);
  });
}

test("the user's commit that overtakes Ralph's stays, and costs no agent call", async () => {
  const repo = plannedRepository(['One']);
  const commit = 'git -c user.name=u -c user.email=u@example.invalid commit-tree -p HEAD -m mine HEAD^{tree}';
  const hook = `#!/bin/sh\nunset GIT_DIR GIT_INDEX_FILE\ncd '${repo.root}'\nmkdir .git/once 2> /dev/null || exit 0\ngit update-ref -m commit HEAD $(${commit})\n`;
  repo.write({ '.git/hooks/pre-commit': hook });
  const { outcome, iterations } = await run(repo, ({ tree }) => tree.write({ a: '1' }));
  assert.deepEqual([outcome, iterations, history(repo)], ['done', 1, ['start', 'mine', 'One', 'closed the plan']]);
});

test("the user's commit while Ralph asks the remote for its tip stays", async () => {
  const { origin, repo, publish } = clones();
  const commit = 'echo 1 > mine; git add mine; git -c user.name=u -c user.email=u@example.invalid commit -qm mine mine';
  const script = `#!/bin/sh\nPATH='${repo.env.PATH}'\ncase "$*" in *ls-remote*) rm .git/due 2> /dev/null && { ${commit}; };; esac\nexec git "$@"\n`;
  const env = { ...repo.env, PATH: `${folderWith({ git: script })}:${repo.env.PATH}` };
  const play = ({ tree }) => void (tree.write({ a: '1' }), repo.write({ '.git/due': '' }), publish());
  const first = await run({ ...repo, env }, play, { push: true });
  assert.match((await run(repo, play, { push: true })).message, /would publish commits/);
  repo.git('push', '-q');
  const { outcome, iterations } = await run(repo, play, { push: true });
  assert.deepEqual([outcome, first.iterations + iterations, authorOf(origin, 'mine')], ['done', 1, 'mine']);
});

for (const worktree of [true, false]) {
  const place = worktree ? 'its clone' : 'the checkout';

  test(`what an agent commits in ${place} is judged as its change`, async () => {
    const repo = plannedRepository(['One']);
    const { outcome, notices } = await run(repo, ({ tree }) => tree.commit('my words', { a: '1' }), { worktree });
    assert.deepEqual([outcome, history(repo), repo.read('a')], ['done', ['start', 'One', 'closed the plan'], '1']);
    if (!worktree) assert.match(notices, /Took \w+ "my words" off the branch/);
  });

  test(`an agent's commit in ${place} gets past no guard`, async () => {
    const repo = plannedRepository(['One'], { 'sum.js': '1', 'sum.test.js': "test('sums', () => assert(sum));" });
    const play = ({ tree }) => {
      tree.commit('drop the test', { 'sum.test.js': null });
      tree.write({ a: '1' });
    };
    await run(repo, play, { maxIterations: 1, worktree });
    assert.match(repo.read('ralph_log.md'), /Refused \(removed-tests\)/);
    assert.ok(repo.git('show', 'HEAD:sum.test.js'));
  });
}

test('an agent that resets its clone to the remote costs the branch no finished phase', async () => {
  const { repo } = clones(['One', 'Two']);
  const play = ({ tree, title, number }) => {
    if (title === 'Two' && number === 1) tree.git('reset', '-q', '--hard', 'origin/main');
    tree.write({ [title]: '1', ...(number > 1 && { One: '1' }) });
  };
  await run(repo, play, { verifyCmd: ['test ! -e Two || test -e One'] });
  assert.deepEqual([history(repo), repo.read('One')], [['start', 'One', 'Two', 'closed the plan'], '1']);
});

const IN_CHECKOUT = { worktree: false };

test('what an agent has pushed from the checkout stays and stops the run, and its ticks do not count', async () => {
  const { repo } = clones(['One', 'Two']);
  const titles = [];
  const play = ({ tree, title }) => {
    if (titles.push(title) > 1) return tree.write({ [title]: '2', broken: null });
    tree.commit('by the agent', { broken: '1', One: '1', 'PRD.md': planOf('One', 'Two').replaceAll('[ ]', '[x]') });
    tree.git('push', '-q');
  };
  assert.match((await run(repo, play, IN_CHECKOUT)).message, /"by the agent" came onto the branch/);
  assert.equal((await run(repo, play, IN_CHECKOUT)).outcome, 'done');
  assert.deepEqual(
    [titles, history(repo).slice(0, 2)],
    [
      ['One', 'One', 'Two'],
      ['start', 'by the agent'],
    ],
  );
});

test('an agent that pushes from the checkout and then leaves the branch does not take its commit off it', async () => {
  const { repo } = clones();
  const play = ({ tree }) => {
    tree.commit('by the agent', { a: '1' });
    tree.git('push', '-q');
    tree.git('checkout', '-qb', 'other');
  };
  assert.match((await run(repo, play, IN_CHECKOUT)).message, /switched to branch other/);
  assert.deepEqual([history(repo).slice(0, 2), repo.git('status', '--porcelain')], [['start', 'by the agent'], '']);
});

test('an agent that resets the checkout to the remote costs the branch no finished phase', async () => {
  const { repo, publish } = clones(['One', 'Two']);
  const play = ({ tree, title }) => {
    if (title === 'One') return tree.write({ One: '1' });
    publish();
    tree.git('fetch', '-q');
    tree.git('reset', '-q', '--hard', 'origin/main');
  };
  assert.match((await run(repo, play, IN_CHECKOUT)).message, /rewrote history/);
  assert.deepEqual(history(repo).slice(0, 2), ['start', 'One']);
});

test('a rebase onto the remote in the checkout stays and stops the run, and its ticks do not count', async () => {
  const { repo, publish } = clones(['One', 'Two']);
  const titles = [];
  const play = ({ tree, title }) => {
    if (titles.push(title) !== 2) return tree.write({ [title]: '1' });
    publish();
    repo.commit('ticks', { 'PRD.md': planOf('One', 'Two').replaceAll('[ ]', '[x]') });
    repo.git('pull', '-q', '--rebase', '--autostash');
    tree.write({ begun: '1' });
  };
  assert.match((await run(repo, play, IN_CHECKOUT)).message, /was rebased/);
  assert.equal((await run(repo, play, IN_CHECKOUT)).outcome, 'done');
  assert.deepEqual(history(repo).slice(0, 3), ['start', 'published', 'One']);
  assert.deepEqual([titles, repo.read('begun')], [['One', 'Two', 'Two'], '1']);
});

test('a phase that comes in with a pull is worked on', async () => {
  const { repo, publish } = clones();
  const play = ({ tree, title }) => {
    tree.write({ [title]: '1' });
    if (title !== 'One') return;
    publish({ 'PRD.md': planOf('One', 'Two') });
    repo.git('pull', '-q', '--ff-only');
  };
  assert.equal((await run(repo, play)).outcome, 'done');
  assert.deepEqual(history(repo), ['start', 'published', 'One', 'Two', 'closed the plan']);
});

test.run();
