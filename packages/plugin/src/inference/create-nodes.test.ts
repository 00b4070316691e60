import assert from 'node:assert/strict';
import type { ProjectConfiguration } from '@nx/devkit';
import { test } from 'uvu';
import { folderWith, type Files } from '../../../../tools/fixtures/folder.js';
import { createNodes, type PluginOptions } from './create-nodes.js';

/** Infers from every file that has a plan's name. */
async function infer(files: Files, options?: PluginOptions) {
  const plans = Object.keys(files).filter((path) => /(prd\.(md|json)|\.progress\.json)$/i.test(path));
  const warnings: string[] = [];
  const { warn } = console;
  console.warn = (text) => warnings.push(text);
  try {
    const results = await createNodes[1](plans, options, { workspaceRoot: folderWith(files), nxJsonConfiguration: {} });
    const projects: Record<string, ProjectConfiguration> = Object.assign({}, ...results.map(([, it]) => it.projects));
    return { projects, roots: Object.keys(projects), warnings };
  } finally {
    console.warn = warn;
  }
}

const APP = { 'app/project.json': {}, 'app/PRD.md': '' };

const packagesAt = (...roots: string[]): Files =>
  Object.assign({}, ...roots.map((root) => ({ [`${root}/package.json`]: { name: root }, [`${root}/PRD.md`]: '' })));

test('a loop is uncached, runs alone and starts no other loop', async () => {
  const { ralph, ...others } = (await infer(APP)).projects.app?.targets ?? {};
  assert.deepEqual(
    [ralph?.cache, ralph?.parallelism, ralph?.dependsOn, ralph?.options],
    [false, false, undefined, undefined],
  );
  assert.deepEqual(Object.keys(others), ['ralph-status', 'ralph-report']);
});

test('the plugin options worktree and ordered let loops run side by side, libraries first', async () => {
  const { ralph } = (await infer(APP, { worktree: true, ordered: true, model: 'big' })).projects.app?.targets ?? {};
  assert.deepEqual([ralph?.parallelism, ralph?.dependsOn, ralph?.options], [true, ['^ralph'], undefined]);
});

test('the executor goes by the name under which the package is installed', async () => {
  for (const name of ['ralph', 'nx-ralph', '@tools/loop']) {
    const { projects } = await infer({
      ...APP,
      'package.json': { devDependencies: { absent: '1', [name]: 'file:nx-ralph.tgz' } },
      'node_modules/ralph/package.json': { name: 'ralph' },
      [`node_modules/${name}/package.json`]: { name: 'nx-ralph' },
    });
    assert.equal(projects.app?.targets?.ralph?.executor, `${name}:loop`);
  }
});

test('the excluded files follow the plan, in any letter case and in scripts/ralph', async () => {
  const { projects } = await infer({
    'project.json': {},
    'scripts/ralph/prd.json': '{',
    'lib/project.json': {},
    'lib/Prd.md': '',
  });
  assert.equal(projects.lib?.namedInputs?.notRalph?.[0], '!{projectRoot}/Prd.md');
  assert.deepEqual(
    projects['.']?.namedInputs?.notRalph,
    ['prd.json', 'progress.json', 'ralph_log.md', 'progress.txt', 'failure.json', '.ralph/**/*'].map(
      (file) => `!{projectRoot}/scripts/ralph/${file}`,
    ),
  );
});

const WORKSPACE_LISTS: Record<string, Files> = {
  npm: { 'package.json': { workspaces: ['./libs/*', 'app/', '!libs/old'] } },
  yarn: { 'package.json': { workspaces: { packages: ['libs/**', 'app', '!**/old'] } } },
  lerna: { 'lerna.json': { packages: ['libs/new', 'app'] } },
  'pnpm, as a block': {
    'pnpm-workspace.yaml': `# all\r\npackages:\r\n- 'libs/*' # ours\r\n\r\n# and\r\n- app\r\n- "!libs/old"\r\nonlyBuiltDependencies:\r\n- example\r\n`,
  },
  'pnpm, on one line': { 'pnpm-workspace.yaml': `catalog: {}\npackages: ["libs/*", app, '!libs/old']\n` },
  'nothing but exclusions': { 'package.json': { workspaces: ['!libs/old', '!example'] } },
};
for (const [kind, list] of Object.entries(WORKSPACE_LISTS)) {
  test(`a package.json makes a project only where the workspace lists it: ${kind}`, async () => {
    const { roots } = await infer({ ...list, ...packagesAt('app', 'libs/new', 'libs/old', 'example') });
    assert.deepEqual(roots, ['app', 'libs/new']);
  });
}

test('the root is a project only where Nx makes it one', async () => {
  assert.deepEqual((await infer({ 'package.json': { name: 'all' }, 'PRD.md': '' })).roots, ['.ralph/plan-prd']);
  assert.deepEqual((await infer({ 'package.json': { name: 'all', nx: {} }, 'PRD.md': '' })).roots, ['.']);
  assert.deepEqual((await infer({ 'package.json': '{ "name": ', 'PRD.md': '' })).roots, ['.ralph/plan-prd']);
});

test('a plan outside every project gets a project that holds no file, and a document gets none', async () => {
  const begun = (name: string): Files => ({ [`${name}.md`]: '', [`${name}.progress.json`]: {} });
  const { projects, warnings } = await infer({
    ...APP,
    ...{ 'app/docs/PRD.md': '', 'env/prd.json': '', 'docs/PRD.md': '', 'gone.progress.json': {} },
    ...{ 'next/PRD.md': '', 'next/progress.json': {} },
    ...Object.assign({}, ...['a/b', 'a-b', 'app/tasks', 'test/fixtures/plan'].map(begun)),
  });
  assert.deepEqual(
    Object.entries(projects).map(([root, { metadata }]) => [root, metadata?.ralphPlan]),
    [
      ['app', undefined],
      ['next/.ralph/plan-next-prd', 'next/PRD.md'],
      ['a/.ralph/plan-a-b', 'a/b.md'],
      ['.ralph/plan-a-b-2', 'a-b.md'],
    ],
  );
  assert.deepEqual(warnings, []);
});

test.run();
