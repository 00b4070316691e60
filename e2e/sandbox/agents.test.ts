import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import { APPROVE, CLAIM } from '../../tools/fixtures/agent.js';
import { planOf } from '../../tools/fixtures/loop.js';
import { hasSandbox } from '../../tools/fixtures/sandbox.js';
import { PROJECTS } from '../support/nx.js';
import type { ProgramName } from '../support/programs.js';
import { realAgent } from '../support/real-agent.js';
import { sandboxedWorkspace } from './workspace.js';

const PROGRAMS: ProgramName[] = ['claude', 'codex', 'copilot', 'opencode', 'gemini'];

for (const name of hasSandbox() ? PROGRAMS : []) {
  test(`${name} finishes a phase inside, and verification takes its Nx task from the cache`, async () => {
    const workspace = sandboxedWorkspace({ ...PROJECTS, 'apps/app/PRD.md': planOf('Say more', 'Later') });
    const work = 'echo "// More." >> apps/app/src/index.js && node_modules/.bin/nx run app:test; echo no > ~/stray';
    const agent = await realAgent(name, (prompt) =>
      prompt.includes('You are the reviewer') ? [{ text: APPROVE }] : [{ run: work }, { text: CLAIM }],
    );

    const args = ['run', '--sandbox', '--roles=coder,reviewer', '--max-phases=1', '--max-iterations=1', ...agent.args];
    const { exitCode, all } = await workspace.ralph(args, { env: agent.env });
    assert.equal(exitCode, 0, String(all));
    assert.match(workspace.git('show', 'HEAD:apps/app/src/index.js'), /More/);
    assert.match(workspace.read('apps/app/ralph_log.md'), /Checks: 1 cached \(app:test\)/);
    assert.ok(!readdirSync(agent.env.HOME).includes('stray'));
    // What the program itself needs is never denied.
    assert.deepEqual(String(all).match(/(?<=did not let ).*?(?=\. )/g), [`the agent write ${agent.env.HOME}/stray`]);
    assert.equal(workspace.git('status', '--porcelain'), '');
  });
}

test.run();
