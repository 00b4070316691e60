import assert from 'node:assert/strict';
import { test } from 'uvu';
import { CLAIM } from '../../tools/fixtures/agent.js';
import { planOf } from '../../tools/fixtures/loop.js';
import { PROJECTS, workspaceWith } from '../support/nx.js';
import { realAgent } from '../support/real-agent.js';

// The sandbox leaves /tmp writable, so fixtures there would show nothing of it.
process.env.TMPDIR = '/var/tmp';

test("in a worktree Codex runs Nx on the shared cache, and cannot write to the user's checkout", async () => {
  const workspace = workspaceWith({ ...PROJECTS, 'apps/app/PRD.md': planOf('Say more') });
  delete workspace.env.NX_CACHE_DIRECTORY;
  delete workspace.env.NX_WORKSPACE_DATA_DIRECTORY;
  const codex = await realAgent('codex', () => [
    { write: [`${workspace.root}/stray.txt`, 'no'] },
    { run: 'echo "// More." >> apps/app/src/index.js && node_modules/.bin/nx run app:test' },
    { text: CLAIM },
  ]);

  const args = ['run', '--project=app', '--worktree', '--roles=coder', ...codex.args];
  const { exitCode, all } = await workspace.ralph(args, { env: { ...codex.env, TASK_LOG: '/dev/null' } });
  assert.equal(exitCode, 0, String(all));
  assert.match(workspace.read('apps/app/src/index.js'), /More/);
  assert.match(workspace.read('apps/app/ralph_log.md'), /Checks: 1 cached \(app:test\)/);
  assert.match(workspace.read('apps/app/ralph_log.md'), /The coder was denied shell/);
  assert.ok(!workspace.has('stray.txt'));
});

test.run();
