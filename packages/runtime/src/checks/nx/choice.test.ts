import assert from 'node:assert/strict';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { uncheckedIn } from '../../judge/unchecked.js';
import { checkNamedProjects, chooseChecks, projectsMatching } from './choice.js';
import { callsFor, tasksOf } from './graph.js';
import { purposeOf } from '../purpose.js';

/** Projects by folder. A text is a package script, and an object a target. */
function workspaceOf(projects, files = {}) {
  const graph = new Map();
  for (const [root, { tags = [], dependencies = [], ...all }] of Object.entries(projects)) {
    const scripts = Object.entries(all).filter(([, target]) => typeof target === 'string');
    files[`${root}/package.json`] = { scripts: Object.fromEntries(scripts) };
    const asTargets = scripts.map(([script]) => [script, { executor: 'nx:run-script', options: { script } }]);
    const name = root.split('/').at(-1);
    graph.set(name, { name, root, tags, dependencies, targets: { ...all, ...Object.fromEntries(asTargets) } });
  }
  return { root: folderWith(files), graph };
}

function checksOf(targets, wishes = {}) {
  const { root, graph } = workspaceOf({ app: targets });
  const { checked, targets: chosen } = chooseChecks(root, graph, wishes);
  return tasksOf(checked.values(), chosen).map((task) => task.slice('app:'.length));
}

const command = (line, more = {}) => ({ executor: 'nx:run-commands', options: { command: line }, ...more });

const CASES = {
  'scripts, by what they run': [
    { 'test:lib': 'vitest', 'test:eslint': 'eslint ./src', types: 'cross-env A=1 tsc --noEmit', clean: 'rimraf dist' },
    ['test:eslint', 'test:lib', 'types'],
  ],
  'executors and metadata': [
    { unit: { executor: '@nx/jest:jest' }, style: command('./run.sh', { metadata: { technologies: ['eslint'] } }) },
    ['style', 'unit'],
  ],
  'a program that is started by its path': [{ spec: 'node --expose-gc ../node_modules/jest/bin/jest.js' }, ['spec']],
  'one that watches, also through another script': [
    { 'test:lib': 'vitest', 'test:lib:again': 'pnpm run test:lib --watch', tdd: 'jest --watchAll src' },
    ['test:lib'],
  ],
  'a usual name that would never end, or rewrite snapshots': [
    { test: 'jest -u', build: 'tsc --watch', lint: command('eslint .', { continuous: true }) },
    [],
  ],
  'a watch that is turned off': [{ test: 'ng test --watch=false' }, ['test']],
  'a runner that watches unasked': [
    { test: 'ng test', unit: 'react-scripts test', spec: { executor: '@angular/build:karma' }, lint: 'ng lint' },
    ['lint'],
  ],
  'the same, told to run once': [
    {
      test: command('ng test', { options: { command: 'ng test', watch: false } }),
      cra: 'CI=true react-scripts test',
      spec: { executor: '@angular/build:karma', options: { watch: false } },
    },
    ['test', 'cra', 'spec'],
  ],
  'publishing and fixing': [{ ship: 'jest && npm publish', tidy: 'eslint --fix .', test: 'jest' }, ['test']],
  'publishing through pnpm': [{ test: 'jest && pnpm publish' }, []],
  'end-to-end tests': [{ e2e: 'jest', browser: 'playwright test', smoke: { executor: '@nx/cypress:cypress' } }, []],
  'the same tests again, and other tests': [
    { test: 'vitest', 'test:coverage': 'vitest run --coverage', 'test:db': 'vitest --config=db.config.ts' },
    ['test', 'test:db'],
  ],
  "the targets that Nx's cloud splits up": [
    {
      'test-ci--a.spec.ts': command('jest a.spec.ts'),
      'test-ci': command('jest', { metadata: { nonAtomizedTarget: 'test' } }),
    },
    [],
  ],
  'a script that runs the whole workspace': [{ test: 'npm run all', all: 'nx run-many -t test:lib' }, []],
};
for (const [title, [targets, expected]] of Object.entries(CASES))
  test(`checks are found among ${title}`, () => assert.deepEqual(checksOf(targets), expected));

test('a named target runs whatever it is, and no other does', () => {
  assert.deepEqual(checksOf({ test: 'jest', e2e: 'playwright test' }, { verifyTargets: ['e2e'] }), ['e2e']);
});

test('without required tests, the other checks stay', () => {
  assert.deepEqual(checksOf({ 'test:lib': 'vitest', 'test:eslint': 'eslint' }, { requireTests: false }), [
    'test:eslint',
  ]);
});

test('a new target cannot put a check out of use', () => {
  const before = workspaceOf({ app: { 'test:lib': 'vitest' } });
  const after = workspaceOf({ app: { 'test:lib': 'vitest', test: 'vitest --exclude=hard.test.ts' } });
  assert.ok(
    chooseChecks(after.root, after.graph, {}, chooseChecks(before.root, before.graph)).targets.includes('test:lib'),
  );
});

test('Nx is told to leave out what must not run, in as few calls as that takes', () => {
  const { root, graph } = workspaceOf({
    'libs/a': { test: 'jest', lint: 'eslint' },
    'libs/b': { test: 'jest --watch', lint: 'eslint' },
    'examples/c': { test: 'jest', lint: 'eslint' },
  });
  const { checked } = chooseChecks(root, graph, { verifyExclude: ['examples/**'] });
  assert.deepEqual(callsFor(['lint', 'build', 'test'], graph, checked), [
    { targets: ['lint', 'build'], exclude: ['c'] },
    { targets: ['test'], exclude: ['c', 'b'] },
  ]);
});

test('projects are named by name, pattern, folder and tag, and a pattern that matches none is refused', () => {
  const { graph } = workspaceOf({ 'apps/shop': { tags: ['type:app'] }, 'apps/shop-e2e': {}, 'examples/vue/basic': {} });
  const matching = (...patterns) => projectsMatching(graph, patterns).join();
  assert.deepEqual(
    [matching('shop'), matching('*-e2e'), matching('examples'), matching('tag:type:*'), matching('apps/*', '!shop')],
    ['shop', 'shop-e2e', 'basic', 'shop', 'shop-e2e'],
  );
  assert.equal(matching('!tag:type:app'), 'shop-e2e,basic');
  assert.throws(() => checkNamedProjects(['exampels'], graph, '--verify-exclude'), /"exampels", which matches no/);
});

test('tests that no check runs are named, as far as the work reaches', () => {
  const uses = { dependencies: ['core'] };
  const { root, graph } = workspaceOf(
    {
      core: { test: 'jest' },
      odd: { ...uses, build: 'tsc', specs: './specs.sh' },
      plain: { ...uses, build: 'tsc' },
      demo: uses,
      site: { ...uses, e2e: 'playwright test' },
      far: {},
    },
    Object.fromEntries(['core', 'odd', 'demo', 'site', 'far'].map((name) => [`${name}/a.spec.ts`, ''])),
  );
  const surveyWith = (wishes) => ({ graph, own: ['core'], choice: chooseChecks(root, graph, wishes) });
  assert.deepEqual(uncheckedIn(root, surveyWith({ verifyExclude: ['demo'] }), ['far/index.ts']), {
    tests: 'No check runs the tests of far, odd.',
    leftOut: 'Left out: demo (--verify-exclude); the end-to-end tests of site (--closing-targets runs them).',
  });
  const wishes = { verifyTargets: ['test', 'specs'], closingTargets: ['e2e'] };
  assert.deepEqual(uncheckedIn(root, surveyWith(wishes)), { tests: 'No check runs the tests of demo.' });
});

const COMMANDS = {
  'npx prettier --check . && eslint a': 'a, b',
  'npx jest libs/a/one.spec.ts': 'b',
  'cd libs/b && npm run specs': 'a',
  'npx nx run a:test': 'b',
  'npx vitest run': undefined,
  './ci.sh': undefined,
};
for (const [line, left] of Object.entries(COMMANDS))
  test(`beside the command ${line}, the tests that nothing runs are those of ${left ?? 'no project'}`, () => {
    const { root, graph } = workspaceOf(
      { 'libs/a': { lint: 'eslint' }, 'libs/b': { lint: 'eslint', specs: './specs.sh' } },
      { 'libs/a/one.spec.ts': '', 'libs/b/one.spec.ts': '' },
    );
    const { tests } = uncheckedIn(root, { graph, choice: chooseChecks(root, graph, { verifyCmd: [line] }) });
    assert.equal(tests, left && `No check runs the tests of ${left}.`);
  });

test('a test target that the named ones lack is named, unless it repeats one of them', () => {
  const { root, graph } = workspaceOf(
    {
      old: { 'test:lib': 'vitest', test: 'vitest run', 'test:db': 'vitest --config=db.config.ts' },
      fresh: { unit: 'jest' },
    },
    { 'old/a.spec.ts': '', 'fresh/a.spec.ts': '' },
  );
  assert.deepEqual(uncheckedIn(root, { graph, choice: chooseChecks(root, graph, { verifyTargets: ['test:lib'] }) }), {
    tests: 'No check runs the tests of fresh.',
    leftOut: 'Left out: old:test:db (not in --verify-targets).',
  });
});

test('an experiment knows a check by what it runs, as the choice of checks does', () => {
  const { root, graph } = workspaceOf({
    app: { 'test:eslint': 'eslint .', unit: 'jest', lint: 'eslint src && jest a', all: 'tsc --noEmit && node t.js' },
  });
  const purposes = chooseChecks(root, graph).tasks.map((task) => [task.target, purposeOf(task)]);
  assert.deepEqual(Object.fromEntries(purposes), { 'test:eslint': 'lint', unit: 'test', lint: 'test', all: 'unknown' });
});

test.run();
