import assert from 'node:assert/strict';
import { test } from 'uvu';
import { countedTarget, NX_JSON, PROJECTS, workspaceWith } from '../support/nx.js';

const PLAN = '- [ ] Work\n';

test('Nx loads one small file for inference, and none of the loop', () => {
  const entry = workspaceWith().read('node_modules/ralph/dist/index.js');
  assert.ok(entry.length < 10_000, `${entry.length} bytes`);
  assert.doesNotMatch(entry, /from "(?!node:)/);
});

test('a malformed plan, two plans and a plan outside any project leave the graph whole', async () => {
  const workspace = workspaceWith({
    ...PROJECTS,
    'apps/app/prd.json': '{ "stories": [',
    'libs/cart/prd.md': PLAN,
    'libs/cart/prd.json': '[]',
    'libs/money/scripts/ralph/prd.json': '[]',
    'PRD.md': PLAN,
    'examples/copy/package.json': { name: 'app' },
    'examples/copy/PRD.md': PLAN,
  });
  const { stdout, stderr } = await workspace.nx(['graph', '--print']);
  const nodes = Object.values<{ name: string; data: { targets: object } }>(JSON.parse(String(stdout)).graph.nodes);
  assert.deepEqual(Object.fromEntries(nodes.map(({ name, data }) => [name, 'ralph' in data.targets])), {
    app: true,
    cart: true,
    money: true,
    unrelated: false,
    'plan-prd': true,
  });
  assert.ok(!String(stderr).includes('Ralph'));

  workspace.write({ 'nx.json': { ...NX_JSON, plugins: [{ plugin: 'ralph', exclude: ['PRD.md', 'examples/**'] }] } });
  assert.ok(!String((await workspace.nx(['show', 'projects'])).all).includes('plan-prd'));
});

test('a change to a plan or to sources selects the loops of that project and its dependents', async () => {
  const plans = ['apps/app', 'libs/cart', 'libs/money', 'libs/unrelated'].map((root) => [`${root}/PRD.md`, PLAN]);
  const workspace = workspaceWith({ ...PROJECTS, ...Object.fromEntries(plans) });
  const selected = async (file: string) => {
    const { stdout } = await workspace.nx(['affected', '--target=ralph', `--files=${file}`, '--graph=stdout']);
    return Object.keys(JSON.parse(String(stdout)).tasks.tasks).sort();
  };
  assert.deepEqual(await selected('libs/cart/PRD.md'), ['app:ralph', 'cart:ralph']);
  assert.deepEqual(await selected('libs/money/src/index.js'), ['app:ralph', 'cart:ralph', 'money:ralph']);
});

test("after init, Ralph's files change no hash, and every other file still does", async () => {
  const { inputs: _, ...bare } = countedTarget('true');
  const targets = {
    bare,
    byDefault: { command: bare.command },
    own: { ...bare, inputs: ['{projectRoot}/**/*'] },
    named: { ...bare, inputs: ['production', '^production'] },
  };
  const workspace = workspaceWith({
    'nx.json': {
      namedInputs: { default: ['{projectRoot}/**/*', '!{projectRoot}/*.txt'], production: ['default'] },
      targetDefaults: { byDefault: { cache: true } },
    },
    'app/project.json': { name: 'app', implicitDependencies: ['lib'], targets },
    'lib/project.json': { name: 'lib', targets },
    'manual/project.json': {
      name: 'manual',
      targets: { ...targets, ralph: { executor: 'ralph:loop', options: { plan: 'manual/docs/tasks.md' } } },
    },
    'planless/project.json': { name: 'planless', targets },
  });
  const rerun = async (paths: string[]) => {
    workspace.write(Object.fromEntries(paths.map((path) => [path, `${Math.random()}`])));
    const { exitCode, all } = await workspace.nx(['run-many', `--targets=${Object.keys(targets).join()}`]);
    assert.equal(exitCode, 0, String(all));
    return workspace.executed().sort();
  };

  const { all } = await workspace.nx(['g', 'ralph:init']);
  assert.ok(String(all).includes('Projects with a plan: manual'));
  assert.ok(!String(all).includes('will re-run'));
  assert.equal((await rerun(['app/PRD.md', 'lib/scripts/ralph/prd.json'])).length, 16);

  const state = ['progress.json', 'ralph_log.md', 'progress.txt', 'failure.json'];
  const ralphs = [
    ...['PRD.md', ...state, '.ralph/context/a.md'].map((file) => `app/${file}`),
    ...['prd.json', ...state, '.ralph/context/a.md'].map((file) => `lib/scripts/ralph/${file}`),
    ...['md', ...state].map((file) => `manual/docs/tasks.${file}`),
  ];
  assert.deepEqual(await rerun(ralphs), []);

  const everyTargetOf = (project: string) => Object.keys(targets).map((name) => `${project}:${name}`);
  assert.deepEqual(
    await rerun(['app/src/progress.json', 'planless/progress.json', 'manual/not-in-default.txt']),
    [...everyTargetOf('app'), ...everyTargetOf('planless'), 'manual:bare', 'manual:byDefault', 'manual:own'].sort(),
  );
});

test('init writes nothing in a dry run, and refuses an unknown project without a stack trace', async () => {
  const workspace = workspaceWith({ ...PROJECTS, 'nx.json': {} });
  const dry = await workspace.nx(['g', 'ralph:init', '--project=app', '--constraints', '--dry-run']);
  assert.ok(String(dry.all).includes('CREATE apps/app/constraints.json'));
  const wrong = await workspace.nx(['g', 'ralph:init', '--project=ap']);
  assert.equal(wrong.exitCode, 1);
  assert.ok(String(wrong.all).includes('Give --project one of: app, cart, money, unrelated.'));
  assert.doesNotMatch(String(wrong.all), /^\s+at /m);
  assert.equal(workspace.git('status', '--short'), '');
});

test.run();
