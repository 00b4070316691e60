import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'uvu';
import { projectAt, workspaceWith } from '../support/nx.js';
import { coder, exits, planOf, start, testOnBoth } from './runtimes.js';

testOnBoth('in an Nx workspace, doctor names a leaking task and a run verifies through Nx', async (_, { words }) => {
  const workspace = workspaceWith({
    ...projectAt('apps/app', { source: 'export const a = 1;', test: 'assert.ok(it.a);' }),
    'apps/app/PRD.md': planOf('One'),
    'nx.json': { analytics: false, neverConnectToCloud: true },
  });
  const ralph = (...args: string[]) =>
    start(workspace, [...words, join(workspace.root, 'node_modules/ralph/dist/ralph.js'), ...args, '--project=app']);
  const { flags } = coder({ write: { 'apps/app/src/index.js': 'export const a = 2;\n' } });

  const { stdout } = await exits(0, ralph('doctor', ...flags.slice(0, 2)));
  assert.match(stdout, /checked by app:test/);
  assert.match(stdout, /^! cache +The cache of app:test is lost.*\n +Add "!\{projectRoot\}\/PRD.md"/m);

  assert.match((await exits(0, ralph('run', ...flags))).stdout, /<RALPH_DONE>$/);
  assert.ok(workspace.executed().includes('app:test'));
  assert.equal(workspace.git('status', '--porcelain'), '');
});

test.run();
