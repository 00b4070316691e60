import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { REJECT, scriptedAgent, type ScriptedAgent } from '../../../../../tools/fixtures/agent.js';
import { attemptsIn, plannedRepository, runIn } from '../../../../../tools/fixtures/loop.js';
import type { Options } from '../../options/options.generated.js';

const roles: Options['roles'] = ['architect', 'deslop'];
const order = (agent: ScriptedAgent) =>
  agent
    .calls()
    .map(({ role }) => role)
    .join(' ');
const clock = { now: () => Date.now(), sleep: async () => {} };

test('the same tier reviews again, and a third rejection pauses the plan', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent({
    // The first repair makes the change a harmless one, and the second disputes the findings.
    coder: [{ write: { 'auth.js': '1', a: '1' } }, { write: { 'auth.js': null } }, {}],
    architect: [{ say: `Too slow.\n${REJECT}` }],
  });
  const options = { roles, modelStandard: 'usual', modelThorough: 'big' };
  const { outcome, message, verified } = await runIn(repo, agent, options);
  assert.deepEqual([outcome, verified], ['max-failures', false]);
  assert.match(message, /Paused.*architect.*3 times.*Too slow/);
  assert.equal(order(agent), 'coder architect coder architect coder architect');
  assert.deepEqual(
    agent.calls('architect').map(({ env }) => env.RALPH_MODEL),
    ['big', 'big', 'big'],
  );
  assert.match(
    repo.read('ralph_log.md'),
    /thorough \(auth\.js is security-sensitive\)[^]*thorough \(the tier that rejected it\)/,
  );

  assert.equal((await runIn(repo, agent, options)).outcome, 'paused');
  assert.deepEqual([agent.calls().length, repo.git('status', '--porcelain')], [6, '']);
});

test("the architect's rejections count towards max-failures", async () => {
  const agent = scriptedAgent({ coder: [{ write: { a: '1' } }], architect: [{ say: REJECT }] });
  assert.equal((await runIn(plannedRepository(['One']), agent, { roles, maxFailures: 1 })).outcome, 'max-failures');
  assert.equal(order(agent), 'coder architect');
});

test('an architect that gives no verdict approves nothing, and is asked again with no repair', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent({ coder: [{ write: { a: '1' } }], architect: [{ say: 'I approve of this.' }] });
  assert.equal((await runIn(repo, agent, { roles })).outcome, 'max-failures');
  assert.equal(order(agent), 'coder architect architect architect');
  assert.equal(JSON.parse(repo.read('progress.json')).approval, undefined);
});

test('the findings outlast a refused repair, a stop and a move to another machine', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent({
    coder: [
      { write: { a: '1' } },
      { write: { broken: 'badly' } },
      {},
      { write: { broken: null, a: '2' }, say: '' },
      {},
    ],
    architect: [{ say: `FIRST-FINDING ${'and so on '.repeat(100)}LAST-FINDING\n${REJECT}` }, {}],
  });
  assert.equal((await runIn(repo, agent, { roles, maxIterations: 3 })).outcome, 'max-iterations');
  const refusals = (n: number) => agent.calls('coder')[n].prompt.split('## Why the work was refused')[1];
  assert.equal(refusals(1).match(/rejected the work/g)?.length, 1);
  assert.match(refusals(2), /LAST-FINDING[^]*BROKEN: badly/);

  rmSync(join(repo.root, '.git/ralph'), { recursive: true });
  const { outcome, message } = await runIn(repo, agent, { roles });
  assert.equal(outcome, 'done', message);
  for (const n of [3, 4]) assert.match(refusals(n), /FIRST-FINDING/);
  assert.equal(repo.git('show', 'HEAD:a'), '2');
});

test('an approval covers its content through any rewrite of history, and nothing else', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent({ coder: [{ write: { a: '1' } }], deslop: [{ exit: 1 }] });
  const reviewsAfterRun = async () => {
    assert.equal((await runIn(repo, agent, { roles, stopOnError: 1 })).outcome, 'agent-error');
    return agent.calls('architect').length;
  };
  assert.equal(await reviewsAfterRun(), 1);

  repo.git('switch', '-q', '-c', 'upstream', 'HEAD~2');
  repo.commit('unrelated', { other: 'THEIRS' });
  repo.git('rebase', '-q', 'upstream', 'main');
  repo.commit('later', { later: 'THEIRS' });
  assert.equal(await reviewsAfterRun(), 1);

  repo.commit('touch the work', { a: '2' });
  assert.equal(await reviewsAfterRun(), 2);
  assert.doesNotMatch(agent.calls('architect')[1].prompt, /THEIRS/);
  repo.write({ 'PRD.md': repo.read('PRD.md').replace('# Shop\n', '# Shop\n\nIt must be fast.\n') });
  assert.equal(await reviewsAfterRun(), 3);
});

test('an approval does not cover what is added to the plan meanwhile, and that cannot go on for ever', async () => {
  const agent = scriptedAgent({
    coder: [{ write: { a: '1' } }],
    architect: [{ run: `printf '\\nAnd %s.\\n' $RALPH_ITERATION >> PRD.md` }],
  });
  const { outcome, message } = await runIn(plannedRepository(['One']), agent, { roles });
  assert.deepEqual([outcome, order(agent)], ['max-failures', 'coder architect architect architect']);
  assert.match(message, /changed after each of 3 passes/);
});

test('deslop may touch only the files that the plan changed, and the checks run on its pass', async () => {
  const repo = plannedRepository(['One'], { theirs: 'theirs' });
  const agent = scriptedAgent({
    coder: [{ write: { a: 'noisy', dead: 'dead' } }],
    deslop: [{ write: { a: 'clean', dead: null, theirs: 'tidied', extra: 'new' } }],
  });
  const { outcome, notices } = await runIn(repo, agent, { roles });
  assert.deepEqual([outcome, order(agent)], ['done', 'coder architect deslop']);
  assert.match(agent.calls('deslop')[0].prompt, /may touch\n\n- a\n- dead\n\n/);
  assert.match(notices, /Undid what deslop wrote to extra, theirs/);
  assert.deepEqual(
    [repo.read('a'), repo.read('theirs'), repo.has('dead'), repo.has('extra')],
    ['clean', 'theirs', false, false],
  );
  assert.match(repo.read('ralph_log.md'), /Phase: Deslop\n(- .*\n)*- Checks: 1 passed/);
});

test('a deslop pass that breaks a check or a guard is dropped, and the approved work stands', async () => {
  const work = { a: 'good', 'a.test.js': "test('a', () => {});\n" };
  const cases = [
    { rule: 'checks', write: { a: 'bad' }, autoCommit: true },
    { rule: 'checks', write: { a: 'bad' }, autoCommit: false },
    { rule: 'removed-tests', write: { 'a.test.js': null }, autoCommit: true },
  ];
  for (const { rule, write, autoCommit } of cases) {
    const repo = plannedRepository(['One']);
    const agent = scriptedAgent({ coder: [{ write: work }], deslop: [{ write }] });
    const ran = await runIn(repo, agent, { roles, autoCommit, verifyCmd: ['! grep -qs bad a'] });
    assert.deepEqual([ran.outcome, ran.verified, order(agent)], ['done', true, 'coder architect deslop']);
    assert.deepEqual(Object.keys(work).map(repo.read), Object.values(work));
    assert.match(repo.read('ralph_log.md'), new RegExp(`Refused \\(${rule}\\)[^]*Outcome: dropped`));
    assert.equal(attemptsIn(repo).length, 1);
  }
});

test('an architect that keeps failing ends the run, even with no limit on errors', async () => {
  const agent = scriptedAgent({ coder: [{ write: { a: '1' } }], architect: [{ exit: 1 }] });
  const ran = await runIn(plannedRepository(['One']), agent, { roles, stopOnError: 0, maxIterations: 2 }, { clock });
  assert.deepEqual([ran.outcome, order(agent)], ['max-iterations', 'coder architect architect']);
});

test.run();
