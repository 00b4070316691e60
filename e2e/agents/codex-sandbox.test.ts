import assert from 'node:assert/strict';
import { test } from 'uvu';
import { CLAIM } from '../../tools/fixtures/agent.js';
import { planOf } from '../../tools/fixtures/loop.js';
import { PROJECTS, workspaceWith } from '../support/nx.js';
import { realAgent } from '../support/real-agent.js';

// The sandbox leaves /tmp writable, so fixtures there would show nothing of it.
process.env.TMPDIR = '/var/tmp';

test("in its own sandbox Codex runs Nx in the work tree, and cannot write to the user's checkout", async () => {
  const workspace = workspaceWith({ ...PROJECTS, 'apps/app/PRD.md': planOf('Say more') });
  delete workspace.env.NX_CACHE_DIRECTORY;
  delete workspace.env.NX_WORKSPACE_DATA_DIRECTORY;
  const codex = await realAgent('codex', () => [
    { write: [`${workspace.root}/stray.txt`, 'no'] },
    { run: 'echo "// More." >> apps/app/src/index.js && node_modules/.bin/nx run app:test && touch apps/app/ran' },
    { text: CLAIM },
  ]);

  const args = ['run', '--project=app', '--roles=coder', ...codex.args];
  const { exitCode, all } = await workspace.ralph(args, { env: { ...codex.env, TASK_LOG: '/dev/null' } });
  assert.equal(exitCode, 0, String(all));
  assert.match(workspace.read('apps/app/src/index.js'), /More/);
  assert.ok(workspace.has('apps/app/ran'));
  assert.match(workspace.read('apps/app/ralph_log.md'), /The coder was denied shell/);
  assert.ok(!workspace.has('stray.txt'));
});

test.run();
