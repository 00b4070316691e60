import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { planOf, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';
import { readStatus } from '../commands/status.js';
import { locate } from './locate.js';

const PLAN = planOf('One');
const NX = { 'nx.json': {}, 'a/project.json': {}, 'b/project.json': {} };
const naming = (plan) => ({ targets: { ralph: { executor: 'ralph:loop', options: { plan } } } });
const sharing = (plan) => ({ plugins: [{ plugin: 'nx-ralph', options: { plan } }] });
const graph = new Map(['a', 'b'].map((name) => [name, { name, root: name, tags: [], dependencies: [], targets: {} }]));

const located = (cwd, options = {}, env = {}) =>
  locate({ mode: 'plan', options, cwd, env, target: 'ralph' }, async () => graph);
const listed = (cwd, options = {}, env = {}) =>
  readStatus({ cwd, options, env }).loops.map(({ project, plan }) => `${project ?? '-'} ${plan}`);

async function assertBothTake(expected, root, { from = '.', options = {}, env = {} } = {}) {
  const { project, plan } = await located(join(root, from), options, env);
  const run = `${project?.name ?? '-'} ${relative(root, plan)}`;
  assert.deepEqual({ status: listed(join(root, from), options, env), run }, { status: [expected], run: expected });
}

const CASES = {
  'the only plan, in a subfolder': ['- docs/PRD.md', { 'docs/PRD.md': PLAN }],
  'the only plan, beside a fixture': ['- x/PRD.md', { 'x/PRD.md': PLAN, 'x/testdata/PRD.md': PLAN }],
  'a plan known by its progress file': ['- tasks.md', { 'tasks.md': PLAN, 'tasks.progress.json': {} }],
  'a plan that git ignores': ['- PRD.md', { '.gitignore': 'PRD.md', 'PRD.md': PLAN }],
  '--plan from the root, typed in a subfolder': [
    '- docs/t.md',
    { 'docs/t.md': PLAN, 'src/a': '' },
    { from: 'src', options: { plan: 'docs/t.md' } },
  ],
  "RALPH_PLAN in the workspace's .env": [
    'b b/t.md',
    { ...NX, '.env': 'RALPH_PLAN=b/t.md', 'a/PRD.md': PLAN, 'b/t.md': PLAN },
    { from: 'a' },
  ],
  "a target's option above RALPH_PLAN": [
    'a a/t.md',
    { ...NX, 'a/project.json': naming('t.md'), 'a/t.md': PLAN, 'u.md': PLAN },
    { options: { project: 'a' }, env: { RALPH_PLAN: 'u.md' } },
  ],
  "a target's option, whatever lies in the current folder": [
    'a a/t.md',
    { ...NX, 'a/project.json': naming('t.md'), 'a/t.md': PLAN, 'b/t.md': PLAN },
    { from: 'b', options: { project: 'a' } },
  ],
  'the project whose target names the plan': [
    'a plans/a.md',
    { ...NX, 'a/project.json': naming('plans/a.md'), 'plans/a.md': PLAN },
    { options: { plan: 'plans/a.md' } },
  ],
  '--plan for the project that --project names': [
    'a t.md',
    { ...NX, 't.md': PLAN },
    { options: { plan: 't.md', project: 'a' } },
  ],
  "the plugin's default, in a project": ['b b/t.md', { ...NX, 'nx.json': sharing('t.md'), 'b/t.md': PLAN }],
  "the plugin's default, for the workspace": ['- t.md', { ...NX, 'nx.json': sharing('t.md'), 't.md': PLAN }],
  "a PRD.md in a project that lacks the plugin's default": [
    'a a/PRD.md',
    { ...NX, 'nx.json': sharing('t.md'), 'a/PRD.md': PLAN },
    { options: { project: 'a' } },
  ],
  "a project's plan known by its progress file": [
    'a a/docs/t.md',
    { ...NX, 'a/docs/t.md': PLAN, 'a/docs/t.progress.json': {} },
    { options: { project: 'a' } },
  ],
  'no plan in a package that Nx does not make a project': [
    'a a/PRD.md',
    { ...NX, 'a/PRD.md': PLAN, 'demo/package.json': { name: 'demo' }, 'demo/PRD.md': PLAN },
  ],
  'no plan in a project that .nxignore hides': [
    'a a/PRD.md',
    { ...NX, '.nxignore': 'old', 'a/PRD.md': PLAN, 'old/x/project.json': {}, 'old/x/PRD.md': PLAN },
  ],
};
for (const [title, [expected, files, given]] of Object.entries(CASES)) {
  test(`status and run both take ${title}`, () => assertBothTake(expected, repositoryWith(files).root, given));
}

test('outside git, --plan chooses between two plans in one folder', async () => {
  const root = folderWith({ 'PRD.md': PLAN, 'prd.json': { userStories: [{ title: 'One', passes: false }] } });
  await assertBothTake('- prd.json', root, { options: { plan: 'prd.json' } });
  assert.throws(() => listed(root), /more than one plan/);
  await assert.rejects(located(root), /more than one plan/);
});

test('a linked plan is one loop, whether it is found or named', async () => {
  const repo = repositoryWith({ 'docs/t.md': PLAN });
  symlinkSync('docs/t.md', join(repo.root, 'PRD.md'));
  symlinkSync('.', join(repo.root, 'here'));
  const ways = [{}, { plan: 'PRD.md' }, { plan: 'here/PRD.md' }];
  for (const options of ways) await assertBothTake('- PRD.md', repo.root, { options });
  repo.write({ 'docs/t.progress.json': {} });
  for (const options of ways) await assertBothTake('- docs/t.md', repo.root, { options });
});

test('among several plans, a run names them and takes none', async () => {
  const { root } = repositoryWith({ 'x/PRD.md': PLAN, 'y/t.md': PLAN, 'y/t.progress.json': {} });
  await assert.rejects(located(root), /several plans: x\/PRD\.md.* y\/t\.md/);
  assert.equal((await located(join(root, 'y'))).plan, join(root, 'y/t.md'));
  const nx = repositoryWith({ ...NX, 'a/PRD.md': PLAN, 'b/PRD.md': PLAN });
  await assert.rejects(located(nx.root), /Several projects have a plan: a.* b/);
});

test("a target's missing plan is not replaced by another", async () => {
  const { root } = repositoryWith({ ...NX, 'a/project.json': naming('a/typo.md'), 'a/PRD.md': PLAN });
  assert.equal((await located(root, { project: 'a' })).plan, join(root, 'a/typo.md'));
});

test('a plan that was not named runs in the package that it lies in', async () => {
  const { root } = repositoryWith({ 'api/go.mod': '', 'api/docs/PRD.md': PLAN });
  assert.equal((await located(root)).home, join(root, 'api'));
});

test('a plan that was begun with --plan goes on without it', async () => {
  const repo = plannedRepository(['One']);
  repo.commit('rename', { 'PRD.md': null, 'docs/tasks.md': planOf('One', 'Two') });
  const agent = scriptedAgent([{ write: { a: '1' } }, { write: { b: '1' } }]);
  await runIn(repo, agent, { plan: 'docs/tasks.md', maxPhases: 1 });
  assert.equal((await runIn(repo, agent)).outcome, 'done');
});

test.run();
