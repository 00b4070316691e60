import assert from 'node:assert/strict';
import { readJson } from '@nx/devkit';
import { flushChanges, FsTree } from 'nx/src/generators/tree';
import { test } from 'uvu';
import { folderWith, type Files } from '../../../../../tools/fixtures/folder.js';
import type { InitOptions } from './init.generated.js';
import type { Project } from './project.js';
import { setUp } from './generator.js';

const ALL = '{projectRoot}/**/*';
const APP: Project = { name: 'app', root: 'app' };

async function init(files: Files, options: InitOptions = {}, projects = [APP]) {
  const root = folderWith({ 'nx.json': {}, 'package.json': {}, 'app/project.json': {}, ...files });
  const tree = new FsTree(root, false);
  const advice = await setUp(tree, options, projects);
  return {
    ...advice,
    tree,
    changed: tree
      .listChanges()
      .map(({ path }) => path)
      .sort(),
    json: (path: string) => readJson(tree, path),
    text: (path: string) => tree.read(path, 'utf-8') ?? '',
  };
}

const refusal = (options: InitOptions) =>
  init({}, options).then(
    () => 'accepted',
    (error) => `${error.message} ${error.remedy}`,
  );

test('with no arguments only nx.json changes, and the next step is a plan', async () => {
  const { changed, json, next, warnings } = await init({});
  assert.deepEqual(changed, ['nx.json']);
  assert.deepEqual(json('nx.json'), {
    plugins: ['nx-ralph'],
    namedInputs: { default: [ALL, 'notRalph'], notRalph: [] },
  });
  assert.ok(next.includes('nx g nx-ralph:init --project='), next);
  assert.deepEqual(warnings, []);
});

const running = (command: string) => ({ executor: 'nx:run-commands', options: { command } });
const WITH_EXAMPLES: Project[] = [
  { ...APP, targets: { 'test:lib': running('vitest'), 'test:size': running('size-limit'), build: running('tsup') } },
  ...['examples/basic', 'legacy'].map((root) => ({ name: root, root, targets: { build: running('vite build') } })),
];
const SCRIPTS = {
  'package.json': { scripts: { test: 'nx run-many --targets=test:lib,test:size --exclude=examples/**,legacy,gone' } },
  '.gitlab-ci.yml': "script: npx nx affected -t test:lib build --exclude 'examples/**' --parallel=2\n",
};

test("unusual checks, and what all of the workspace's own commands leave out, are shown and written down", async () => {
  const { json, checks } = await init(SCRIPTS, {}, WITH_EXAMPLES);
  const options = { verifyTargets: ['build', 'test:lib'], verifyExclude: ['examples/**'] };
  assert.deepEqual(json('nx.json').plugins, [{ plugin: 'nx-ralph', options }]);
  assert.match(checks, /^Checks: build, test:lib\.\nNever checked: examples\/\*\*\.\n.* also run test:size,/);
});

test('checks that the user has chosen stay', async () => {
  const plugins = [{ plugin: 'nx-ralph', options: { verifyTargets: 'test:size', verifyExclude: [] } }];
  const { json, checks } = await init({ ...SCRIPTS, 'nx.json': { plugins } }, {}, WITH_EXAMPLES);
  assert.deepEqual(json('nx.json').plugins, plugins);
  assert.match(checks, /^Checks: test:size\./);
});

test('a closed plan is kept, and the way on is to finish it', async () => {
  const { text, next } = await init({ 'app/PRD.md': '- [x] Cart\n' }, { project: 'app', prd: 'Tax' });
  assert.equal(text('app/PRD.md'), '- [x] Cart\n');
  assert.ok(next.includes('ralph finish --plan app/PRD.md'), next);
});

test('a second run changes nothing', async () => {
  const options = { project: 'app', constraints: true };
  const projects = [{ ...APP, targets: { ralph: { options: { plan: 'app/tasks.md' } } } }];
  const { tree, changed } = await init({}, options, projects);
  assert.deepEqual(changed, [
    'app/constraints.json',
    'app/project.json',
    'app/tasks.md',
    'app/tasks.progress.json',
    'nx.json',
  ]);
  flushChanges(tree.root, tree.listChanges());
  const again = new FsTree(tree.root, false);
  await setUp(again, options, projects);
  assert.deepEqual(again.listChanges(), []);
});

test('comments and layout in nx.json survive', async () => {
  const before = `{\n\t// ours\n\t"plugins": [\n\t\t"a"\n\t],\n\t"namedInputs": {\n\t\t"notRalph": [],\n\t\t"default": ["${ALL}"]\n\t}\n}\n`;
  const after = before.replace('"a"', '"a",\n\t\t"nx-ralph"').replace('/*"]', '/*", "notRalph"]');
  assert.equal((await init({ 'nx.json': before })).text('nx.json'), after);
});

test('what nx.json inherits is not lost', async () => {
  const { json } = await init({
    'nx.json': { extends: './base.json' },
    'base.json': { plugins: ['a'], namedInputs: { default: [ALL, '{workspaceRoot}/shared.js'] } },
  });
  assert.deepEqual(json('nx.json').plugins, ['a', 'nx-ralph']);
  assert.deepEqual(json('nx.json').namedInputs.default, [ALL, '{workspaceRoot}/shared.js', 'notRalph']);
});

test('a plan is never overwritten, whatever its name', async () => {
  const { changed, warnings } = await init({ 'app/prd.json': '[]' }, { project: 'app', prd: 'Other work' });
  assert.deepEqual(changed, ['app/progress.json', 'nx.json']);
  assert.deepEqual(warnings, ['app/prd.json exists, so --prd was not used.']);
});

test('--prd takes a text or a file, as Windows saves it too', async () => {
  assert.ok((await init({}, { project: 'app', prd: 'Add a cart' })).text('app/PRD.md').includes('1. [ ] Add a cart'));
  const file = { 'notes.md': Buffer.from('\uFEFF- [ ] Café\n', 'utf16le') };
  assert.equal((await init(file, { project: 'app', prd: 'notes.md' })).text('app/PRD.md'), '- [ ] Café\n');
});

test('wrong arguments are refused with the remedy', async () => {
  assert.equal(await refusal({ project: 'ap' }), 'There is no project "ap". Give --project one of: app.');
  assert.ok((await refusal({ prd: 'Add a cart' })).includes('--prd needs a project'));
  assert.ok((await refusal({ project: 'app', prd: 'nots.md' })).includes('There is no file nots.md.'));
});

test('a project that only another plugin makes gets a project.json', async () => {
  const { json } = await init({}, { project: 'api' }, [{ name: 'api', root: 'services/api' }]);
  assert.deepEqual(json('services/api/project.json'), { name: 'api' });
});

test('targets without inputs share a target default, unless it would replace inferred inputs', async () => {
  const implicit = [ALL, 'notRalph', '^default'];
  const { json, warnings } = await init(
    {
      'nx.json': { targetDefaults: { build: { cache: true }, test: { cache: true } } },
      'app/project.json': null,
      'app/package.json': { name: 'app' },
    },
    {},
    [
      { ...APP, targets: { build: { cache: true }, test: { cache: true }, serve: {} } },
      { name: 'lib', root: 'lib', targets: { build: { cache: true }, test: { cache: true, inputs: ['default'] } } },
    ],
  );
  assert.deepEqual(json('nx.json').targetDefaults, { build: { cache: true, inputs: implicit }, test: { cache: true } });
  assert.deepEqual(json('app/package.json').nx, { targets: { test: { inputs: implicit } } });
  assert.deepEqual(warnings, []);
});

test("the loop's own inputs keep the plan", async () => {
  const { changed } = await init({ 'app/project.json': { targets: { ralph: { inputs: [ALL] } } } });
  assert.deepEqual(changed, ['nx.json']);
});

test('verify targets that still read the plan are named, with the fix', async () => {
  const cached = (...inputs: string[]) => ({ cache: true, inputs });
  const targets = {
    lint: cached('{projectRoot}/**/*.md'),
    typecheck: cached('default'),
    test: cached('{projectRoot}/src/**/*', '^default'),
    build: cached('{workspaceRoot}/app/**/*'),
  };
  const { warnings } = await init({}, {}, [{ ...APP, targets }]);
  assert.equal(warnings.length, 2);
  assert.ok((warnings[0] ?? '').includes('re-run app:lint. Add "!{projectRoot}/PRD.md"'));
  assert.ok((warnings[1] ?? '').includes('re-run app:build. Add "!{workspaceRoot}/app/PRD.md"'));
});

test.run();
