import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import { test } from 'uvu';
import { CLAIM, scriptedAgent } from '../../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { writeHistory } from '../../../../../tools/fixtures/history.js';
import { plannedRepository, planOf, runIn } from '../../../../../tools/fixtures/loop.js';
import { repositoryAt, repositoryWith, type Repository } from '../../../../../tools/fixtures/repository.js';
import { gather } from './gather.js';
import { findLoops, findWorkspace } from '../../workspace/workspace.js';

const reportOf = ({ root, env }: Repository) => gather(findWorkspace({ cwd: root, env }), env);
const planIn = async (repo: Repository) => (await reportOf(repo)).plans[0];

function cloneOf(repo: Repository, ...flags: string[]) {
  const root = folderWith();
  repo.git('clone', '-q', ...flags, `file://${repo.root}`, root);
  return repositoryAt(root, repo.env);
}

/** One phase lands at its second try, and the next pauses the plan. */
const night = plannedRepository(['Cart', 'Tax', 'Receipt']);
test.before(async () => {
  const steps = [
    { write: { broken: 'no cart' } },
    { write: { broken: null, cart: '' } },
    { write: { broken: 'no tax' } },
  ];
  await runIn(night, scriptedAgent(steps), { maxFailures: 2 });
});

test('tells what landed, what did not and why, and what to type', async () => {
  const { events } = findLoops(findWorkspace({ cwd: night.root, env: night.env }))[0].folder;
  appendFileSync(events, '\n\n{"version":1,"runId":"torn","event":{"ty');
  const plan = await planIn(night);

  const landed = night.git('log', '--format=%H', '--grep=completed phase 1').slice(0, 7);
  assert.deepEqual(
    plan.phases.map(({ title, done, commits, refusal }) => [
      title,
      done,
      commits.map(({ sha }) => sha),
      Boolean(refusal),
    ]),
    [
      ['Cart', true, [landed], false],
      ['Tax', false, [], true],
      ['Receipt', false, [], false],
    ],
  );
  assert.deepEqual(
    plan.iterations.map(({ position, result, commit }) => [position, result, commit?.sha]),
    [
      [1, 'refused', undefined],
      [1, 'completed', landed],
      [2, 'refused', undefined],
      [2, 'refused', undefined],
    ],
  );
  assert.match(plan.iterations[0].named[0].output ?? '', /BROKEN: no cart/);
  assert.deepEqual([plan.standing, plan.lastRun?.outcome, plan.lastRun?.phasesFinished], ['stuck', 'max-failures', 1]);
  assert.match(plan.reason, /^Phase 2 - Tax: 2 attempts/);
  assert.deepEqual(
    plan.steps.map(({ command }) => command.replace(/ --agent-command.*/, '')),
    [`ralph attempts show ${plan.attempts[0].id}`, 'ralph resume', 'ralph run --max-failures=2'],
  );
});

test('a fresh clone tells the same, but for output', async () => {
  const [here, there] = await Promise.all([planIn(night), planIn(cloneOf(night))]);
  const facts = ({ iterations, phases, reason }: typeof here) => [
    reason,
    phases.map(({ ms, ...phase }) => phase),
    iterations.map(({ iteration, position, result, checks, refusals, change, commit }) => [
      ...[iteration, position, result, checks, change, commit],
      refusals.map(({ message }) => message),
    ]),
  ];
  assert.deepEqual(facts(there), facts(here));
  assert.ok(there.iterations.every(({ local, named }) => !local && !named[0].output));
  assert.equal((await planIn(cloneOf(night, '--depth=1'))).iterations.length, 4);
});

test('history follows a phase that was moved, and survives a plan that cannot be read', async () => {
  const clone = cloneOf(night);
  clone.write({ 'PRD.md': '# Shop\n\n- [ ] Tax\n- [ ] Receipt\n- [x] Cart\n' });
  assert.deepEqual(
    (await planIn(clone)).iterations.map(({ position }) => position),
    [3, 3, 1, 1],
  );
  clone.write({ 'PRD.md': 'No phases.\n' });
  const { label, reason, iterations } = await planIn(clone);
  assert.deepEqual([label, iterations.length], ['unreadable', 4]);
  assert.match(reason, /PRD\.md/);
});

test("another branch's run is no part of this one's history", async () => {
  night.git('switch', '-q', '-c', 'fresh', night.git('rev-list', '--max-parents=0', 'HEAD'));
  const { label, iterations, lastRun } = await planIn(night);
  night.git('switch', '-q', 'main');
  assert.deepEqual([label, iterations, lastRun], ['not started', [], undefined]);
});

test('a blocked plan asks for an answer, in a clone too, and a finished one for a review', async () => {
  const repo = plannedRepository(['Pay with hunter2-hunter2']);
  const agent = scriptedAgent([{ say: '<blocked>Which bank?</blocked>' }, { write: { pay: '' }, say: CLAIM }]);
  await runIn(repo, agent);
  for (const { label, reason, steps } of [await planIn(repo), await planIn(cloneOf(repo))]) {
    assert.deepEqual([label, reason, steps[0].command], ['blocked', 'The agent is blocked: Which bank?', 'ralph note']);
  }

  await runIn(repo, agent);
  const report = await reportOf({ ...repo, env: { ...repo.env, BANK_PASSWORD: 'hunter2-hunter2' } });
  const [{ label, steps, phases }] = report.plans;
  assert.deepEqual([label, phases[0].title, phases[0].commits.length], ['verified', 'Pay with [redacted]', 1]);
  assert.match(steps[0].command, /^git log .*'Ralph-Plan: PRD.md'$/);
  assert.doesNotMatch(JSON.stringify(report), /hunter2/);
});

test('a clone finds the commit of each iteration and phase, whatever the messages and however long the titles', async () => {
  const repo = plannedRepository(['one', 'two'].map((end) => `${'Long '.repeat(20)}${end}`));
  await runIn(repo, scriptedAgent([{ write: { a: '' } }, { write: { b: '' } }]), { autoCommitMessage: 'chore: work' });
  const { iterations, phases } = await planIn(cloneOf(repo));
  const shas = ['a', 'b'].map((file) => repo.git('log', '--format=%H', '--', file).slice(0, 7));
  assert.deepEqual(
    iterations.map(({ commit }) => commit?.sha),
    shas,
  );
  assert.deepEqual(
    phases.map(({ commits }) => commits.map(({ sha }) => sha).join()),
    shas,
  );
});

test("secrets that are Ralph's own words, or part of the plan's path, spoil no event, state or report", async () => {
  const words = ['completed', 'reviewer', 'iteration_end', 'run_start', 'standard', 'verified', 'approved', 'postgres'];
  const plan = 'libs/postgres/PRD.md';
  const repo = repositoryWith({ [plan]: planOf('Use postgres') });
  const env = { ...repo.env, ...Object.fromEntries(words.map((word, at) => [`APP${at}_TOKEN`, word])) };
  const agent = scriptedAgent([{ write: { 'libs/postgres/pool.txt': 'a pool of ten' } }]);
  const options = { plan, roles: ['coder', 'reviewer', 'architect'], roleAgent: ['architect=command:other'] };
  const { outcome, events } = await runIn({ ...repo, env }, agent, options);
  assert.equal(outcome, 'done');
  assert.match(agent.calls('architect')[0].prompt, /\+a pool of ten/);
  assert.deepEqual(
    events.flatMap((event) => (event.type === 'iteration_end' ? event.result : [])),
    ['completed', 'approved'],
  );
  assert.doesNotMatch(JSON.stringify(events) + repo.git('log'), /Use postgres/);

  for (const { root } of [repo, cloneOf(repo)]) {
    const [{ path, label, steps, iterations }] = (
      await gather(findWorkspace({ cwd: root, env, options: { plan } }), env)
    ).plans;
    const [{ result, position, roles, commit }] = iterations;
    assert.deepEqual([path, label, result, position, roles[1].role], [plan, 'verified', 'completed', 1, 'reviewer']);
    assert.ok(commit && steps[0].command.includes(plan));
  }
});

test('a broken project graph is a warning', async () => {
  const { warnings, plans } = await reportOf(plannedRepository(['Cart'], { 'nx.json': {} }));
  assert.match(warnings.join(), /Nx is not installed/);
  assert.equal(plans.length, 1);
});

test('a long history stays small, and its latest output whole', async () => {
  const titles = Array.from({ length: 80 }, (_, at) => `Step ${at}`);
  const repo = plannedRepository(titles, { 'libs/a/PRD.md': planOf('Other') });
  writeHistory(repo.root, 'PRD.md', 400);
  const report = await reportOf(repo);
  const outputs = report.plans[0].iterations.flatMap(({ named }) => named[0].output ?? []);
  assert.deepEqual([outputs.length, outputs[0].length < 1000, outputs[159].length > 10_000], [160, true, true]);
  assert.match(outputs[0], /the total is wrong in iteration 2$/);
  assert.ok(JSON.stringify(report).length < 1_500_000);
  assert.equal(report.plans[1].steps[0].command, 'ralph run --plan libs/a/PRD.md');
});

test.run();
