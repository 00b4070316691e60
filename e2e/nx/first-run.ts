import assert from 'node:assert/strict';
import { scriptedAgent } from '../../tools/fixtures/agent.js';
import { consumerOf, type Installation } from '../support/consumer.js';
import { countedTarget, projectAt } from '../support/nx.js';

const APP = {
  ...projectAt('apps/app', { source: 'export const one = 1;', test: 'assert.equal(it.one, 1);' }),
  // One target declares its inputs, and one does not.
  'apps/app/project.json': {
    name: 'app',
    targets: {
      test: countedTarget('node apps/app/src/index.test.js'),
      lint: { ...countedTarget('true'), inputs: undefined },
    },
  },
};

/** Installs, runs init, edits the plan and runs the loop, with no git command in between. */
export async function firstRun(installation: Installation, titles: string[]) {
  const workspace = await consumerOf(installation, APP);
  const agent = scriptedAgent(titles.map((title) => ({ write: { [`apps/app/src/${title}.js`]: 'export {};\n' } })));
  const loop = () => workspace.nx(['run', 'app:ralph', `--agent-command=${agent.command}`]);

  const init = await workspace.nx(['g', `${installation.name}:init`, '--project=app', '--constraints']);
  assert.equal(init.exitCode, 0, String(init.all));
  assert.ok(String(init.all).includes(`${installation.manager === 'npm' ? 'npx' : 'pnpm exec'} nx run app:ralph`));
  workspace.write({ 'apps/app/PRD.md': titles.map((title, at) => `${at + 1}. [ ] ${title}\n`).join('') });

  const { exitCode, all } = await loop();
  assert.equal(exitCode, 0, String(all));
  assert.ok(String(all).includes('<RALPH_DONE>'));
  assert.match(String(all), /^Next: .*nx run app:ralph-report$/m);
  assert.deepEqual(
    workspace.subjects().filter((subject) => subject.includes('completed phase')),
    titles.map((title, at) => `Ralph iter ${at + 1}: completed phase ${at + 1} - ${title}`),
  );
  assert.equal(workspace.git('status', '--short'), '');
  assert.equal(
    workspace.executed().length,
    2 * (1 + titles.length),
    'one run of each target at the start, and one for each phase',
  );
  return { workspace, agent, loop };
}
