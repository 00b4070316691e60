import assert from 'node:assert/strict';
import { test } from 'uvu';
import { APPROVE, CLAIM } from '../../../../tools/fixtures/agent.js';
import { writeFiles } from '../../../../tools/fixtures/folder.js';
import { plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';

const NOW = Date.UTC(2030, 0, 1);
const HOUR = 3_600_000;
const USAGE = { inputTokens: 900, cachedTokens: 0, outputTokens: 100, costUsd: 1 };
const limit = (hours) => ({ reason: 'rate-limit', message: 'Slow down', resetsAt: new Date(NOW + hours * HOUR) });
const FAULT = { reason: 'fault', message: 'Overloaded' };
const NO_CREDIT = { reason: 'billing', message: 'No credit', remedy: 'Add credit.' };

/** One program with several models. `errorOf` gets the model and the hours gone by. A good call takes an hour. */
function world(errorOf) {
  const calls = [];
  let now = NOW;
  const clock = { now: () => now, sleep: async (ms) => void (now += ms) };
  async function call({ model = 'first', env, cwd, prompt }) {
    calls.push({ who: `${env.RALPH_ROLE} ${model}`, prompt });
    const error = errorOf(model, (now - NOW) / HOUR);
    if (env.RALPH_ROLE === 'coder') writeFiles(cwd, { [`${env.RALPH_PHASE_TITLE}-${model}.js`]: 'x' });
    if (error) return { message: '', error };
    now += HOUR;
    return { message: env.RALPH_ROLE === 'coder' ? CLAIM : APPROVE, usage: USAGE };
  }
  const agent = { name: 'own', reports: { tokens: true, dollars: true }, call };
  const run = (repo, options) => runIn(repo, undefined, options, { agent, clock });
  return { run, calls, clock, who: () => calls.map(({ who }) => who) };
}

test('at a limit the next agent takes over from the tree as it is, and the first returns after its reset', async () => {
  const repo = plannedRepository(['One', 'Two', 'Three']);
  const { run, calls, who } = world((model, hours) => model === 'first' && hours < 1.5 && limit(1.5));
  const ran = await run(repo, { fallbackAgent: ['own:second'] });
  assert.deepEqual([ran.outcome, ran.iterations], ['done', 3]);
  assert.deepEqual(who(), ['coder first', 'coder second', 'coder second', 'coder first']);
  assert.match(calls[1].prompt, /was cut off/);
  assert.equal(repo.git('show', 'HEAD:One-first.js'), 'x');
  for (const text of [ran.notices, repo.read('ralph_log.md')])
    assert.match(text, /own:second takes over from own, which reached a limit[^]*own is tried again/);
});

test('an empty balance and an outage pass the call down the line, and a refused login does not', async () => {
  const options = { fallbackAgent: ['own:second', 'own:third'], stopOnError: 1 };
  const down = world((model) => ({ first: NO_CREDIT, second: FAULT })[model]);
  assert.equal((await down.run(plannedRepository(['One']), options)).outcome, 'done');
  assert.deepEqual(down.who(), ['coder first', 'coder second', 'coder third']);

  const refused = world(() => ({ reason: 'login', message: 'No.', remedy: 'Log in.' }));
  assert.equal((await refused.run(plannedRepository(['One']), options)).remedy, 'Log in.');
  assert.deepEqual(refused.who(), ['coder first']);
});

test('where all are at a limit, the run waits for the one that resets first', async () => {
  const { run, who } = world((model, hours) => hours < 2 && limit(model === 'first' ? 9 : 2));
  assert.equal((await run(plannedRepository(['One']), { fallbackAgent: ['own:second'] })).outcome, 'done');
  assert.deepEqual(who(), ['coder first', 'coder second', 'coder second']);
});

test('where none has credit the run stops at once, and where all fail --stop-on-error ends it', async () => {
  const options = { fallbackAgent: ['own:second'], stopOnError: 2 };
  const broke = world(() => NO_CREDIT);
  const { message, remedy } = await broke.run(plannedRepository(['One']), options);
  assert.deepEqual([message, remedy], ['own: No credit own:second: No credit', 'Add credit.']);

  const down = world(() => FAULT);
  assert.match((await down.run(plannedRepository(['One']), options)).message, /failed 2 times in a row/);
  assert.equal(down.calls.length, 4);
});

test('a role has its own agent, whose model may hold a colon', async () => {
  const { run, who } = world(() => undefined);
  await run(plannedRepository(['One']), { roles: ['reviewer'], model: 'big', roleAgent: ['reviewer=own:qwen:7b'] });
  assert.deepEqual(who(), ['coder big', 'reviewer qwen:7b']);
});

test('a wrong role, a wrong agent and a missing one are refused before any call', async () => {
  const { run, calls } = world(() => undefined);
  const repo = plannedRepository(['One']);
  assert.match((await run(repo, { roleAgent: ['critic=codex'] })).remedy, /ROLE is one of oracle, coder/);
  assert.match((await run(repo, { roleAgent: ['coder'] })).message, /cannot be "coder"/);
  assert.match((await run(repo, { fallbackAgent: ['gpt'] })).message, /knows no agent "gpt"/);
  assert.match((await run(repo, { fallbackAgent: ['own:'] })).message, /names no model/);
  assert.match((await run(repo, { fallbackAgent: ['hermes'] })).message, /names hermes, which is not on PATH/);
  assert.deepEqual(calls, []);
});

test('a budget stops a run before the reviewer, and the next run does not pay the coder again', async () => {
  const repo = plannedRepository(['One']);
  const { run, who } = world(() => undefined);
  const options = { roles: ['tester', 'reviewer'], maxCost: 1 };
  const outcomes = [];
  for (let n = 0; n < 3; n++) outcomes.push((await run(repo, options)).outcome);
  assert.deepEqual(outcomes, ['budget', 'budget', 'done']);
  assert.deepEqual(who(), ['coder first', 'tester first', 'reviewer first']);
});

test("a reviewer's outage costs no second call of the coder", async () => {
  const { run, who, calls } = world(() => calls.length === 2 && FAULT);
  assert.equal((await run(plannedRepository(['One']), { roles: ['reviewer'] })).outcome, 'done');
  assert.deepEqual(who(), ['coder first', 'reviewer first', 'reviewer first']);
});

test('the daily budget counts every loop once, in a fresh clone too, and frees up after 24 hours', async () => {
  const repo = plannedRepository(['One', 'Two'], { 'b/PRD.md': '- [ ] Three\n- [ ] Four\n' });
  const { run, calls, clock } = world(() => undefined);
  const options = { plan: 'b/PRD.md', maxDailyCost: 3 };
  assert.equal((await run(repo, { plan: 'PRD.md' })).outcome, 'done');
  const ran = await run(repo, options);
  assert.deepEqual([ran.exitCode, ran.phasesFinished, calls.length], [4, 1, 3]);
  assert.match(`${ran.message} ${ran.remedy}`, /\$3\.00 of a daily budget of \$3.* after 2030-01-02T01:00/);

  repo.git('clone', '--quiet', '.', '.git/clone');
  const clone = { root: `${repo.root}/.git/clone`, env: repo.env };
  const idle = await run(clone, { plan: 'b/PRD.md', maxDailyTokens: 3000 });
  assert.deepEqual([idle.outcome, calls.length], ['budget', 3]);
  assert.ok(!idle.events.some(({ type }) => type === 'verify_start'));

  await clock.sleep(22 * HOUR);
  assert.equal((await run(repo, options)).outcome, 'done');
  assert.equal(JSON.parse(repo.read('b/progress.json')).usageByAgent.own.costUsd, 2);
});

test.run();
