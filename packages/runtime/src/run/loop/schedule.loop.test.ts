import assert from 'node:assert/strict';
import { test } from 'uvu';
import { until } from '../../../../../e2e/support/until.js';
import { agentThat, failingCommits, worktreesOf } from '../../../../../tools/fixtures/lanes.js';
import { attemptsIn, plannedRepository, runIn } from '../../../../../tools/fixtures/loop.js';
import { resumeLoops } from '../../commands/steer.js';

const sideBySide = (repo, agent, options = {}) => runIn(repo, undefined, { concurrency: 2, ...options }, { agent });
const completed = (repo, ref = 'HEAD') =>
  [...repo.git('log', '--reverse', '--format=%s', ref).matchAll(/completed phase (\d)/g)].map(([, n]) => Number(n));
const progressOf = (repo) => JSON.parse(repo.read('progress.json'));

test('independent phases run side by side, each at its own tier, and the one that follows sees them all', async () => {
  const repo = plannedRepository([], {
    'PRD.md': '- [ ] [P] A\n  - tier: low\n- [ ] [P] B\n  - tier: thorough\n- [ ] [P] C\n- [ ] D\n',
  });
  let [running, most] = [0, 0];
  const agent = agentThat(async ({ tree, title }) => {
    most = Math.max(most, ++running);
    await until(() => agent.turns.length >= 2);
    if (title === 'D') assert.deepEqual(['A', 'B', 'C'].map(tree.has), [true, true, true]);
    tree.write({ [title]: '1' });
    running--;
  });
  const { outcome, message } = await sideBySide(repo, agent, { model: 'mid', modelLow: 'small', modelThorough: 'big' });
  assert.equal(outcome, 'done', message);
  assert.deepEqual(agent.turns.map(({ title, model }) => `${title} ${model}`).sort(), [
    'A small',
    'B big',
    'C mid',
    'D mid',
  ]);
  assert.deepEqual([most, new Set(agent.turns.map(({ cwd }) => cwd)).size], [2, 2]);
  assert.deepEqual([completed(repo).sort(), completed(repo).at(-1)], [[1, 2, 3, 4], 4]);
  assert.deepEqual(
    repo
      .read('ralph_log.md')
      .match(/(?<=^## Iteration )\d/gm)
      .sort(),
    ['1', '2', '3', '4'],
  );
  assert.deepEqual([progressOf(repo).completed_phases.length, repo.subjects().length], [4, 6]);
  assert.deepEqual(
    [repo.git('rev-list', '--merges', 'HEAD'), repo.git('status', '--porcelain'), worktreesOf(repo)],
    ['', '', []],
  );
});

test('phases that declare nothing run one after another, in one worktree', async () => {
  const repo = plannedRepository(['A', 'B']);
  const agent = agentThat(({ tree, title }) => tree.write({ [title]: String(tree.has('A')) }));
  const { notices } = await sideBySide(repo, agent);
  assert.deepEqual([repo.read('B'), notices.match(/Working in/g).length], ['true', 1]);
});

test('of two lanes that pass alone and fail together, the second lands only once it is repaired', async () => {
  const check = '! { [ -e A ] && [ -e B ] && [ ! -e peace ]; }';
  const repo = plannedRepository(['[P] A', '[P] B']);
  const agent = agentThat(async ({ tree, title, number }) => {
    await until(() => agent.turns.length >= 2);
    tree.write({ [number === 1 ? title : 'peace']: '1' });
  });
  assert.equal((await sideBySide(repo, agent, { verifyCmd: [check] })).outcome, 'done');
  assert.deepEqual([agent.turns.length, progressOf(repo).results], [3, { completed: 2, refused: 1 }]);
  assert.deepEqual([completed(repo).sort(), failingCommits(repo, check)], [[1, 2], []]);
});

test('a lane that gives up lets the other land, and the pause is lifted for every lane of the next run', async () => {
  const repo = plannedRepository(['[P] A', '[P] B', '[P] C']);
  let gaveUp = false;
  const first = agentThat(async ({ tree, title }) => {
    await until(() => first.turns.length >= 2 && (title === 'B' || gaveUp));
    tree.write(title === 'B' ? { broken: '1', B: 'half' } : { A: '1' });
  });
  const onEvent = (event) => (gaveUp ||= event.type === 'iteration_end');
  const paused = await runIn(repo, undefined, { concurrency: 2, maxFailures: 1 }, { agent: first, onEvent });
  assert.deepEqual([paused.outcome, completed(repo), worktreesOf(repo)], ['max-failures', [1], []]);
  assert.deepEqual([Boolean(progressOf(repo).paused), attemptsIn(repo).length], [true, 1]);

  resumeLoops({ cwd: repo.root, env: repo.env });
  const second = agentThat(async ({ tree, title }) => {
    await until(() => second.turns.length >= 2);
    tree.write({ broken: null, [`${title}2`]: '1' });
  });
  assert.equal((await sideBySide(repo, second, { maxFailures: 1 })).outcome, 'done');
  assert.deepEqual([repo.read('B'), progressOf(repo).paused, completed(repo).sort()], ['half', undefined, [1, 2, 3]]);
});

test('lanes share the limit on iterations', async () => {
  const repo = plannedRepository(['[P] A', '[P] B', '[P] C']);
  const agent = agentThat(({ tree, title }) => tree.write({ [title]: '1' }));
  const { outcome } = await sideBySide(repo, agent, { concurrency: 3, maxIterations: 2 });
  assert.deepEqual([outcome, agent.turns.length, completed(repo).length], ['max-iterations', 2, 2]);
});

test("lanes that meet the user's edit to the plan leave one branch to merge", async () => {
  const repo = plannedRepository(['[P] A', '[P] B']);
  const agent = agentThat(async ({ tree, title }) => {
    await until(() => agent.turns.length >= 2);
    tree.write({ [title]: '1' });
    repo.write({ 'PRD.md': 'half a thought' });
  });
  const { exitCode, message } = await sideBySide(repo, agent);
  const branch = repo.git('branch', '--format=%(refname:short)', '--list', 'ralph/*');
  assert.deepEqual([exitCode, message.includes(branch), completed(repo, branch).sort()], [1, true, [1, 2]]);
  assert.deepEqual([repo.subjects(), repo.read('PRD.md'), worktreesOf(repo)], [['start'], 'half a thought', []]);
});

test('a cancel parks the attempt of every lane', async () => {
  const repo = plannedRepository(['[P] A', '[P] B']);
  const cancel = new AbortController();
  const agent = agentThat(async ({ tree, title, signal }) => {
    tree.write({ [title]: '1' });
    if (agent.turns.length === 2) cancel.abort();
    await until(() => signal.aborted);
  });
  const { outcome, attempts } = await runIn(repo, undefined, { concurrency: 2 }, { agent, signal: cancel.signal });
  assert.deepEqual([outcome, attempts.length, worktreesOf(repo)], ['cancelled', 2, []]);

  const idle = agentThat(() => undefined);
  assert.equal((await sideBySide(repo, idle)).outcome, 'done');
  assert.deepEqual(['A', 'B'].map(repo.has), [true, true]);
});

test.run();
