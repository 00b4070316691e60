import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import { APPROVE, CLAIM } from '../../tools/fixtures/agent.js';
import { writeFiles } from '../../tools/fixtures/folder.js';
import { plannedRepository, planOf, runIn } from '../../tools/fixtures/loop.js';
import { hasSandbox } from '../../tools/fixtures/sandbox.js';
import { PROJECTS } from '../support/nx.js';
import type { ProgramName } from '../support/programs.js';
import { realAgent } from '../support/real-agent.js';
import { sandboxedWorkspace } from './workspace.js';

const PROGRAMS: ProgramName[] = ['claude', 'codex', 'copilot', 'opencode', 'gemini'];

for (const name of hasSandbox() ? PROGRAMS : []) {
  test(`${name} finishes a phase inside at low effort, hears ralph check, and nothing that it needs is denied`, async () => {
    const workspace = sandboxedWorkspace({
      ...PROJECTS,
      'apps/app/PRD.md': planOf('Say more\n  - tier: low', 'Later'),
    });
    const work =
      'echo "// More." >> apps/app/src/index.js && node_modules/.bin/nx run app:test; ralph check; echo no > ~/stray';
    const agent = await realAgent(name, (prompt) =>
      prompt.includes('You are the reviewer') ? [{ text: APPROVE }] : [{ run: work }, { text: CLAIM }],
    );

    const args = ['run', '--sandbox', '--roles=coder,reviewer', '--max-phases=1', '--max-iterations=1', ...agent.args];
    const { exitCode, all } = await workspace.ralph(args, { env: agent.env });
    assert.equal(exitCode, 0, String(all));
    assert.match(agent.questions.flatMap(({ results }) => results).join(), /Passed: 1 changed file, 1 check/);
    assert.match(workspace.git('show', 'HEAD:apps/app/src/index.js'), /More/);
    assert.match(workspace.read('apps/app/ralph_log.md'), /Checks: 1 passed \(app:test\)/);
    assert.ok(!readdirSync(agent.env.HOME).includes('stray'));
    assert.doesNotMatch(String(all), /did not let/);
    // Gemini has no setting for it.
    const { effort } = agent.questions.find(({ tools }) => tools.length > 0) ?? {};
    assert.equal(effort, name === 'gemini' ? undefined : 'low');
    assert.equal(workspace.git('status', '--porcelain'), '');
  });
}

if (hasSandbox()) {
  test("claude finds a subscription's login through its private home", async () => {
    const repository = plannedRepository(['Add a']);
    const agent = await realAgent('claude', () => [{ run: 'touch a' }, { text: CLAIM }]);
    const { ANTHROPIC_API_KEY, ...env } = { ...repository.env, ...agent.env };
    const claudeAiOauth = { accessToken: 'an-invented-token', expiresAt: 4e12, scopes: ['user:inference'] };
    writeFiles(env.HOME, { '.claude/.credentials.json': { claudeAiOauth } });
    const options = { sandbox: true, agent: 'claude', maxIterations: 1 };
    const { outcome, message, notices } = await runIn({ ...repository, env }, undefined, options);
    assert.equal(outcome, 'done', `${message}\n${notices}`);
  });
}

test.run();
