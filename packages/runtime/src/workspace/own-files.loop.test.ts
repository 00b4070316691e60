import assert from 'node:assert/strict';
import { test } from 'uvu';
import { planOf } from '../../../../tools/fixtures/loop.js';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';
import { readStatus } from '../commands/status.js';
import { diffTrees } from '../git/change.js';
import { findRepo } from '../git/repo.js';
import { judgeOtherLoops } from './own-edits.js';
import { belongsToAnyLoop, belongsToLoop, isBegun } from './own-files.js';

const PLAN = planOf('One');
const plansAt = (...paths) => Object.fromEntries(paths.map((path) => [path, PLAN]));

test("a loop's files are its plan, state, rules, links, scratchpad and all in its .ralph folder", () => {
  const layout = {
    plan: 'a/t.md',
    contracts: ['AGENTS.md'],
    constraints: ['a/constraints.json'],
    scratchpad: 'notes.md',
    links: { 'AGENTS.md': 'CLAUDE.md' },
  };
  const own = [
    'a/t.md',
    'a/t.progress.json',
    'a/.ralph/x',
    'a/.ralph/y/z/x',
    'a/constraints.json',
    'CLAUDE.md',
    'notes.md',
  ];
  const others = ['a/progress.json', 'a/.ralphrc', 'b/.ralph/x', 'a/t.md.bak'];
  assert.deepEqual(
    [...own, ...others].filter((path) => belongsToLoop(layout, path)),
    own,
  );
});

const WORKSPACES = {
  'outside Nx': {
    plans: ['PRD.md', 'docs/PRD.md', 'specs/t.md'],
    others: ['src/__fixtures__/PRD.md', 'go/testdata/x/PRD.md', 'README.md'],
    files: { 'specs/t.progress.json': {} },
  },
  'in Nx': {
    plans: ['a/PRD.md', 'b/docs/t.md', 'specs/t.md'],
    others: ['a/docs/PRD.md', 'a/__fixtures__/PRD.md', 'a/testdata/PRD.md'],
    files: {
      'nx.json': {},
      'a/project.json': {},
      'a/testdata/package.json': { name: 'sample' },
      'a/testdata/nx.json': {},
      'b/project.json': { targets: { ralph: { options: { plan: 'docs/t.md' } } } },
      'specs/t.progress.json': {},
    },
  },
};
for (const [kind, { plans, others, files }] of Object.entries(WORKSPACES)) {
  test(`${kind}, the plans that are guarded are those that status lists`, async () => {
    const all = [...plans, ...others];
    const { root, env, commit } = repositoryWith({ ...files, ...plansAt(...all) });
    assert.deepEqual(
      readStatus({ cwd: root, env }).loops.map(({ plan }) => plan),
      plans,
    );
    assert.deepEqual(
      all.filter((path) => belongsToAnyLoop(root, path)),
      plans,
    );

    commit('tick', Object.fromEntries(all.map((path) => [path, PLAN.replace('[ ]', '[x]')])));
    const repo = findRepo(root, env);
    const rulings = await judgeOtherLoops(repo, (await diffTrees(repo, 'HEAD^', 'HEAD')).files);
    assert.deepEqual(
      rulings.map(({ path, bytes }) => [path, String(bytes)]),
      plans.map((path) => [path, PLAN]),
    );
  });
}

test('state belongs to a loop only beside a plan, and is begun only beside its progress', () => {
  const { root } = repositoryWith({ ...plansAt('a/PRD.md', 'b/t.md', 'c/README.md'), 'b/t.progress.json': {} });
  const begun = ['b/t.md', 'b/t.ralph_log.md', 'b/.ralph/t.iterations.jsonl', 'b/.ralph/context/1.md'];
  const fresh = ['a/PRD.md', 'a/constraints.json', 'a/.ralph/iterations.jsonl'];
  const all = [...begun, ...fresh, 'b/failure.json', 'c/progress.json', 'c/.ralph/x', 'a/index.ts'];
  assert.deepEqual(
    all.filter((path) => belongsToAnyLoop(root, path)),
    [...begun, ...fresh],
  );
  assert.deepEqual(
    all.filter((path) => isBegun(root, path)),
    begun,
  );
});

test('deleting the progress file does not free a plan', async () => {
  const { root, env, commit } = repositoryWith({ 't.md': PLAN, 't.progress.json': {} });
  commit('tick', { 't.md': PLAN.replace('[ ]', '[x]'), 't.progress.json': null });
  const repo = findRepo(root, env);
  const rulings = await judgeOtherLoops(repo, (await diffTrees(repo, 'HEAD^', 'HEAD')).files);
  assert.deepEqual(
    rulings.map(({ path }) => path),
    ['t.md', 't.progress.json'],
  );
});

test.run();
