import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { agentThat, failingCommits } from '../../../../tools/fixtures/lanes.js';
import { attemptsIn, CHECK, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';

const inClone = (repo, agent, options = {}, request = {}) => runIn(repo, undefined, options, { agent, ...request });
const waitingBranches = (repo) => repo.git('branch', '--format=%(refname:short)', '--list', 'ralph/*');
const work = (repo) => repo.subjects().map((subject) => subject.replace(/^Ralph iter \d+: /, ''));

/** Does something once, at the first event of a kind. */
function once(matches, act) {
  let done = false;
  return {
    onEvent(event) {
      if (done || !matches(event)) return;
      done = true;
      act();
    },
  };
}
const verified = (scope) => (event) => event.type === 'verify_end' && event.scope === scope;

/** A repository whose first git on PATH fails for as long as a file exists, where its arguments match. */
function withFailingGit(repo, pattern) {
  const folder = folderWith();
  const flag = join(folder, 'fail');
  const script = `#!/bin/sh\n[ -e '${flag}' ] && case "$*" in ${pattern}) echo 'No space left' >&2; exit 1;; esac\nPATH='${repo.env.PATH}' exec git "$@"\n`;
  writeFileSync(join(folder, 'git'), script, { mode: 0o755 });
  const failing = { ...repo, env: { ...repo.env, PATH: `${folder}:${repo.env.PATH}` } };
  return { failing, begin: () => writeFileSync(flag, '') };
}

test("work lands on top of the user's commit, and their staged, edited and new files stay as they are", async () => {
  const repo = plannedRepository(['One'], { staged: '0', edited: '0' });
  repo.git('config', 'branch.main.mergeOptions', '--squash');
  const agent = agentThat(({ tree }) => {
    assert.deepEqual([tree.read('edited'), tree.has('new')], ['0', false]);
    tree.write({ a: '1' });
    repo.write({ theirs: '1' });
    repo.git('add', 'theirs');
    repo.git('commit', '-m', 'meanwhile', 'theirs');
  });
  repo.write({ staged: '1', edited: '1', new: '1' });
  repo.git('add', 'staged');
  const { outcome, message, events } = await inClone(repo, agent);
  assert.equal(outcome, 'done', message);
  assert.deepEqual(work(repo), ['start', 'meanwhile', 'completed phase 1 - One', 'closed the plan']);
  assert.equal(events.filter(verified('change')).length, 2);
  assert.equal(repo.git('status', '--porcelain'), 'M edited\nM  staged\n?? new');
  assert.deepEqual(attemptsIn(repo), []);
});

test('work that passes alone and fails on the new tip goes back to the agent', async () => {
  const check = 'if [ -e uses ] && [ ! -e "$(cat uses)" ]; then echo "NO $(cat uses)"; exit 1; fi';
  const repo = plannedRepository(['One'], { old: '' });
  const agent = agentThat(({ tree, number }) => {
    tree.write({ uses: number === 1 ? 'old' : 'new' });
    if (number === 1) repo.commit('rename', { old: null, new: '' });
    else assert.deepEqual(work(repo), ['start', 'rename']);
  });
  assert.equal((await inClone(repo, agent, { verifyCmd: [check] })).outcome, 'done');
  assert.match(agent.turns[1].prompt, /NO old[^]*not together with what has landed/);
  assert.deepEqual([repo.read('uses'), failingCommits(repo, check)], ['new', []]);
});

test('a text conflict goes back to the agent, and its markers never land', async () => {
  const repo = plannedRepository(['One'], { file: 'base\n' });
  const agent = agentThat(({ tree, number }) => {
    if (number === 1) tree.write({ file: 'agent\n', other: 'kept' });
    if (number === 1) repo.commit('meanwhile', { file: 'user\n' });
    if (number === 2) assert.match(tree.read('file'), /^<{7}.*\nuser\n={7}\nagent\n>{7}/);
    if (number === 3) tree.write({ file: 'user and agent\n' });
  });
  assert.equal((await inClone(repo, agent)).outcome, 'done');
  for (const { prompt } of agent.turns.slice(1)) assert.match(prompt, /Resolve the conflict markers in file/);
  assert.deepEqual([repo.read('file'), repo.read('other'), agent.turns.length], ['user and agent\n', 'kept', 3]);
  assert.doesNotMatch(repo.git('log', '-p', '--', 'file'), /<{7}/);
});

test('a plan is not closed on a commit that arrived after its final verification and fails', async () => {
  const repo = plannedRepository(['One']);
  const agent = agentThat(({ tree, title }) => tree.write(title === 'One' ? { a: '1' } : { broken: null }));
  const breaks = once(verified('final'), () => repo.commit('break it', { broken: 'late' }));
  assert.equal((await inClone(repo, agent, {}, breaks)).outcome, 'done');
  assert.deepEqual(work(repo).slice(2), ['break it', 'repair the plan', 'closed the plan']);
  assert.deepEqual(failingCommits(repo, CHECK), ['break it']);
});

test("where the user's edit is in the way the work waits on a branch, and no run does it again", async () => {
  const repo = plannedRepository(['One'], { file: 'base' });
  const agent = agentThat(({ tree }) => {
    tree.write({ file: 'agent' });
    repo.write({ file: 'user' });
  });
  const blocked = await inClone(repo, agent);
  const branch = waitingBranches(repo);
  assert.deepEqual([blocked.exitCode, blocked.verified], [1, false]);
  assert.match(blocked.message, new RegExp(`waits on the branch ${branch},[^]*\\sfile\\n`));
  assert.deepEqual([work(repo), repo.read('file')], [['start'], 'user']);
  assert.match((await inClone(repo, agent)).message, /has not been merged/);

  repo.git('stash');
  repo.git('merge', branch);
  assert.equal((await inClone(repo, agent)).outcome, 'done');
  assert.deepEqual([repo.read('file'), agent.turns.length], ['agent', 1]);
});

test('an ignored file of the user is not overwritten either', async () => {
  const repo = plannedRepository(['One']);
  const agent = agentThat(({ tree }) => {
    tree.write({ notes: 'agent' });
    repo.write({ notes: 'user', '.gitignore': 'notes\n' });
  });
  assert.match((await inClone(repo, agent)).message, /waits on the branch/);
  assert.equal(repo.read('notes'), 'user');
});

test('where the user has switched branch, work lands on the one on which the run began', async () => {
  const repo = plannedRepository(['One']);
  const agent = agentThat(({ tree }) => {
    tree.write({ a: '1' });
    repo.git('switch', '-c', 'other');
    repo.commit('elsewhere', { b: '1' });
  });
  assert.equal((await inClone(repo, agent)).outcome, 'done');
  assert.deepEqual([work(repo), repo.has('a'), repo.git('status', '--porcelain')], [['start', 'elsewhere'], false, '']);
  repo.git('switch', 'main');
  assert.deepEqual(work(repo), ['start', 'completed phase 1 - One', 'closed the plan']);
});

test('a commit that the user resets away during the landing does not come back', async () => {
  const repo = plannedRepository(['One']);
  repo.commit('regretted', { regret: '1' });
  const flag = join(folderWith({ flag: '' }), 'flag');
  const reset = `env -u GIT_DIR -u GIT_INDEX_FILE git -C '${repo.root}' reset -q --hard HEAD~1`;
  repo.write({ '.git/hooks/pre-commit': `#!/bin/sh\nif [ -e '${flag}' ]; then rm '${flag}'; ${reset}; fi\n` });
  const agent = agentThat(({ tree }) => tree.write({ a: '1' }));
  assert.equal((await inClone(repo, agent)).outcome, 'done');
  assert.deepEqual([work(repo), repo.has('regret')], [['start', 'completed phase 1 - One', 'closed the plan'], false]);
});

test('a landing outwaits another git that holds the index', async () => {
  const repo = plannedRepository(['One']);
  const lock = join(repo.root, '.git', 'index.lock');
  const script = `#!/bin/sh\nPATH='${repo.env.PATH}'\ngit "$@"; code=$?\ncase "$*" in *--ff-only*) rm -f '${lock}';; esac\nexit $code\n`;
  const env = { ...repo.env, PATH: `${folderWith({ git: script })}:${repo.env.PATH}` };
  const agent = agentThat(({ tree }) => {
    tree.write({ a: '1' });
    writeFileSync(lock, '');
  });
  const { outcome, message } = await inClone({ ...repo, env }, agent);
  assert.deepEqual([outcome, waitingBranches(repo), repo.read('a')], ['done', '', '1'], message);
});

test('a phase that the user has ticked meanwhile lands nothing, and its attempt is kept', async () => {
  const repo = plannedRepository(['One']);
  const agent = agentThat(({ tree }) => {
    tree.write({ a: 'agent' });
    repo.commit('did it myself', { 'PRD.md': '# Shop\n\n- [x] One\n' });
  });
  assert.equal((await inClone(repo, agent)).outcome, 'done');
  assert.deepEqual([repo.has('a'), repo.git('show', `${attemptsIn(repo)[0]}:a`)], [false, 'agent']);
});

test("the agent's scratchpad, its new phases and the user's come through a move", async () => {
  const repo = plannedRepository(['One']);
  const agent = agentThat(({ tree }) => {
    tree.write({ a: '1', 'notes.md': 'remember', 'PRD.md': `${tree.read('PRD.md')}- [ ] Found\n` });
    repo.commit('meanwhile', { 'PRD.md': '# Shop\n\n- [ ] One\n- [ ] Wished\n' });
  });
  assert.equal((await inClone(repo, agent, { planFile: 'notes.md', maxPhases: 1 })).outcome, 'max-phases');
  assert.equal(repo.git('show', 'HEAD:notes.md'), 'remember');
  assert.deepEqual(
    repo
      .read('PRD.md')
      .match(/\[.\] \w+/g)
      .sort(),
    ['[ ] Found', '[ ] Wished', '[x] One'],
  );
});

test('a commit that breaks the survey of the new tip stops the run, with the attempt parked', async () => {
  const repo = plannedRepository(['One'], { 'package.json': { scripts: {} }, Makefile: 'test:\n\ttrue\n' });
  const agent = agentThat(({ tree }) => {
    tree.write({ a: 'precious' });
    repo.commit('typo', { 'package.json': '{' });
  });
  const checks = [{ name: 'fine', run: () => Promise.resolve({ passed: true }) }];
  const { exitCode, message } = await inClone(repo, agent, { verifyCmd: [] }, { checks });
  assert.equal(exitCode, 1);
  assert.match(message, /package\.json/);
  assert.equal(repo.git('show', `${attemptsIn(repo)[0]}:a`), 'precious');
});

test('where git fails in the middle of a move, the next run saves the work', async () => {
  const repo = plannedRepository(['One']);
  const { failing, begin } = withFailingGit(repo, '*merge-recursive*');
  const agent = agentThat(({ tree, number }) => {
    if (number > 1) return;
    tree.write({ a: 'precious' });
    repo.commit('meanwhile', { b: '1' });
    begin();
  });
  assert.match((await inClone(failing, agent)).remedy, /Nothing is lost/);
  assert.equal((await inClone(repo, agent)).outcome, 'done');
  assert.deepEqual([repo.read('a'), repo.read('b')], ['precious', '1']);
});

test('work that can neither land nor be kept on a branch is parked', async () => {
  const repo = plannedRepository(['One']);
  const { failing, begin } = withFailingGit(repo, '*refs/heads/ralph/*');
  const agent = agentThat(({ tree }) => {
    tree.write({ a: 'precious' });
    repo.write({ a: 'user' });
    begin();
  });
  assert.equal((await inClone(failing, agent)).exitCode, 1);
  assert.equal(repo.git('show', `${attemptsIn(repo)[0]}:a`), 'precious');
  assert.match(repo.read('PRD.md'), /\[ \] One/);

  // Even without the clone, the next run lands the state that its journal holds.
  rmSync(agent.turns[0].cwd, { recursive: true });
  repo.write({ a: null });
  const idle = agentThat(() => undefined);
  assert.equal((await inClone(repo, idle)).outcome, 'done');
  assert.equal(repo.read('a'), 'precious');
});

test.run();
