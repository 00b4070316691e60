import assert from 'node:assert/strict';
import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { scriptedAgent } from '../../tools/fixtures/agent.js';
import { attemptsIn, CHECK, plannedRepository, runIn } from '../../tools/fixtures/loop.js';
import { refsHold } from '../../tools/fixtures/privacy.js';
import { originOf } from '../../tools/fixtures/remote.js';
import { ralph } from '../support/ralph.js';

const KILL = 'kill -9 $(cat .git/pid)';
const TICK_ALL = "sed 's/\\[ \\]/[x]/' PRD.md > .git/ticked; cat .git/ticked > PRD.md";

/** A two-phase plan whose run died in the checkout, with `half` written and `before` done. */
async function killedAfter(before: string, flags: string[] = [], files = {}) {
  const repo = plannedRepository(['One', 'Two'], { 'constraints.json': { maxFilesChanged: 9 }, ...files });
  const agent = scriptedAgent([{ write: { half: 'work' }, run: `${before}; ${KILL}` }]);
  const running = ralph(repo, [
    'run',
    '--no-worktree',
    `--agent-command=${agent.command}`,
    `--verify-cmd=${CHECK}`,
    ...flags,
  ]);
  repo.write({ '.git/pid': String(running.pid) });
  assert.equal((await running).signal, 'SIGKILL');
  return repo;
}

const finishes = () => scriptedAgent([{ run: 'echo $$ > "$RALPH_PHASE_TITLE"' }]);
const titles = (agent: ReturnType<typeof finishes>) => agent.calls().map(({ env }) => env.RALPH_PHASE_TITLE);

test('what the agent did to the plan, the limits and the branch before a kill is undone, and its work is picked up', async () => {
  const repo = await killedAfter('git checkout -qb mine; echo garbage > PRD.md; echo {} > constraints.json');
  const agent = finishes();
  const { outcome, notices } = await runIn(repo, agent);
  assert.match(notices, /Recovered from a killed run on PRD\.md\. Its tree is saved as refs\/ralph\/attempts\//);
  assert.deepEqual([outcome, titles(agent), repo.git('branch', '--show-current')], ['done', ['One', 'Two'], 'main']);
  assert.deepEqual(
    [repo.git('show', 'HEAD:half'), repo.git('show', `${attemptsIn(repo)[0]}:PRD.md`)],
    ['work', 'garbage'],
  );
  assert.match(repo.read('constraints.json'), /9/);
});

test("the user's commits and edits since the kill stand, but no new tick does", async () => {
  const repo = await killedAfter(TICK_ALL);
  repo.write({ mine: 'mine' });
  repo.git('add', 'mine');
  repo.git('commit', '-qm', 'my own work');
  repo.write({ 'PRD.md': repo.read('PRD.md').replace('Two', 'Something else') });
  const later = new Date(Date.now() + 60_000);
  utimesSync(join(repo.root, 'PRD.md'), later, later);

  const agent = finishes();
  assert.equal((await runIn(repo, agent)).outcome, 'done');
  assert.deepEqual([titles(agent), repo.subjects()[1]], [['One', 'Something else'], 'my own work']);
});

test("a commit of the user's on top of the agent's keeps both, and not the agent's ticks", async () => {
  const repo = await killedAfter(
    `${TICK_ALL}; git add -A; git -c user.name=a -c user.email=a@example.invalid commit -qm agent`,
  );
  repo.commit('mine', { mine: 'mine' });
  const agent = finishes();
  const { outcome, notices } = await runIn(repo, agent);
  assert.match(notices, /They stay, unverified/);
  assert.deepEqual([outcome, titles(agent), repo.subjects().slice(1, 3)], ['done', ['One', 'Two'], ['agent', 'mine']]);
});

test("a file of the user's that is named like a plan with a number is no draft of Ralph's", async () => {
  const repo = await killedAfter('echo half > PRD.md.ralph-draft-1a2b');
  repo.write({ 'PRD.md.20261225': 'backup' });
  assert.equal((await runIn(repo, finishes())).outcome, 'done');
  assert.deepEqual([repo.read('PRD.md.20261225'), repo.has('PRD.md.ralph-draft-1a2b')], ['backup', false]);
});

test('what the agent had uncovered and committed stays private, with what the user has made since', async () => {
  const commit = 'git add -A; git -c user.name=a -c user.email=a@example.invalid commit -qm agent';
  const repo = await killedAfter(`echo > .gitignore; ${commit}`, [], { '.gitignore': '*.db', 'old.db': 'PRIVATE' });
  repo.write({ mine: 'mine', 'old.db': 'PRIVATE, newer', 'new.db': 'PRIVATE' });
  repo.git('add', 'mine');
  repo.git('commit', '-qm', 'my own work');
  const later = new Date(Date.now() + 60_000);
  utimesSync(join(repo.root, 'new.db'), later, later);

  const { outcome, notices } = await runIn(repo, finishes());
  assert.match(notices, /Took .*"my own work" off the branch/);
  assert.deepEqual([outcome, refsHold(repo, 'PRIVATE'), repo.read('mine')], ['done', false, 'mine']);
  assert.deepEqual([repo.read('old.db'), repo.read('new.db')], ['PRIVATE, newer', 'PRIVATE']);
});

for (const hasOwnCommit of [false, true]) {
  test(`the agent's commit stays the agent's through git pull --rebase${hasOwnCommit ? ", beneath the user's" : ''}`, async () => {
    const commit = 'git add -A; git -c user.name=a -c user.email=a@example.invalid commit -qm agent';
    const repo = await killedAfter(`echo > .gitignore; ${commit}`, [], { '.gitignore': '*.db', 'old.db': 'PRIVATE' });
    const origin = originOf(repo);
    origin.git('update-ref', 'refs/heads/main', 'main^');
    const colleague = origin.clone();
    colleague.commit('published', { theirs: '1' });
    colleague.git('push', '-q');
    repo.git('remote', 'add', 'origin', origin.root);
    if (hasOwnCommit) repo.commit('my own work', { mine: 'mine' });
    repo.git('pull', '-q', '--rebase', 'origin', 'main');

    const { outcome, notices } = await runIn(repo, finishes());
    assert.match(notices, /Took \w+ "agent".* off the branch/);
    assert.deepEqual([outcome, refsHold(repo, 'PRIVATE'), repo.read('old.db')], ['done', false, 'PRIVATE']);
    assert.deepEqual([repo.subjects()[1], repo.read('half'), repo.has('mine')], ['published', 'work', hasOwnCommit]);
  });
}

test("the agent's ticks do not stand in the user's commit of the whole tree", async () => {
  const repo = await killedAfter(TICK_ALL);
  repo.commit('everything');
  const agent = finishes();
  assert.deepEqual([(await runIn(repo, agent)).outcome, titles(agent)], ['done', ['One', 'Two']]);
});

test('a user who has gone to another branch keeps their tree', async () => {
  const repo = await killedAfter('true');
  repo.git('checkout', '-qb', 'mine');
  const { message, notices } = await runIn(repo, finishes(), { worktree: false });
  assert.match(notices, /changed branch since/);
  assert.match(message, /uncommitted changes.*half/);
  assert.deepEqual([repo.read('half'), repo.git('branch', '--show-current')], ['work', 'mine']);
});

test('without auto-commit, the marks go back and every other file stays', async () => {
  const repo = await killedAfter(TICK_ALL, ['--no-auto-commit']);
  const agent = finishes();
  assert.equal((await runIn(repo, agent, { autoCommit: false })).outcome, 'done');
  assert.deepEqual([titles(agent), repo.read('half'), repo.subjects()], [['One', 'Two'], 'work', ['start']]);
});

test.run();
