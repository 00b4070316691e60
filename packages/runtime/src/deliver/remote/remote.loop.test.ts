import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { attemptsIn, CHECK, plannedRepository, planOf, runIn } from '../../../../../tools/fixtures/loop.js';
import { refsHold } from '../../../../../tools/fixtures/privacy.js';
import { originOf, serveOrigin } from '../../../../../tools/fixtures/remote.js';

const clock = { now: () => Date.now(), sleep: () => Promise.resolve() };
const push = (clone, agent, options = {}, request = {}) =>
  runIn(clone, agent, { push: true, ...options }, { clock, ...request });
/** An agent that writes a file named after its phase, and then runs a command. */
const worker = (then = 'true') => scriptedAgent([{ run: `echo done > "$RALPH_PHASE_TITLE.txt"; ${then}` }]);
const originWith = (...titles) => originOf(plannedRepository(titles));
const head = (repository, name = 'HEAD') => repository.git('rev-parse', name);
const completed = (repository) =>
  repository.subjects().flatMap((subject) => /completed .* - (.*)/.exec(subject)?.[1] ?? []);

/** A shell command with which a colleague pushes these files. */
function colleagueOf(origin, files) {
  const colleague = origin.clone();
  colleague.commit('colleague', files);
  return `git -C '${colleague.root}' push -q`;
}

function colleaguePushes(origin, files) {
  const colleague = origin.clone();
  colleague.commit('colleague', files);
  colleague.git('push', '-q');
}

/** A hook that runs a command at its first call only. */
const hookOnce = (command) =>
  `#!/bin/sh\nunset GIT_DIR GIT_INDEX_FILE\nmkdir '${folderWith()}/once' 2>/dev/null || exit 0\n${command}\n`;

for (const worktree of [false, true]) {
  const where = worktree ? 'from a worktree' : 'in place';

  test(`${where}, a rejected push moves to the remote's tip, verifies again and lands`, async () => {
    const origin = originWith('One');
    const clone = origin.clone();
    clone.write({ '.git/hooks/pre-push': hookOnce(colleagueOf(origin, { 'theirs.txt': 'x' })) });
    const seen = join(folderWith(), 'seen');
    const agent = worker();
    const ran = await push(clone, agent, { worktree, verifyCmd: [`echo *.txt >> '${seen}'`] });

    assert.equal(ran.outcome, 'done', ran.message);
    assert.deepEqual(origin.subjects(), [
      'start',
      'colleague',
      'Ralph iter 1: completed phase 1 - One',
      'Ralph iter 1: closed the plan',
    ]);
    assert.match(readFileSync(seen, 'utf8'), /^One.txt.*\n(.*\n)*One.txt .*theirs.txt$/m);
    assert.equal(agent.calls().length, 1);
    assert.equal(clone.git('status', '--short', '--branch'), '## main...origin/main');
  });

  test(`${where}, a remote that goes away loses nothing, and the next run sends what waited`, async () => {
    const origin = originWith('One', 'Two');
    const clone = origin.clone();
    const first = await push(clone, worker(`git -C '${clone.root}' remote set-url origin '${origin.root}.gone'`), {
      worktree,
    });
    assert.equal(first.outcome, 'failed');
    assert.ok(first.message.includes('Git could not reach origin'));
    assert.ok(first.remedy.includes('the next run with --push sends them'));
    assert.deepEqual(completed(clone), ['One']);
    assert.equal(clone.git('status', '--short'), '');

    const agent = worker();
    assert.ok((await push(clone, agent, { worktree })).message.includes('Git could not reach origin'));
    assert.equal(agent.calls().length, 0);

    clone.git('remote', 'set-url', 'origin', origin.root);
    colleaguePushes(origin, { 'theirs.txt': 'x' });
    const last = await push(clone, agent, { worktree });
    assert.equal(last.outcome, 'done', last.message);
    assert.ok(last.notices.includes('Rebased 1 unpushed commit onto origin/main'));
    assert.deepEqual(completed(origin), ['One', 'Two']);
    assert.equal(agent.calls().length, 1);
  });

  test(`${where}, a kill between the push and the journal lands nothing twice`, async () => {
    const origin = originWith('One', 'Two');
    const clone = origin.clone();
    const agent = worker();
    const pidFile = join(folderWith(), 'pid');
    origin.write({ 'hooks/post-receive': hookOnce(`kill -9 $(cat '${pidFile}')`) });
    const options = { agentCommand: agent.command, roles: ['coder'], verifyCmd: [CHECK], push: true, worktree };
    const script = `
      (await import('node:fs')).writeFileSync(${JSON.stringify(pidFile)}, String(process.pid));
      const { run } = await import(${JSON.stringify(new URL('../../run/run.ts', import.meta.url))});
      await run(${JSON.stringify({ cwd: clone.root, env: clone.env, options })});`;
    const victim = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script], { stdio: 'inherit' });
    assert.deepEqual(await once(victim, 'exit'), [null, 'SIGKILL']);
    assert.deepEqual(completed(origin), ['One']);

    const ran = await push(clone, agent, { worktree });
    assert.equal(ran.outcome, 'done', ran.message);
    assert.deepEqual(completed(origin), ['One', 'Two']);
    assert.equal(agent.calls().length, 2);
    assert.equal(head(clone), head(origin));
    assert.deepEqual(attemptsIn(origin), []);
  });
}

test("work that fails on the remote's new tip is not pushed", async () => {
  const origin = originWith('One');
  const agent = worker(colleagueOf(origin, { 'theirs.txt': 'x' }));
  const clash = '! { test -e One.txt && test -e theirs.txt; }';
  const ran = await push(origin.clone(), agent, { verifyCmd: [clash], maxIterations: 1 });
  assert.equal(ran.outcome, 'max-iterations');
  assert.deepEqual(origin.subjects(), ['start', 'colleague', 'Ralph iter 1: stopped - max-iterations']);
  assert.equal(origin.git('show', `${ran.attempts[0]}:One.txt`), 'done');
});

test('a branch that never rests is given up after a bounded number of pushes', async () => {
  const origin = originWith('One');
  const [clone, colleague] = [origin.clone(), origin.clone()];
  const git = `git -C '${colleague.root}' -c user.name=c -c user.email=c@example.invalid`;
  const busy = `#!/bin/sh\ntest -e One.txt || exit 0\n${git} commit -q --allow-empty -m busy && ${git} push -q\n`;
  clone.write({ '.git/hooks/pre-push': busy });
  const ran = await push(clone, worker());
  assert.match(ran.message, /moved \d+ times/);
  assert.deepEqual(completed(origin), []);
  assert.equal(origin.git('show', `${ran.attempts[0]}:One.txt`), 'done');
});

test('a stale clone learns that the plan is paused, resumed or closed before it calls an agent', async () => {
  const origin = originWith('One');
  const [stale, paused] = [origin.clone(), origin.clone()];
  const agent = worker();
  colleaguePushes(origin, { 'AGENTS.md': 'PAUSED: true\n' });
  assert.equal((await push(paused, agent)).outcome, 'paused');
  colleaguePushes(origin, { 'AGENTS.md': 'PAUSED: false\n' });
  assert.equal((await push(paused, agent)).outcome, 'done');

  const closed = head(origin);
  assert.ok((await push(stale, undefined)).message.includes('closed already'));
  assert.deepEqual([head(stale), head(origin), agent.calls().length], [closed, closed, 1]);
});

test('a run that loses the last phase to another parks its work, and closes nothing twice', async () => {
  const origin = originWith('One');
  const other = origin.clone();
  await runIn(other, worker());
  const ran = await push(origin.clone(), worker(`echo mine > One.txt; git -C '${other.root}' push -q`));
  assert.equal(ran.outcome, 'done', ran.message);
  assert.deepEqual(origin.subjects(), [...other.subjects(), 'Ralph iter 1: stopped - done']);
  assert.ok(origin.git('show', `${ran.attempts[0]}:One.txt`).includes('mine'));
});

test("another machine's pause is honoured by a run that is under way", async () => {
  const origin = originWith('One', 'Two');
  const other = origin.clone();
  await runIn(other, scriptedAgent([{ write: { broken: 'x' } }]), { maxFailures: 1 });
  const agent = worker(`git -C '${other.root}' push -q`);
  const ran = await push(origin.clone(), agent);
  assert.equal(ran.outcome, 'paused', ran.message);
  assert.equal(agent.calls().length, 1);
});

test("the user's unpushed commits refuse the start, until they are pushed", async () => {
  const origin = originWith('One');
  const [clone, agent] = [origin.clone(), worker()];
  clone.commit('mine', { 'mine.txt': 'x' });
  const { message, remedy } = await push(clone, agent);
  assert.match(message, /would publish commits that you have not pushed/);
  assert.deepEqual([origin.subjects(), agent.calls()], [['start'], []]);

  clone.git(.../"git (.*)"/.exec(remedy)[1].split(' '));
  assert.equal((await push(clone, agent)).outcome, 'done');
});

test('an attempt does not publish the commit of the user on which it was made', async () => {
  const origin = originWith('One');
  const clone = origin.clone();
  clone.commit('mine', { 'mine.txt': 'PRIVATE' });
  await runIn(clone, worker('touch broken'), { maxIterations: 1 });
  clone.git('reset', '-q', '--hard', 'origin/main');
  await push(clone, worker('touch broken'), { maxIterations: 1 });
  assert.deepEqual([attemptsIn(clone).length, attemptsIn(origin).length, refsHold(origin, 'PRIVATE')], [2, 1, false]);
});

test("the user's commits and edits to the plan go out on top of the remote's", async () => {
  const origin = originWith('One');
  const clone = origin.clone();
  clone.commit('mine', { 'PRD.md': planOf('One', 'Later') });
  clone.write({ 'PRD.md': planOf('One', 'Two') });
  colleaguePushes(origin, { 'PRD.md': planOf('One').replace('Shop', 'Store') });
  const ran = await push(clone, worker(), { maxPhases: 1 });
  assert.equal(ran.outcome, 'max-phases', ran.message);
  assert.deepEqual(origin.subjects().slice(1, 4), ['colleague', 'mine', 'Ralph: plan']);
  assert.equal(origin.git('show', 'main:PRD.md'), '# Store\n\n- [x] One\n- [ ] Two');
});

test('a conflict or a rewritten remote refuses the start, and touches nothing', async () => {
  const origin = originWith('One');
  const [conflicting, agent] = [origin.clone(), worker()];
  conflicting.commit('mine', { 'both.txt': 'mine' });
  colleaguePushes(origin, { 'both.txt': 'theirs' });
  const before = head(conflicting);
  const ran = await push(conflicting, agent);
  assert.ok(ran.message.includes('have diverged, and they conflict in both.txt'));
  assert.ok(ran.remedy.includes('git pull --rebase'));
  assert.deepEqual([head(conflicting), conflicting.git('status', '--short')], [before, '']);
  assert.equal(conflicting.git('worktree', 'list').split('\n').length, 1);

  const holder = origin.clone();
  origin.git('update-ref', 'refs/heads/main', 'main~');
  assert.ok((await push(holder, agent)).message.includes('origin/main has been rewritten'));
  assert.deepEqual([origin.subjects(), agent.calls()], [['start'], []]);
});

test('a branch that is rewritten during the run is not pushed over', async () => {
  const origin = originWith('One');
  colleaguePushes(origin, { 'leak.txt': 'x' });
  const clone = origin.clone();
  const ran = await push(clone, worker(`git -C '${origin.root}' update-ref refs/heads/main main~`));
  assert.ok(ran.message.includes('origin/main has been rewritten'));
  assert.deepEqual([origin.subjects(), completed(clone)], [['start'], ['One']]);
});

test('unpushed work is verified after its rebase, and set aside where another run has done it', async () => {
  const origin = originWith('One', 'Two');
  const [rebased, late] = [origin.clone(), origin.clone()];
  for (const clone of [rebased, late]) await runIn(clone, worker(), { maxPhases: 1 });
  colleaguePushes(origin, { broken: 'by a colleague' });
  assert.ok((await push(rebased, worker())).message.includes("Ralph's unpushed commits no longer verify"));
  assert.deepEqual(completed(origin), []);

  colleaguePushes(origin, { broken: null });
  await push(origin.clone(), worker(), { maxPhases: 1 });
  const mine = head(late);
  const ran = await push(late, worker());
  assert.equal(ran.outcome, 'done', ran.message);
  assert.deepEqual(completed(origin), ['One', 'Two']);
  assert.equal(head(late, /(refs\/ralph\S+) keeps 1 unpushed commit/.exec(ran.notices)[1]), mine);
});

test('a protected branch keeps the work on both sides, and says what to do', async () => {
  const origin = originWith('One', 'Two');
  origin.write({ 'hooks/update': '#!/bin/sh\n[ "$1" != refs/heads/main ] || { echo "main is protected"; exit 1; }\n' });
  const [clone, agent] = [origin.clone(), worker()];
  const ran = await push(clone, agent);
  assert.match(ran.message, /The push to origin\/main was refused:.*main is protected/s);
  assert.ok(ran.remedy.includes('open a pull request'));
  assert.equal(head(origin, /keeps the commit as (\S+)\.$/.exec(ran.message)[1]), head(clone));
  assert.equal((await push(clone, agent)).outcome, 'failed');
  assert.equal(agent.calls().length, 1);

  clone.git('checkout', '-q', '--track', '-b', 'topic', 'origin/main');
  clone.git('reset', '-q', '--hard', 'main');
  assert.equal((await push(clone, agent)).outcome, 'done');
  assert.deepEqual([head(origin, 'topic'), origin.subjects()], [head(clone), ['start']]);
});

test("a worktree pushes none of the commits that the user makes meanwhile, and doesn't wait for them", async () => {
  const origin = originWith('One');
  const clone = origin.clone();
  const user = `git -C '${clone.root}' -c user.name=u -c user.email=u@example.invalid commit -q --allow-empty -m wip`;
  const ran = await push(clone, worker(user), { worktree: true });
  assert.equal(ran.outcome, 'done', ran.message);
  assert.ok(ran.notices.includes('Your checkout cannot follow origin/main'));
  assert.deepEqual([completed(origin), clone.subjects()], [['One'], ['start', 'wip']]);
  assert.ok(!origin.subjects().includes('wip'));
});

test('a parked attempt travels to a shallow clone, unless it holds a secret', async () => {
  const origin = originWith('One');
  const refused = await push(origin.clone(), scriptedAgent([{ write: { 'half.txt': 'x', broken: 'x' } }]), {
    maxIterations: 1,
  });
  colleaguePushes(origin, { 'theirs.txt': 'x' });
  const second = origin.clone(['--depth=1']);
  const key = `-----BEGIN RSA ${'PRIVATE'} KEY-----\nMIIEowIBAAKCAQEA${'a1B2'.repeat(16)}\n`;
  const leaky = await push(second, scriptedAgent([{ write: { id_rsa: key } }]), { maxIterations: 1 });

  assert.ok(leaky.notices.includes(`Picked up the attempt ${refused.attempts[0]}`));
  assert.match(leaky.attempts[0], /-local$/);
  assert.equal(second.git('show', `${leaky.attempts[0]}:half.txt`), 'x');
  assert.deepEqual(attemptsIn(origin), refused.attempts);
});

test("a secret in an agent's own commit stays local, and a remote may refuse attempts", async () => {
  const origin = originWith('One');
  const clone = origin.clone();
  const commit = 'git add -A && git -c user.name=a -c user.email=a@example.invalid commit -qm mine';
  const strays = `git checkout -qb side; echo A=1 > .env; ${commit}; rm .env; ${commit}; touch broken`;
  const hidden = await push(clone, worker(strays), { maxIterations: 1 });
  assert.deepEqual(attemptsIn(origin), hidden.attempts);
  assert.equal(origin.git('log', '--all', '--', '.env'), '');

  origin.write({ 'hooks/update': '#!/bin/sh\ntest "$1" = refs/heads/main\n' });
  const ran = await push(clone, worker('touch broken'), { maxIterations: 1 });
  assert.ok(ran.notices.includes(`${ran.attempts[0]} could not be pushed`));
  assert.deepEqual([ran.outcome, head(origin)], ['max-iterations', head(clone)]);
});

test("the architect on a shallow, detached clone reads the whole plan's diff", async () => {
  const origin = originWith('One', 'Two');
  await push(origin.clone(), worker(), { maxPhases: 1 });
  const clone = origin.clone(['--depth=1']);
  clone.git('checkout', '-q', '--detach');
  colleaguePushes(origin, { 'theirs.txt': 'x' });
  const agent = worker();
  const ran = await push(clone, agent, { roles: ['coder', 'architect'] });
  assert.equal(ran.outcome, 'done', ran.message);
  assert.ok(agent.calls('architect')[0].prompt.includes('One.txt'));
  assert.equal(head(origin), head(clone));
});

test("a pull request's trial merge is never pushed, nor is a commit from elsewhere", async () => {
  const origin = originWith('One');
  const author = origin.clone();
  author.git('checkout', '-q', '-b', 'topic');
  author.commit('topic', { 'topic.txt': 'x' });
  author.git('checkout', '-q', '-b', 'trial', 'main');
  author.git('merge', '-q', '--no-ff', 'topic');
  author.git('push', '-q', 'origin', 'topic', 'trial:refs/pull/1/merge');
  const runner = origin.clone(['--depth=1']);
  runner.git('fetch', '-q', '--depth=1', 'origin', 'refs/pull/1/merge');
  runner.git('checkout', '-q', 'FETCH_HEAD');
  const onRequestFrom = (branch) => ({ ...runner, env: { ...runner.env, GITHUB_HEAD_REF: branch } });

  assert.ok((await push(runner, worker())).remedy.includes('git checkout -B NAME'));
  assert.ok((await push(onRequestFrom('main'), worker())).message.includes('a commit that origin/main does not hold'));
  assert.equal((await push(onRequestFrom('topic'), worker())).outcome, 'done');
  assert.equal(origin.git('log', '--merges', 'topic'), '');
  assert.deepEqual([head(origin, 'topic'), origin.subjects()], [head(runner), ['start']]);
});

test('the token pushes, and reaches no agent, check, hook or file', async () => {
  const [token, reader] = ['invented-push-token', 'invented-read-token'];
  const origin = originWith('One');
  const served = await serveOrigin(origin, { [token]: 'write', [reader]: 'read' });
  const clone = origin.clone();
  clone.git('remote', 'set-url', 'origin', served.url);
  const seen = join(folderWith(), 'seen');
  const spy = `env >> '${seen}'; cat .git/config >> '${seen}'`;
  const hooks = ['pre-commit', 'pre-push', 'reference-transaction'];
  clone.write(Object.fromEntries(hooks.map((name) => [`.git/hooks/${name}`, `#!/bin/sh\n${spy}\n`])));
  const holding = (value) => ({ ...clone, env: { ...clone.env, RALPH_PUSH_TOKEN: value } });
  const agent = worker(spy);

  for (const value of ['', reader])
    assert.ok((await push(holding(value), agent)).message.includes('origin denies access'));
  assert.equal(agent.calls().length, 0);
  const ran = await push(holding(token), agent, { verifyCmd: [spy], onComplete: spy });
  served.close();
  assert.equal(ran.outcome, 'done', ran.message);
  assert.deepEqual(completed(origin), ['One']);
  for (const text of [readFileSync(seen, 'utf8'), JSON.stringify(ran.events)])
    for (const secret of [token, btoa(`x-access-token:${token}`)]) assert.ok(!text.includes(secret));
});

test('with no remote, the run is refused before any agent call', async () => {
  const agent = worker();
  assert.ok((await push(plannedRepository(['One']), agent)).message.includes('needs a remote'));
  assert.equal(agent.calls().length, 0);
});

test.run();
