import assert from 'node:assert/strict';
import { test } from 'uvu';
import { CLAIM, scriptedAgent } from '../../tools/fixtures/agent.js';
import { PROJECTS, projectAt, workspaceWith } from '../support/nx.js';
import { until } from '../support/until.js';

const PLAN = 'campaigns/replace-oldlog.md';
const CAMPAIGN = [
  'campaign',
  'Replace oldLog in {project}',
  '--measure',
  'touch measured; git grep -w oldLog -- {projectRoot} | wc -l',
];
const OLD = 'oldLog(1);\n';

test('a campaign runs through Nx, libraries first, and takes in a project that has become due', async () => {
  const workspace = workspaceWith({ ...PROJECTS, 'libs/money/src/log.js': OLD + OLD, 'apps/app/src/log.js': OLD });
  const written = await workspace.ralph(CAMPAIGN);
  assert.match(
    String(written.stdout),
    /at 0 already: cart, unrelated[^]*2 projects remain, which takes at least 6 agent calls/,
  );
  assert.match(workspace.read(PLAN), /money - Replace oldLog[^]*app - Replace oldLog[^]*depends on: money\n$/);
  assert.ok(!workspace.has('measured'));

  workspace.commit('Log in the cart', { 'libs/cart/src/log.js': OLD });
  assert.match(
    String((await workspace.ralph([...CAMPAIGN, '--projects=cart'])).stdout),
    /Added cart\.[^]*3 projects remain/,
  );

  const agent = scriptedAgent([{ run: 'echo "log(1);" > "$(ls -d */"$RALPH_PROJECT")/src/log.js"' }]);
  const { exitCode, all } = await workspace.nx([
    'run-many',
    '-t',
    'ralph',
    `--agent-command=${agent.command}`,
    '--roles=coder',
    '--concurrency=2',
  ]);
  assert.equal(exitCode, 0, String(all));
  assert.deepEqual(
    agent.calls().map(({ env }) => env.RALPH_PROJECT),
    ['money', 'cart', 'app'],
  );
  const [first, , last] = agent.calls().map(({ prompt }) => prompt);
  assert.match(first, /Project: money, in libs\/money[^]*It prints 2 on/);
  assert.match(last, /Project: app, in apps\/app[^]*accepted in money[^]*-oldLog\(1\);/);
  assert.ok(!workspace.executed().includes('unrelated:test'));
  assert.match(
    String((await workspace.nx(['run', 'plan-campaigns-replace-oldlog:ralph-status'])).all),
    /measure: 4 .* 0/,
  );
});

test("commands that read the graph add only Nx's own ignored folder to the checkout", async () => {
  const workspace = workspaceWith({ ...PROJECTS, 'apps/app/src/log.js': OLD, 'apps/app/PRD.md': '- [ ] One\n' });
  const files = () => workspace.git('status', '--porcelain', '--ignored', '--', ':!.nx');
  const before = files();
  // "ci plans" reads the graph by the same call as "import", which needs GitHub.
  for (const args of [['doctor'], [...CAMPAIGN, '--dry-run'], ['ci', 'plans']]) {
    assert.match(String((await workspace.ralph(args)).stdout), /The graph has|1 project remains|"project":"app"/);
    assert.equal(files(), before, args[0]);
  }
});

test('a codemod does a campaign that is split by owner, and a branch may not undo it', async () => {
  const workspace = workspaceWith({
    ...{
      'libs/a/project.json': { name: 'a' },
      'libs/b/project.json': { name: 'b' },
      'libs/c/project.json': { name: 'c' },
    },
    ...{ 'libs/a/log.js': OLD, 'libs/b/log.js': OLD, '.github/CODEOWNERS': '/libs/a/ @shop/payments\n' },
  });
  const flags = ['--split=owners', '--codemod=echo "log(1);" > {projectRoot}/log.js'];
  assert.match(
    String((await workspace.ralph([...CAMPAIGN, ...flags])).all),
    /The 2 plans are in campaigns\/replace-oldlog\./,
  );
  const ran = await workspace.ralph([
    'run',
    '--plan=campaigns/replace-oldlog',
    '--agent-command=false',
    '--roles=coder',
  ]);
  assert.equal(ran.exitCode, 0, String(ran.all));
  assert.match(
    String((await workspace.ralph(['status'])).all),
    /2 at first, 0 on the base[^]*@shop\/payments: 1 merged\n +no owner: 1 merged/,
  );

  workspace.commit('Log the old way', { 'libs/a/log.js': OLD, 'libs/c/log.js': OLD, campaigns: null });
  const { exitCode, all } = await workspace.ralph(['check', '--base=HEAD^']);
  assert.equal(exitCode, 1, String(all));
  assert.match(String(all), /"Replace oldLog" in a rose from 0 to 1[^]*in c rose from 0 to 1/);
});

test('a red dependent is left to its own phase, and a project that changes nothing is set aside', async () => {
  const workspace = workspaceWith({
    ...projectAt('libs/a', { source: 'export const a = 1;', test: '' }),
    ...projectAt('libs/b', { dependsOn: ['a'], source: 'throw new Error();', test: '' }),
    'PRD.md': '- [ ] A\n  - project: a\n- [ ] B\n  - project: b\n- [ ] C\n  - project: a\n  - depends on: B\n',
  });
  const agent = scriptedAgent({ 'a/coder': [{ write: { 'libs/a/src/more.js': '' } }], 'b/coder': [{ say: 'Hm.' }] });
  const flags = [`--agent-command=${agent.command}`, '--roles=coder', '--keep-going', '--stop-on-no-changes=1'];
  const { all } = await workspace.ralph(['run', ...flags]);
  assert.match(workspace.read('PRD.md'), /\[x\] A[^]*\[ \] B/, String(all));
  assert.match(agent.calls()[1].prompt, /failing before you began[^]*b:test failed/);
  assert.match(
    String(all),
    /Left for you:\s+- phase 2 - B: 1 iteration in a row changed nothing\.\s+Waiting for it: a\./,
  );
});

test('a cancel stops the plans that wait under run-many, but no later run, which names the open library', async () => {
  const workspace = workspaceWith({
    ...PROJECTS,
    'libs/money/PRD.md': '- [ ] Work\n',
    'apps/app/PRD.md': '- [ ] Work\n',
  });
  const agent = scriptedAgent([{ run: 'sleep 600' }]);
  const many = workspace.nx(['run-many', '-t', 'ralph', `--agent-command=${agent.command}`, '--no-verify']);
  await until(() => agent.calls().length > 0);
  await workspace.ralph(['cancel']);
  assert.match(String((await many).all), /cancelled before it started/);
  assert.equal(agent.calls().length, 1);

  await workspace.ralph(['cancel']);
  const flags = [`--agent-command=touch apps/app/done; echo "${CLAIM}"`, '--roles=coder', '--no-verify'];
  const { exitCode, all } = await workspace.nx(['run', 'app:ralph', ...flags]);
  assert.equal(exitCode, 0, String(all));
  assert.match(String(all), /app uses money, whose plan is still open/);
});

test.run();
