import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { planOf, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';
import { statusText } from './status-lines.js';
import { readStatus } from './status.js';

const PLAN = planOf('One');
const statusIn = ({ root, env }, options = {}) => readStatus({ cwd: root, env, options });
const plansIn = (repo, options = {}) => statusIn(repo, options).loops.map(({ project, plan }) => `${project} ${plan}`);

test('finds the plans of a workspace by name, by option and by state, and nothing ignored or foreign', () => {
  const repo = repositoryWith({
    '.gitignore': 'dist\n',
    'nx.json': { targetDefaults: { ralph: { options: { plan: '{projectRoot}/TASKS.md' } } } },
    'package.json': { workspaces: ['b'] },
    'a/project.json': { name: 'app' },
    'a/PRD.md': PLAN,
    'a/docs/PRD.md': 'A document.',
    'a/env/prd.json': { url: 'production' },
    'b/package.json': { name: '@shop/b' },
    'b/TASKS.md': PLAN,
    'c/project.json': { targets: { night: { executor: 'ralph:loop', options: { plan: 'plans/c.md' } } } },
    'plans/c.md': PLAN,
    'plans/old.md': PLAN,
    'plans/old.progress.json': {},
  });
  for (const folder of ['dist/x', 'a/node_modules/x', 'nested']) {
    repo.write({ [`${folder}/PRD.md`]: PLAN, [`${folder}/project.json`]: {} });
  }
  repo.git('init', '-q', 'nested');

  const all = ['app a/PRD.md', '@shop/b b/TASKS.md', 'c plans/c.md', 'null plans/old.md'];
  assert.deepEqual(plansIn(repo), all);
  assert.deepEqual(plansIn({ ...repo, root: join(repo.root, 'a/docs') }), all);
  assert.deepEqual(plansIn(repo, { project: 'c' }), ['c plans/c.md']);
  assert.equal(statusIn(repo, { plan: 'b/TASKS.md' }).loops[0].projectRoot, 'b');
  assert.throws(() => statusIn(repo, { project: 'd' }), /no project "d" with a plan/);
});

test('an unreadable plan or a broken manifest hides no other loop', () => {
  const repo = repositoryWith({
    'nx.json': '{ "plugins": [',
    'a/project.json': '{ "name": "app", "targets": {',
    'a/PRD.md': '- [x] One\n',
    'b/project.json': {},
    'b/prd.json': '{\n  "userStories": [,\n',
  });
  const [a, b] = statusIn(repo).loops;
  assert.deepEqual([a.project, a.state, b.state], ['app', 'closed', 'unreadable']);
  assert.match(b.error.message, /^b\/prd.json:2: /);
  assert.equal(statusIn(repo, { plan: 'a' }).loops[0].error.message, 'a is not a file.');
});

for (const worktree of [false, true]) {
  test(`follows a loop ${worktree ? 'in a worktree' : 'in place'} through a failure to its close`, async () => {
    const repo = plannedRepository(['One']);
    const agent = scriptedAgent([{ write: { broken: 'x' } }, { write: { broken: null, a: '1' } }]);
    const seen = [];
    const onEvent = ({ type }) => type === 'role_start' && seen.push(statusIn(repo).loops[0]);
    await runIn(repo, agent, { worktree }, { onEvent });
    seen.push(statusIn(repo).loops[0]);

    assert.deepEqual(
      seen.map((loop) => [loop.state, loop.running?.phases, loop.iteration, loop.consecutiveFailures, loop.phasesDone]),
      [
        ['running', ['phase_1'], 1, 0, 0],
        ['running', ['phase_1'], 2, 1, 0],
        ['closed', undefined, 2, 0, 1],
      ],
    );
    assert.match(seen[1].lastFailure.summary, /failed/);
    assert.deepEqual([seen[2].verified, seen[2].interrupted], [true, false]);
  });
}

test('gives what the agent has cost, across runs', async () => {
  const repo = plannedRepository(['One']);
  const usage = { inputTokens: 10, cachedTokens: 0, outputTokens: 5, costUsd: 0.25 };
  const agent = { name: 'own', call: async () => ({ message: 'Thinking.', usage }) };
  for (let run = 0; run < 2; run++) await runIn(repo, undefined, { maxIterations: 1 }, { agent });
  assert.equal(statusIn(repo).loops[0].usage.costUsd, 0.5);
});

test('with no plan, it names the generator in an Nx workspace, and the program elsewhere', () => {
  const textIn = (repo) => statusText(statusIn(repo), { cwd: repo.root, env: repo.env });
  assert.match(textIn(repositoryWith({ 'nx.json': {} })), /nx g \S*ralph:init --project=NAME" starts one/);
  assert.match(textIn(repositoryWith({ a: '' })), /"ralph init" starts one/);
});

test.run();
