import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { countedTarget, NX_JSON, PROJECTS, workspaceWith } from '../support/nx.js';

const PLAN = '- [ ] Work\n';

test('Nx loads one small file for inference, and none of the loop', () => {
  const entry = workspaceWith().read('node_modules/ralph/dist/index.js');
  assert.ok(entry.length < 10_000, `${entry.length} bytes`);
  assert.not.match(entry, /from "(?!node:)/);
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
  assert.equal(Object.fromEntries(nodes.map(({ name, data }) => [name, 'ralph' in data.targets])), {
    app: true,
    cart: true,
    money: true,
    unrelated: false,
    'plan-prd': true,
  });
  assert.not.match(String(stderr), 'Ralph');

  workspace.write({ 'nx.json': { ...NX_JSON, plugins: [{ plugin: 'ralph', exclude: ['PRD.md', 'examples/**'] }] } });
  assert.not.match(String((await workspace.nx(['show', 'projects'])).all), 'plan-prd');
});

test('a change to a plan or to sources selects the loops of that project and its dependents', async () => {
  const plans = ['apps/app', 'libs/cart', 'libs/money', 'libs/unrelated'].map((root) => [`${root}/PRD.md`, PLAN]);
  const workspace = workspaceWith({ ...PROJECTS, ...Object.fromEntries(plans) });
  const selected = async (file: string) => {
    const { stdout } = await workspace.nx(['affected', '--target=ralph', `--files=${file}`, '--graph=stdout']);
    return Object.keys(JSON.parse(String(stdout)).tasks.tasks).sort();
  };
  assert.equal(await selected('libs/cart/PRD.md'), ['app:ralph', 'cart:ralph']);
  assert.equal(await selected('libs/money/src/index.js'), ['app:ralph', 'cart:ralph', 'money:ralph']);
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
    assert.is(exitCode, 0, String(all));
    return workspace.executed().sort();
  };

  const { all } = await workspace.nx(['g', 'ralph:init']);
  assert.match(String(all), 'Projects with a plan: manual');
  assert.not.match(String(all), 'will re-run');
  assert.is((await rerun(['app/PRD.md', 'lib/scripts/ralph/prd.json'])).length, 16);

  const state = ['progress.json', 'ralph_log.md', 'progress.txt', 'failure.json'];
  const ralphs = [
    ...['PRD.md', ...state, '.ralph/context/a.md'].map((file) => `app/${file}`),
    ...['prd.json', ...state, '.ralph/context/a.md'].map((file) => `lib/scripts/ralph/${file}`),
    ...['md', ...state].map((file) => `manual/docs/tasks.${file}`),
  ];
  assert.equal(await rerun(ralphs), []);

  const everyTargetOf = (project: string) => Object.keys(targets).map((name) => `${project}:${name}`);
  assert.equal(
    await rerun(['app/src/progress.json', 'planless/progress.json', 'manual/not-in-default.txt']),
    [...everyTargetOf('app'), ...everyTargetOf('planless'), 'manual:bare', 'manual:byDefault', 'manual:own'].sort(),
  );
});

test('init writes nothing in a dry run, and refuses an unknown project without a stack trace', async () => {
  const workspace = workspaceWith({ ...PROJECTS, 'nx.json': {} });
  const dry = await workspace.nx(['g', 'ralph:init', '--project=app', '--constraints', '--dry-run']);
  assert.match(String(dry.all), 'CREATE apps/app/constraints.json');
  const wrong = await workspace.nx(['g', 'ralph:init', '--project=ap']);
  assert.is(wrong.exitCode, 1);
  assert.match(String(wrong.all), 'Give --project one of: app, cart, money, unrelated.');
  assert.not.match(String(wrong.all), /^\s+at /m);
  assert.is(workspace.git('status', '--short'), '');
});

test.run();
