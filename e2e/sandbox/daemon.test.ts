import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import { folderWith } from '../../tools/fixtures/folder.js';
import { planOf } from '../../tools/fixtures/loop.js';
import { agentThatRuns, hasSandbox } from '../../tools/fixtures/sandbox.js';
import { PROJECTS } from '../support/nx.js';
import { sandboxedWorkspace } from './workspace.js';

if (hasSandbox()) {
  test("the socket of a running Nx daemon is out of the agent's reach", async () => {
    const workspace = sandboxedWorkspace({ ...PROJECTS, 'apps/app/PRD.md': planOf('One') });
    const sockets = folderWith();
    const env = { NX_DAEMON: 'true', NX_ISOLATE_PLUGINS: 'false', NX_SOCKET_DIR: sockets };
    await workspace.nx(['show', 'projects'], { env });
    try {
      assert.notDeepEqual(readdirSync(sockets), []);
      const agent = agentThatRuns(`{ echo "$NX_DAEMON"; ls -A ${sockets}; } > apps/app/seen`);
      const args = ['run', '--sandbox', '--roles=coder', '--no-verify', `--agent-command=${agent}`];
      await workspace.ralph(args, { env });
      assert.equal(workspace.read('apps/app/seen'), 'false\n');
    } finally {
      await workspace.nx(['daemon', '--stop'], { env });
    }
  });
}

test.run();
