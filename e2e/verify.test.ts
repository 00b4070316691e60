import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { test } from 'uvu';
import { findHashLeaks } from '../packages/runtime/src/checks/nx/hashes.js';
import { folderWith } from '../tools/fixtures/folder.js';
import { BREAKS_CART, countedTarget, PROJECTS, projectAt, workspaceWith } from './support/nx.js';
import { statuses, verifierOf } from './support/verifier.js';

const APP = 'apps/app/src/index.js';
const MONEY = 'libs/money/src/index.js';

const workspace = workspaceWith({
  ...PROJECTS,
  'rate.txt': '20',
  'apps/app/PRD.md': '- [ ] One\n',
  // It reads a file that is no input of its task.
  'apps/app/src/index.test.js': `import { readFileSync } from 'node:fs';
if (readFileSync('rate.txt', 'utf8') !== '20') throw new Error('wrong rate');\n`,
  ...projectAt('libs/reports', { dependsOn: ['app'], source: '', test: '' }),
  'libs/unrelated/project.json': {
    name: 'unrelated',
    targets: { test: { ...countedTarget('true'), inputs: undefined } },
  },
  'libs/docs/project.json': { name: 'docs', targets: { test: { executor: 'nx:noop' } } },
});

// Node loads this into every process, so it sees each start of Nx.
const spy = folderWith({
  'spy.mjs': `import { appendFileSync } from 'node:fs';
if (/bin.nx\\.js$/.test(process.argv[1])) appendFileSync(new URL('starts', import.meta.url), process.argv[2] + ' ');`,
});
const env = { ...workspace.env, NODE_OPTIONS: `--import=${pathToFileURL(join(spy, 'spy.mjs'))}` };

function nxStarts() {
  const starts = readFileSync(join(spy, 'starts'), { encoding: 'utf8', flag: 'a+' });
  rmSync(join(spy, 'starts'));
  return starts.trim();
}

const { verifier, survey, verify } = await verifierOf(workspace, { env });

test.before.each(() => {
  workspace.git('checkout', '-q', '.');
  workspace.git('clean', '-qfd');
  workspace.executed();
  nxStarts();
});

test('a survey holds the graph, the checks and a command for the agent', () => {
  assert.deepEqual(survey.graph?.get('cart')?.dependencies, ['money']);
  assert.deepEqual(survey.ownChecks, ['app:test']);
  assert.ok(survey.checks.has('app:ralph'));
  assert.ok(!survey.checks.has('docs:test'));
  assert.deepEqual(survey.commands, ['npx nx affected -t test --base=HEAD']);
});

test('the baseline is the own project and its dependents, even one that has only just become one', async () => {
  const { 'libs/late/project.json': late, ...sources } = projectAt('libs/late', {
    dependsOn: ['app'],
    source: '',
    test: '',
  });
  workspace.write({ ...sources, 'libs/late/project.json': late ?? null });
  // As after a new import: to the survey, only a source has changed.
  assert.equal(await verifier.survey({ survey, files: [APP] }), survey);
  assert.equal(nxStarts(), '');

  const results = await verify([], { scope: 'baseline' });
  assert.deepEqual(statuses(results), { 'app:test': 'passed', 'reports:test': 'passed', 'late:test': 'passed' });
});

test('one process finds the dependent that a change breaks, and leaves unrelated projects alone', async () => {
  workspace.write(BREAKS_CART);
  const heard: string[] = [];
  const results = await verify([MONEY], { includeOwn: true, onFailure: ({ name }) => heard.push(name) });

  assert.deepEqual(statuses(results), {
    'money:test': 'passed',
    'cart:test': 'failed',
    'app:test': 'passed',
    'reports:test': 'passed',
  });
  const output = results.find(({ name }) => name === 'cart:test')?.output ?? '';
  assert.ok(output.includes('1.50 USD'), output);
  assert.doesNotMatch(output, /money:test|Failed tasks|Performance Profile/);
  assert.deepEqual(heard, ['cart:test']);
  assert.equal(nxStarts(), 'affected');
});

test('what the user ran is not run again, neither after a tick nor in the final verification', async () => {
  workspace.write({ 'apps/app/src/a, b.js': '' });
  const [, , ...args] = survey.commands[0]?.split(' ') ?? [];
  await execa('node_modules/.bin/nx', args, {
    cwd: workspace.root,
    env: workspace.env,
    extendEnv: false,
    stdin: 'ignore',
  });
  assert.deepEqual(workspace.executed().sort(), ['app:test', 'reports:test']);

  workspace.write({ 'apps/app/PRD.md': '- [x] One\n', 'apps/app/progress.json': {} });
  const results = await verify(['apps/app/src/a, b.js'], { scope: 'final' });
  assert.deepEqual(statuses(results), { 'app:test': 'cached', 'reports:test': 'cached' });
  assert.deepEqual(workspace.executed(), []);
});

test('a broken file outside any project is caught, although the cache holds a pass', async () => {
  workspace.write({ 'rate.txt': '21' });
  assert.deepEqual(statuses(await verify(['rate.txt'])), { 'app:test': 'failed' });
});

test('the root manifest affects every project, and no task runs twice for it', async () => {
  workspace.write({ [APP]: 'export const changed = true;\n' });
  const results = await verify(['package.json', APP]);
  assert.deepEqual(
    Object.keys(statuses(results)).sort(),
    ['app', 'cart', 'money', 'reports', 'unrelated'].map((name) => `${name}:test`),
  );
  assert.deepEqual(
    workspace.executed().filter((task) => task === 'app:test'),
    ['app:test'],
  );
  assert.equal(nxStarts(), 'run-many');
});

test('where a change affects no real check, the own project is checked', async () => {
  workspace.write({ 'libs/docs/guide.md': 'Hello\n' });
  assert.deepEqual(statuses(await verify(['libs/docs/guide.md'])), { 'app:test': 'cached' });
});

test('fresh bypasses the cache', async () => {
  assert.deepEqual(statuses(await verify([], { scope: 'final', fresh: true })), { 'app:test': 'passed' });
  assert.deepEqual(workspace.executed(), ['app:test']);
});

test('the tasks named as hashing a plan are those that run again after a tick', async () => {
  const { verify } = await verifierOf(workspace, { project: undefined, graph: survey.graph });
  const plans = ['apps/app/PRD.md', 'libs/unrelated/PRD.md', 'libs/cart/plan.md'];
  await verify([], { scope: 'baseline' });
  workspace.executed();
  workspace.write(Object.fromEntries(plans.map((plan) => [plan, '- [x] Done\n'])));
  await verify([], { scope: 'final' });

  const leaks = findHashLeaks(workspace.root, survey.graph ?? new Map(), { plans });
  assert.deepEqual([...new Set(leaks.flatMap(({ tasks }) => tasks))].sort(), workspace.executed().sort());
  const throughCart = leaks.find(({ tasks }) => tasks.includes('reports:test'));
  assert.match(throughCart?.fix ?? '', /^Add "!\{projectRoot\}\/plan\.md", .* to the named input "default"\.$/);
});

test('a broken graph is an error in a survey, and a failed check in a verification', async () => {
  const broken = 'libs/cart/project.json';
  workspace.write({ [broken]: '{ "name": ' });
  const error = await verifier.survey({ survey, files: [broken] }).catch((thrown) => thrown);
  assert.match(error.message, /cannot build the project graph[^]*libs\/cart\/project\.json/);
  assert.ok(!error.message.includes('node_modules'));

  const results = await verify([broken], { includeOwn: true });
  assert.deepEqual(statuses(results), { nx: 'failed' });
  assert.ok((results[0]?.output ?? '').includes('Failed to process project graph'));
});

test('a target that no project has, or one of Ralph, is refused before anything runs', async () => {
  for (const [verifyTargets, message] of [
    ['test,tset', /"tset", but no project has/],
    ['ralph', /Ralph's own target/],
  ] as const) {
    const error = await verifierOf(workspace, { env, graph: survey.graph, options: { verifyTargets } }).catch(
      (thrown) => thrown,
    );
    assert.equal(error.name, 'UsageError');
    assert.match(error.message, message);
    assert.equal(error.remedy, 'Choose from test.');
  }
  assert.equal(nxStarts(), '');
});

test('without default targets, or without tests, only the commands run', async () => {
  for (const setup of [{ detect: false }, { requireTests: false }]) {
    const { verify } = await verifierOf(workspace, {
      ...setup,
      env,
      graph: survey.graph,
      options: { verifyCmd: 'true' },
    });
    assert.deepEqual(statuses(await verify([APP])), { true: 'passed' });
  }
  assert.equal(nxStarts(), '');
});

test.run();
