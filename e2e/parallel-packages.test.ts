import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'uvu';
import { agentThat } from '../tools/fixtures/lanes.js';
import { runIn } from '../tools/fixtures/loop.js';
import { consumerOf, registryEnv } from './support/consumer.js';
import { countedTarget, NX_VERSION } from './support/nx.js';

const packageAt = (name, manifest, test) => ({
  [`packages/${name}/package.json`]: {
    name,
    version: '1.0.0',
    ...manifest,
    nx: { targets: { test: countedTarget(test) } },
  },
});

// Nx 22 keeps its cache in the workspace. Later versions keep it under HOME, by the name of the remote.
for (const [manager, nx] of [
  ['npm', process.env.E2E_NX_VERSION ?? '22.7.12'],
  ['pnpm', NX_VERSION],
] as const) {
  test(`with ${manager} and Nx ${nx}, a library broken in a worktree fails its dependent there, and the cache is shared`, async () => {
    const dependencies = { money: manager === 'pnpm' ? 'workspace:*' : '*' };
    const workspace = await consumerOf(
      { source: 'tarball', name: 'ralph', manager, nx },
      {
        'nx.json': {
          neverConnectToCloud: true,
          analytics: false,
          namedInputs: { default: ['{projectRoot}/*.js', '{projectRoot}/package.json'] },
        },
        'package.json': { name: 'workspace', private: true, ...(manager === 'npm' && { workspaces: ['packages/*'] }) },
        ...(manager === 'pnpm' && {
          'pnpm-workspace.yaml': 'packages:\n  - packages/*\nignoreWorkspaceRootCheck: true\n',
        }),
        ...packageAt('money', { bin: { cents: 'cents.js' } }, 'node packages/money/index.js'),
        'packages/money/index.js': 'exports.cents = 100;\n',
        'packages/money/cents.js': "#!/usr/bin/env node\nconsole.log(String(require('./index.js').cents));\n",
        'packages/money/PRD.md': '1. [ ] Work\n',
        ...packageAt('cart', { dependencies }, 'cd packages/cart && node test.js'),
        'packages/cart/test.js': `
          const PATH = 'node_modules/.bin:' + process.env.PATH;
          const program = require('child_process').execSync('cents', { env: { ...process.env, PATH } });
          const found = 'import ' + require('money').cents + ', program ' + Number(program);
          if (found !== 'import 100, program 100') throw new Error('Found ' + found);`,
      },
    );
    if (manager === 'pnpm') {
      // Unlike npm's, its `add` links no other project.
      const env = { ...registryEnv(), PATH: workspace.env.PATH };
      execFileSync('pnpm', ['install', '--prefer-offline'], { cwd: workspace.root, env, stdio: 'pipe' });
    }
    workspace.commit('install');
    workspace.git('remote', 'add', 'origin', 'git@example.invalid:Acme/shop.git');
    delete workspace.env.NX_CACHE_DIRECTORY;
    delete workspace.env.NX_WORKSPACE_DATA_DIRECTORY;
    const warm = await workspace.nx(['run-many', '--target=test']);
    assert.deepEqual([warm.exitCode, workspace.executed().length], [0, 2], String(warm.all));
    const installed = workspace.read('node_modules/nx/package.json');

    const agent = agentThat(({ tree, number }) => {
      if (number === 1) assert.deepEqual(workspace.executed(), [], "the baseline comes from the checkout's cache");
      tree.write({ 'packages/money/index.js': number === 1 ? 'exports.cents = 99;\n' : 'exports.cents = 1e2;\n' });
      tree.write({ 'node_modules/nx/package.json': `${installed}\n` });
    });
    // As under npx, the checkout's programs come first.
    const env = { ...workspace.env, PATH: `${workspace.root}/node_modules/.bin:${workspace.env.PATH}` };
    const options = { worktree: true, project: 'money', verifyCmd: [] };
    const { outcome, message, notices } = await runIn({ ...workspace, env }, undefined, options, { agent });
    assert.equal(outcome, 'done', message);
    assert.match(agent.turns[1].prompt, /cart:test failed[^]*Found import 99, program 99/);
    assert.doesNotMatch(notices, /install/);
    assert.equal(workspace.read('node_modules/nx/package.json'), installed);

    workspace.executed();
    await workspace.nx(['run-many', '--target=test']);
    assert.deepEqual(workspace.executed(), [], "the checkout has the worktree's results");
  });
}

test.run();
