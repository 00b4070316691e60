import assert from 'node:assert/strict';
import { test } from 'uvu';
import { system } from '../packages/runtime/src/system/current.js';
import { nxEnvironments } from '../packages/runtime/src/checks/nx/environment.js';
import { countedTarget, NX_VERSION, workspaceWith } from './support/nx.js';
import { until } from './support/until.js';
import { statuses, verifierOf } from './support/verifier.js';

const workspace = workspaceWith({
  'app/project.json': {
    name: 'app',
    targets: {
      generate: { command: 'echo "no schema" >&2; exit 1' },
      build: { command: 'true', dependsOn: ['generate'], defaultConfiguration: 'prod', configurations: { prod: {} } },
      'lint:css': { command: 'echo first; seq 200000; echo "> nx run other:test"; printf last; exit 1' },
      typecheck: { command: 'echo mistyped; exit 1', defaultConfiguration: 'ci', configurations: { ci: {} } },
      test: countedTarget('echo fine'),
      hang: { command: 'echo $$ > hang.pid; exec sleep 600' },
    },
  },
  'app/.env': 'PORT=1\nURL=http://localhost:${PORT}\nANTHROPIC_API_KEY=invented\n',
  'app/.env.ralph': 'FOR_THE_LOOP=yes\n',
  'api/project.json': { name: 'api', targets: { test: countedTarget('test "$PORT $URL $FOR_THE_LOOP" = "2  "') } },
  'api/.env': 'PORT=2\n',
});
const { graph } = (await verifierOf(workspace)).survey;

for (const [where, extra] of [
  ['', {}],
  [' in GitHub Actions', { GITHUB_ACTIONS: 'true', CI: 'true', FORCE_COLOR: 'true', NX_BAIL: 'true' }],
] as const) {
  test(`each failure has its own output, and what it kept from running is skipped${where}`, async () => {
    const options = { verifyTargets: 'build,lint:css,typecheck,test', verifyCmd: 'true', verifyMaxBytes: 1000 };
    const { verify } = await verifierOf(workspace, { graph, options, env: { ...workspace.env, ...extra } });
    const results = await verify(['app/index.js'], { fresh: true });

    assert.deepEqual(statuses(results), {
      'app:generate': 'failed',
      'app:build': 'skipped',
      'app:lint:css': 'failed',
      'app:typecheck': 'failed',
      'app:test': 'passed',
      true: 'passed',
    });
    const outputOf = (target: string) => results.find(({ name }) => name === `app:${target}`)?.output ?? '';
    assert.match(outputOf('generate'), /^no schema$/m);
    assert.match(outputOf('typecheck'), /^mistyped$/m);
    assert.doesNotMatch(outputOf('typecheck'), /no schema|fine|::|\[\d+m/);
    assert.match(outputOf('lint:css'), /^first$[^]*bytes left out/m);
    assert.ok(outputOf('lint:css').length < 1100);
  });
}

test('nothing of an outer Nx run reaches the checks, while agents keep their credentials', async () => {
  const outer = {
    ...{ NX_TASK_TARGET_PROJECT: 'app', NX_TASK_TARGET_TARGET: 'ralph', NX_WORKSPACE_ROOT: workspace.root },
    ...{ NX_SKIP_NX_CACHE: 'true', NX_STREAM_OUTPUT: 'true', NX_BASE: 'nowhere', NX_HEAD: 'nowhere' },
    ...{ PORT: '1', URL: 'http://localhost:1', ANTHROPIC_API_KEY: 'invented', FOR_THE_LOOP: 'yes' },
  };
  const env = { ...workspace.env, ...outer };
  const { verify } = await verifierOf(workspace, { graph, env });
  const { agents } = nxEnvironments({ root: workspace.root, env }, graph);
  assert.deepEqual(statuses(await verify(['api/index.js'])), { 'api:test': 'passed' });
  assert.deepEqual(
    Object.keys(outer).filter((name) => name in agents),
    ['ANTHROPIC_API_KEY', 'FOR_THE_LOOP'],
  );
});

test('a migration runs, and no check can tell, when an agent has started Ralph', async () => {
  workspace.write({
    'tools/package.json': { name: 'tools', version: '1.0.0', 'nx-migrations': './migrations.json' },
    'tools/migrations.json': { generators: { mark: { version: '1.0.0', implementation: './mark' } } },
    'tools/mark.js': "exports.default = (tree) => tree.write('migrated', process.env.CLAUDECODE ?? 'by Nx');\n",
  });
  const env = { ...workspace.env, CI: undefined, CLAUDECODE: '1', CODEX_THREAD_ID: 'a', GEMINI_CLI: '1' };
  const { verifier } = await verifierOf(workspace, { graph, env });
  const { passed, output } = await verifier.migrate('./tools:mark', new AbortController().signal);
  assert.deepEqual([passed, workspace.has('migrated') && workspace.read('migrated')], [true, 'by Nx'], output);
});

test('the daemon is off on Nx 22', () => {
  const { checks } = nxEnvironments({ root: workspace.root, env: { ...workspace.env, NX_DAEMON: 'true' } });
  assert.equal(checks.NX_DAEMON, String(!NX_VERSION.startsWith('22.')));
});

test('running out of time is a failure that says so', async () => {
  const { verify } = await verifierOf(workspace, { graph, options: { verifyTargets: 'hang', verifyTimeout: '1s' } });
  const results = await verify(['app/index.js']);
  assert.deepEqual(statuses(results), { nx: 'failed' });
  assert.ok((results[0]?.output ?? '').includes('timed out after 1s (--verify-timeout)'));
});

test('a cancelled verification ends its tasks and gives no result', async () => {
  workspace.write({ 'hang.pid': null });
  const { verify } = await verifierOf(workspace, { graph, options: { verifyTargets: 'hang' } });
  const cancel = new AbortController();
  const outcome = verify(['app/index.js'], { signal: cancel.signal }).catch((reason) => reason);
  await until(() => workspace.has('hang.pid') && workspace.read('hang.pid').endsWith('\n'));
  cancel.abort('cancelled');
  assert.equal(await outcome, 'cancelled');
  assert.ok(!system.isAlive(Number(workspace.read('hang.pid'))));
});

test.run();
