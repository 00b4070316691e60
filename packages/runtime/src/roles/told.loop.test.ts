import assert from 'node:assert/strict';
import { test } from 'uvu';
import { CLAIM, REJECT, scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { CHECK, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';
import { sendNote } from '../commands/steer.js';
import { openQuestions } from '../record/exchanges.js';

const EVERY_ROLE = ['coder', 'tester', 'reviewer', 'architect', 'deslop'];
const times = (text, part) => text.split(part).length - 1;

test('a question and its answer reach every role until the phase ends, across runs, and then the architect', async () => {
  const repo = plannedRepository(['One', 'Two']);
  const agent = scriptedAgent({
    'One/coder': [
      { say: '<blocked>Which currency?</blocked>' },
      { write: { a: '1' }, say: 'Half.' },
      { write: { 'a.js': '2' } },
    ],
    coder: [{ write: { 'b.js': '1' } }],
  });
  const questions = () => openQuestions(JSON.parse(repo.read('progress.json'))).map(({ question }) => question);
  assert.equal((await runIn(repo, agent)).outcome, 'blocked');
  assert.deepEqual(questions(), ['Which currency?']);

  sendNote('Use euros.', { cwd: repo.root, env: repo.env });
  sendNote('Be brief.', { cwd: repo.root, env: repo.env });
  await runIn(repo, agent, { maxIterations: 1 });
  assert.deepEqual(questions(), []);
  assert.equal((await runIn(repo, agent, { roles: EVERY_ROLE })).outcome, 'done');

  const heard = agent.calls().map(({ role, prompt }) => {
    const answer = prompt.includes('The coder asked: Which currency?\nThe user answered: Use euros.');
    return `${role}${answer ? ' answer' : ''}${prompt.includes('Be brief.') ? ' note' : ''}`;
  });
  assert.deepEqual(heard, [
    'coder',
    ...['coder answer note', 'coder answer note', 'tester answer note', 'reviewer answer note'],
    ...['coder', 'tester', 'reviewer'],
    ...['architect answer', 'deslop answer'],
  ]);
});

test('a note reaches the next role, no phase lands over one that nobody has seen, and --always outlasts the phase', async () => {
  const repo = plannedRepository(['One', 'Two']);
  const agent = scriptedAgent({ coder: [{ write: { a: '1' } }, {}, { write: { b: '1' } }] });
  const here = { cwd: repo.root, env: repo.env };
  const sends = [() => sendNote('FOR-PLAN', { ...here, always: true }), () => sendNote('FOR-PHASE', here)];
  const onEvent = ({ type }) => type === 'role_end' && sends.shift()?.();
  assert.equal((await runIn(repo, agent, { roles: ['reviewer'] }, { onEvent })).outcome, 'done');
  assert.deepEqual(
    agent.calls().map(({ role, prompt }) => [role, ...(prompt.match(/FOR-\w+/g) ?? [])].join(' ')),
    [
      'coder',
      'reviewer FOR-PLAN',
      'coder FOR-PLAN FOR-PHASE',
      'reviewer FOR-PLAN FOR-PHASE',
      'coder FOR-PLAN',
      'reviewer FOR-PLAN',
    ],
  );
  assert.equal(repo.subjects()[1], 'Ralph iter 2: completed phase 1 - One');
  assert.equal(JSON.parse(repo.read('progress.json')).standingNotes, undefined);
});

test("the tester's diagnosis reaches the coder, and a reviewer sees its findings with the answers", async () => {
  const repo = plannedRepository(['One'], { 'CONTRIBUTING.md': '' });
  const said = (text) => `<summary>${text}</summary>${CLAIM}`;
  const agent = scriptedAgent({
    coder: [
      { write: { 'a.js': '1' } },
      { write: { 'a.js': '2' } },
      { write: { 'a.js': '1' }, say: said('MY-ANSWER') },
      { write: { 'a.js': '2' } },
    ],
    tester: [{ write: { 'a.test.js': '//' }, say: 'OFF-BY-ONE' }, { say: '' }],
    reviewer: [{ say: `IT-LEAKS\n${REJECT}` }, {}],
  });
  const verifyCmd = ['[ ! -e a.test.js ] || grep -q 2 a.js'];
  assert.equal(
    (await runIn(repo, agent, { roles: ['tester', 'reviewer'], verifyCmd, retryChecks: 0 })).outcome,
    'done',
  );
  const coder = agent.calls('coder').map(({ prompt }) => prompt);
  assert.match(coder[0], /conventions are in CONTRIBUTING\.md/);
  assert.match(coder[1], /The tester, in iteration 1:\n```\nOFF-BY-ONE/);
  assert.equal(times(coder[2], 'IT-LEAKS'), 1);
  assert.match(coder[3], /The reviewer, in iteration 2:\n```\nIT-LEAKS/);
  assert.match(agent.calls('reviewer')[1].prompt, /Earlier findings[^]*IT-LEAKS[^]*MY-ANSWER[^]*Settle these first/);
});

test('the reviewer of a prompt sees its earlier findings too', async () => {
  const agent = scriptedAgent({
    coder: [{ write: { 'a.js': '1' } }, { write: { 'a.js': '2' }, say: `<summary>MY-ANSWER</summary>\n${CLAIM}` }],
    reviewer: [{ say: `IT-LEAKS\n${REJECT}` }, {}],
  });
  const { outcome } = await runIn(repositoryWith({}), agent, { roles: ['reviewer'] }, { prompt: 'Add a.js' });
  assert.equal(outcome, 'done');
  assert.match(agent.calls('reviewer')[1].prompt, /Earlier findings[^]*IT-LEAKS[^]*MY-ANSWER/);
});

test('a secret in a note reaches the next agent, and no commit', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent([{ write: { a: '1' }, say: 'Half.' }]);
  const env = { ...repo.env, SHOP_TOKEN: 'a-long-secret-value' };
  sendNote('The token is a-long-secret-value', { cwd: repo.root, env });
  await runIn({ ...repo, env }, agent, { maxIterations: 1 });
  assert.match(agent.calls()[0].prompt, /a-long-secret-value/);
  assert.match(repo.git('show', 'HEAD:progress.json'), /The token is /);
  assert.doesNotMatch(repo.git('log', '-p'), /a-long-secret-value/);
});

test('every role is told of allowances and known failures, and no rule contradicts them', async () => {
  const repo = repositoryWith({ 'PRD.md': '# Shop\n\n- [ ] One\n  - allow: check changes\n- [x] Two\n' });
  const agent = scriptedAgent({ coder: [{ write: { 'a.js': '1' } }] });
  await runIn(repo, agent, { roles: EVERY_ROLE, verifyCmd: [CHECK, 'false'], knownFailing: ['false'] });
  for (const { role, prompt } of agent.calls()) {
    assert.match(prompt, /## Known failures\n\n.*\n\n- false\n/, role);
    if (role !== 'deslop') assert.match(prompt, /allow: check changes/, role);
    assert.doesNotMatch(prompt, /never redefine|never weaken/i, role);
  }
});

test("a red baseline comes with the order to fix it, and the reviewer hears of it and of the coder's claim", async () => {
  const repo = repositoryWith({ 'PRD.md': '- [ ] One\n- [x] Two\n', broken: 'old' });
  const agent = scriptedAgent({
    coder: [
      { write: { broken: null }, say: 'Half.' },
      { write: { a: '1' }, say: `<summary>Added a.</summary>${CLAIM}` },
    ],
  });
  await runIn(repo, agent, { roles: ['coder', 'reviewer', 'architect'] });
  assert.match(agent.calls('coder')[0].prompt, /Fix these too[^]*To see it, run:\n```\nif \[ -e broken[^]*BROKEN: old/);
  assert.match(
    agent.calls('reviewer')[0].prompt,
    /failing before the work began[^]*Check this against the change:\n```\nAdded a\./,
  );
  assert.match(agent.calls('architect')[0].prompt, /failing before the work began/);
});

test("a guard's refusal comes once, and says what to ask for", async () => {
  const repo = plannedRepository(['One'], { 'a.test.js': "test('a', () => { assert.ok(a()); });\n" });
  const agent = scriptedAgent([{ write: { 'a.test.js': null } }]);
  await runIn(repo, agent, { maxIterations: 3 });
  const { prompt } = agent.calls()[2];
  assert.equal(times(prompt, 'deletes or empties'), 1);
  assert.match(prompt, /ask the user to add `allow: check changes` to the phase/);
});

test('no prompt holds an empty section, or the output of a check that passed', async () => {
  const agent = scriptedAgent({ coder: [{ write: { 'a.js': '1' } }] });
  await runIn(plannedRepository(['One', 'Two']), agent, {
    roles: EVERY_ROLE,
    verifyCmd: ['echo ALL$((1+1))WELL'],
    planFile: 'notes.md',
  });
  for (const { prompt } of agent.calls()) assert.doesNotMatch(prompt, /^None\b|\(empty\)|ALL2WELL|^(#+) .*\n\n\1 /m);
});

test('a retry is asked to sum up all of the unaccepted work', async () => {
  const agent = scriptedAgent([{ write: { broken: 'yes' } }]);
  await runIn(plannedRepository(['One']), agent, { maxIterations: 2 });
  const isAsked = agent.calls().map(({ prompt }) => /body of the commit.*all of the unaccepted work/.test(prompt));
  assert.deepEqual(isAsked, [false, true]);
});

test('the lesson of a failure names the edit that mended it', async () => {
  const repo = plannedRepository(['One']);
  await runIn(repo, scriptedAgent([{ write: { a: '1', broken: 'x' } }, { write: { broken: null } }]));
  assert.match(repo.read('progress.txt'), /failed\. Editing broken mended it\.\n$/);
});

test.run();
