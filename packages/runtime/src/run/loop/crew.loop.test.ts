import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { APPROVE, CLAIM, REJECT, scriptedAgent, type ScriptedAgent } from '../../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { attemptsIn, plannedRepository, runIn } from '../../../../../tools/fixtures/loop.js';
import { repositoryWith } from '../../../../../tools/fixtures/repository.js';
import type { Emit } from '../../events.js';

const order = (agent: ScriptedAgent) =>
  agent
    .calls()
    .map(({ role }) => role)
    .join(' ');
const awaiting = (file: string) => `until [ -e "${file}" ]; do sleep 0.05; done`;

test('the crew works in order, and a rejection by the reviewer and one by the architect are each repaired', async () => {
  const repo = repositoryWith({
    'PRD.md': '# Shop\n\nSell hats.\n\n- [x] Zero\n- [ ] One\n  - HAS-A-PRICE\n\n## Verification\n\n- HATS-SELL\n',
  });
  const agent = scriptedAgent({
    coder: [
      { write: { a: 'first half\n' }, say: '<lesson>Prices are in cents</lesson>' },
      { write: { 'b.js': 'second half\n' } },
      { write: { 'b.js': 'mended\n' } },
      { write: { c: 'repaired\n' } },
    ],
    tester: [{ write: { 'a.test.js': '// a test\n' } }],
    reviewer: [{ say: `b LEAKS.\n${REJECT}` }, {}],
    architect: [{ say: `${REJECT}\n<summary>c is MISSING.</summary>` }, {}],
    deslop: [{ write: { a: 'clean\n' } }],
  });
  const ran = await runIn(repo, agent, { roles: undefined, verifyCmd: ['echo ALL-$((1+1))-PASS'], maxIterations: 4 });
  assert.deepEqual([ran.outcome, ran.verified], ['done', true], ran.message);
  assert.equal(order(agent), 'coder coder tester reviewer coder tester reviewer architect coder architect deslop');
  assert.deepEqual(repo.subjects().slice(1), [
    'Ralph iter 1: progress on phase 2 - One',
    'Ralph iter 3: completed phase 2 - One',
    'Ralph iter 5: repair the plan',
    'Ralph iter 7: deslop',
    'Ralph iter 7: closed the plan',
  ]);

  const prompt = (role: string, n: number) => agent.calls(role)[n].prompt;
  assert.match(prompt('reviewer', 0), /HAS-A-PRICE[^]*\+first half[^]*\+\/\/ a test[^]*\+second half/);
  assert.match(prompt('coder', 2), /Why the work was refused\n\n.*b LEAKS/);
  assert.match(
    prompt('architect', 0),
    /Confirm each of these\n\n- HATS-SELL[^]*-PASS: passed[^]*\+first half[^]*\+mended/,
  );
  assert.doesNotMatch(prompt('architect', 0), /diff --git a\/(progress|PRD|ralph_log|\.ralph)/);
  assert.match(prompt('coder', 3), /Why the work was refused\n\n.*c is MISSING/);
  assert.match(prompt('architect', 1), /The last review.*\n\n.*c is MISSING[^]*\+repaired/);
  for (const call of agent.calls().slice(1))
    assert.match(call.prompt, /### Task\n\nShop\n\nSell hats[^]*Prices are in cents/);

  assert.match(repo.read('progress.txt'), /\(iteration 1\)\n- Prices are in cents\n[^]*\(iteration 3\)\n.*b LEAKS/);
  assert.deepEqual([repo.git('show', 'HEAD:a'), repo.git('status', '--porcelain')], ['clean', '']);
  assert.equal(JSON.parse(repo.read('failure.json')).consecutiveFailures, 0);
});

test('the tester may touch only tests, and what else it wrote is kept aside', async () => {
  const repo = repositoryWith({ 'e2e/PRD.md': '- [ ] One\n', 'e2e/old.js': 'old' });
  const agent = scriptedAgent({
    coder: [{ write: { 'a.js': 'coder' } }],
    tester: [{ write: { 'a.js': 'tester', 'b.js': 'b', 'old.js': null, 'a.test.js': '//', 'fixtures/a.json': '1' } }],
  });
  // The workspace's own name must not make a test of all that is in it.
  const ran = await runIn({ ...repo, root: join(repo.root, 'e2e') }, agent, { roles: ['tester'] });
  assert.equal(ran.outcome, 'done', ran.message);
  assert.deepEqual(
    ['b.js', 'old.js', 'a.test.js', 'fixtures/a.json'].map((name) => repo.has(`e2e/${name}`)),
    [false, true, true, true],
  );
  assert.equal(repo.git('show', 'HEAD:e2e/a.js'), 'coder');
  assert.equal(repo.git('show', `${attemptsIn(repo)[0]}:e2e/a.js`), 'tester');
});

test('whatever the reviewer, the oracle and the architect write or commit is undone', async () => {
  const repo = plannedRepository(['One', 'Two']);
  const commit = 'git add -A && git -c user.name=a -c user.email=a@example.invalid commit -qm mine';
  const meddle = { write: { a: 'meddled', stray: '1', 'progress.txt': 'meddled' }, run: commit };
  const agent = scriptedAgent({
    coder: [{ write: { a: 'a' } }, { write: { b: 'b' } }],
    reviewer: [meddle],
    oracle: [meddle],
    architect: [meddle],
  });
  const { outcome, notices } = await runIn(repo, agent, { roles: ['reviewer', 'architect'], oracleEvery: 1 });
  assert.equal(outcome, 'done');
  for (const role of ['reviewer', 'oracle', 'architect'])
    assert.match(notices, new RegExp(`Undid what the ${role}.* a, stray`));
  assert.doesNotMatch(repo.git('log', '-p'), /meddled|b\/stray|^ +mine$/m);
  assert.deepEqual([repo.read('a'), repo.git('status', '--porcelain')], ['a', '']);
});

test('what a tester or a reviewer may not write is no part of the attempt that a cancel parks', async () => {
  for (const role of ['tester', 'reviewer'] as const) {
    const repo = plannedRepository(['One']);
    const agent = scriptedAgent({
      coder: [{ write: { 'a.js': 'coder' } }],
      [role]: [{ write: { 'a.js': 'meddled' } }],
    });
    const cancel = new AbortController();
    const onEvent: Emit = (event) => event.type === 'role_end' && event.role === role && cancel.abort();
    assert.equal(
      (await runIn(repo, agent, { roles: [role] }, { signal: cancel.signal, onEvent })).outcome,
      'cancelled',
    );
    assert.equal(repo.git('show', `${JSON.parse(repo.read('progress.json')).phases[0].attempt}:a.js`), 'coder');
  }
});

test('the reviewer and the checks run at the same time', async () => {
  const repo = plannedRepository(['One']);
  const [reviewing, checking] = ['reviewing', 'checking'].map((name) => join(folderWith(), name));
  // Each waits for the other to have begun, so one after the other they would never end.
  const agent = scriptedAgent({
    coder: [{ write: { a: '1' } }],
    reviewer: [{ run: `touch ${reviewing}; ${awaiting(checking)}` }],
  });
  const verifyCmd = [`if [ -e a ]; then touch ${checking}; ${awaiting(reviewing)}; fi`];
  assert.equal((await runIn(repo, agent, { roles: ['reviewer'], verifyCmd, timeout: '2m' })).outcome, 'done');
});

test('a failing check cancels the review in progress', async () => {
  const repo = plannedRepository(['One']);
  const reviewing = join(folderWith(), 'reviewing');
  const agent = scriptedAgent({
    coder: [{ write: { a: '1' } }],
    reviewer: [{ run: `touch ${reviewing}; ${awaiting('never')}` }],
  });
  const verifyCmd = [`if [ -e a ]; then ${awaiting(reviewing)}; exit 1; fi`];
  const { outcome } = await runIn(repo, agent, { roles: ['reviewer'], verifyCmd, maxIterations: 1, timeout: '2m' });
  assert.equal(outcome, 'max-iterations');
  assert.match(repo.read('ralph_log.md'), /reviewer: cancelled/);
  assert.deepEqual(repo.read('ralph_log.md').match(/Refused \(\w+\)/g), ['Refused (checks)']);
});

test('with subagent_parallel off the reviewer follows the checks, and is spared a failure', async () => {
  const progress = { generator: 'nx-ralph', settings: { subagent_parallel: false } };
  const repo = plannedRepository(['One'], { 'progress.json': progress });
  const agent = scriptedAgent([{ write: { broken: '1' } }, { write: { broken: null, a: '1' } }]);
  assert.equal((await runIn(repo, agent, { roles: ['reviewer'] })).outcome, 'done');
  assert.equal(order(agent), 'coder coder reviewer');
});

test('a reviewer that rejects or gives no verdict ends at max-failures, on a tier that has risen', async () => {
  const repo = repositoryWith({ 'PRD.md': '- [ ] One\n  - tier: low\n' });
  const agent = scriptedAgent({
    coder: [{ write: { a: '1' } }],
    reviewer: [{ say: 'Looks good to me, approved.' }, { say: `${APPROVE}\nOr maybe not.` }, { say: REJECT }],
  });
  const ran = await runIn(repo, agent, { roles: ['reviewer'], modelLow: 'small', modelThorough: 'big' });
  assert.deepEqual([ran.outcome, ran.exitCode, repo.has('a')], ['max-failures', 1, false]);
  assert.match(repo.read('PRD.md'), /\[ \] One/);
  assert.equal(JSON.parse(repo.read('failure.json')).consecutiveFailures, 5);
  for (const role of ['coder', 'reviewer']) {
    assert.deepEqual(
      agent.calls(role).map(({ env }) => env.RALPH_MODEL),
      ['small', 'small', 'big', 'big', 'big'],
    );
    assert.deepEqual(
      agent.calls(role).map(({ env }) => env.RALPH_EFFORT),
      ['low', 'medium', 'high', 'high', 'high'],
    );
  }
  assert.match(
    repo.read('ralph_log.md'),
    /Tier: low \(set by the plan\)[^]*reviewer: no verdict[^]*Tier: thorough \(2 refused attempts\)/,
  );
});

test("a claim with no change stands on the reviewer's approval, and costs no tester", async () => {
  const agent = scriptedAgent([{ say: CLAIM }]);
  assert.equal((await runIn(plannedRepository(['One']), agent, { roles: undefined })).outcome, 'done');
  assert.equal(order(agent), 'coder reviewer');
});

test('the tester is called only for a gap, is not shown the diff, and the log says why', async () => {
  const repo = repositoryWith({
    'PRD.md': '- [ ] Docs\n- [ ] Code\n- [ ] Count\n  - measure: `ls | grep -c old.js`\n',
    'old.js': '1',
  });
  const agent = scriptedAgent([
    { write: { 'a.md': '1' } },
    { write: { 'a.js': 'MY-FAULT' } },
    { write: { 'old.js': null, 'a.js': '2' } },
  ]);
  assert.equal((await runIn(repo, agent, { roles: ['tester'] })).outcome, 'done');
  assert.equal(order(agent), 'coder coder tester coder');
  const [{ prompt }] = agent.calls('tester');
  assert.match(prompt, /The gaps\n\n- No test fails without the change[^]*The work is in a\.js/);
  assert.doesNotMatch(prompt, /MY-FAULT/);
  assert.deepEqual(repo.read('ralph_log.md').match(/[\w ]+ tester \(.*/g), [
    ' Did not call tester (the proof names no gap)',
    ' Called tester (the proof names 1 gap)',
    ' Did not call tester (a measure proves the phase)',
  ]);
});

test('under --proof=require the tester supplies a missing proof, at no refusal', async () => {
  const agent = scriptedAgent({
    coder: [{ write: { 'a.js': 'module.exports = 1;\n' } }],
    tester: [{ write: { 'a.test.sh': 'grep -q 1 a.js || { echo AssertionError; exit 1; }\n' } }],
  });
  const repo = plannedRepository(['One'], { 'a.js': 'module.exports = 0;\n', 'a.test.sh': 'true\n' });
  const options = { roles: ['tester'], proof: 'require', verifyCmd: ['sh a.test.sh'], maxIterations: 1 } as const;
  assert.deepEqual([(await runIn(repo, agent, options)).outcome, order(agent)], ['done', 'coder tester']);
});

test("one reading is review and sign-off of a one-phase plan, at the architect's tier, unless they are two agents", async () => {
  const plan = { 'PRD.md': '# Shop\n\n- [ ] One\n\n## Verification\n\n- HATS-SELL\n' };
  const [repo, agent] = [repositoryWith(plan), scriptedAgent({ coder: [{ write: { 'login.md': '1' } }] })];
  assert.equal((await runIn(repo, agent, { roles: undefined })).outcome, 'done');
  assert.equal(order(agent), 'coder reviewer deslop');
  const [{ prompt, env }] = agent.calls('reviewer');
  assert.match(prompt, /also the final review[^]*- HATS-SELL/);
  assert.equal(env.RALPH_EFFORT, 'high');
  assert.match(repo.read('ralph_log.md'), /Did not call architect \(the reviewer signs off/);

  const two = scriptedAgent({ coder: [{ write: { a: '1' } }] });
  await runIn(repositoryWith(plan), two, { roles: ['reviewer', 'architect'], roleAgent: ['architect=command:big'] });
  assert.equal(order(two), 'coder reviewer architect');
});

test('the oracle advises every N iterations and after a failed check, for the next prompt alone', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent({
    coder: [
      { write: { broken: 'badly' } },
      { write: { broken: null, a: '1' }, say: '' },
      { write: { a: '2' }, say: '' },
      { write: { a: '3' } },
    ],
    oracle: [{ say: 'FIRST-ADVICE' }, { say: 'SECOND-ADVICE' }],
  });
  const ran = await runIn(repo, agent, {
    oracleEvery: 3,
    oracleOnVerifyFail: true,
    oracleModel: 'wise',
    model: 'usual',
  });
  assert.equal(ran.outcome, 'done');
  assert.deepEqual(
    agent
      .calls()
      .map(({ role, env, prompt }) => [role, env.RALPH_MODEL, ...(prompt.match(/\w+-ADVICE/g) ?? [])].join(' ')),
    [
      'coder usual',
      'oracle wise',
      'coder usual FIRST-ADVICE',
      'coder usual',
      'oracle wise',
      'coder usual SECOND-ADVICE',
    ],
  );
  assert.match(agent.calls('oracle')[0].prompt, /BROKEN: badly[^]*\+badly/);
});

test('the context snapshot is made once, and anew when the goal changes', async () => {
  const repo = repositoryWith({ 'PRD.md': '# Hat shop\n\nSell hats.\n\n- [ ] One\n- [ ] Two\n- [ ] Three\n' });
  const agent = scriptedAgent(['a', 'b', 'c'].map((name) => ({ write: { [name]: name } })));
  const snapshots = () => readdirSync(join(repo.root, '.ralph/context'));
  for (const day of [1, 2, 3]) {
    if (day === 3) repo.write({ 'PRD.md': repo.read('PRD.md').replace('Sell hats', 'Lend hats') });
    const clock = { now: () => Date.UTC(2020, 0, day), sleep: async () => {} };
    await runIn(repo, agent, { maxPhases: 1 }, { clock });
  }
  assert.deepEqual(snapshots(), ['hat-shop-20200101T000000Z.md', 'hat-shop-20200103T000000Z.md']);
  assert.deepEqual(
    agent.calls().map(({ prompt }) => prompt.match(/\w+ hats/g)?.join()),
    ['Sell hats', 'Sell hats', 'Lend hats'],
  );
  assert.equal(repo.git('status', '--porcelain'), '');
});

test('a diff too large for a prompt is handed over as a file, which is removed afterwards', async () => {
  const repo = plannedRepository(['One']);
  const seen = join(folderWith(), 'seen');
  const agent = scriptedAgent({
    coder: [{ write: { big: `${'a line of text\n'.repeat(5000)}LAST-LINE\n` } }],
    reviewer: [{ run: `grep -q '^+LAST-LINE' ${repo.root}/.git/ralph/plans/*/scratch/1.diff && touch ${seen}` }],
  });
  assert.equal((await runIn(repo, agent, { roles: ['reviewer'] })).outcome, 'done');
  const [{ prompt }] = agent.calls('reviewer');
  const file = /Read it in (\S+1\.diff)\n\nIt changes big\./.exec(prompt)?.[1] ?? assert.fail(prompt);
  assert.deepEqual([prompt.length < 5000, existsSync(seen), existsSync(file)], [true, true, false]);
});

test.run();
