import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { scriptedAgent } from '../../tools/fixtures/agent.js';
import { NX_JSON, projectAt, workspaceWith } from '../support/nx.js';
import { until } from '../support/until.js';

const agent = scriptedAgent([{ run: 'echo draft > libs/ready/draft.js && sleep 600' }, {}]);
const AGENT = `--agent-command=${agent.command}`;
const library = (name: string) => projectAt(`libs/${name}`, { source: 'export {};', test: 'assert.ok(it);' });

const workspace = workspaceWith({
  'nx.json': { ...NX_JSON, plugins: [{ plugin: 'ralph', options: { maxPhases: 11, maxFailures: 12 } }] },
  ...library('ready'),
  'libs/ready/PRD.md': '1. [ ] Work\n',
  ...library('empty'),
  'libs/empty/PRD.md': '',
  'libs/planless/project.json': { name: 'planless', targets: { ralph: { executor: 'ralph:loop' } } },
  'libs/manual/project.json': {
    name: 'manual',
    targets: {
      night: {
        executor: 'ralph:loop',
        options: {
          plan: 'docs/tasks.md',
          workingDir: 'libs/manual',
          maxFailures: 13,
          maxIterations: 14,
          stopOnError: 15,
        },
        configurations: { short: { maxIterations: 16, stopOnError: 17 } },
      },
    },
  },
  'docs/tasks.md': '- [ ] Sweep up\n',
});

test('a flag beats a configuration, which beats the target, which beats nx.json', async () => {
  const flags = [
    '--stop-on-error=18',
    '--model=4.10',
    '--verify-cmd=echo a,b',
    '--no-rate-limit-wait',
    '--streaming=false',
  ];
  const { exitCode, all } = await workspace.nx([
    'run',
    'manual:night:short',
    '--dry-run',
    '--verbose',
    AGENT,
    ...flags,
  ]);
  assert.equal(exitCode, 0, String(all));
  for (const line of [
    /max-phases\W+11\b.*nx\.json/,
    /max-failures\W+13\b.*manual:night/,
    /max-iterations\W+16\b/,
    /stop-on-error\W+18\b.*flag/,
    /model\W+4\.10\b/,
    /working-dir\W+libs\/manual\b.*flag/,
    /echo a,b/,
    /rate-limit-wait\W+false/,
    /streaming\W+false/,
    /Sweep up/,
  ]) {
    assert.match(String(all), line);
  }
});

const FAULTS: Record<string, [string[], RegExp]> = {
  'a missing plan': [['planless:ralph', AGENT], /libs\/planless[^]*npx nx g ralph:init --project=planless/],
  'an empty plan': [['empty:ralph', AGENT], /libs\/empty\/PRD\.md[^]*\[ \]/],
  'no agent on PATH': [['ready:ralph'], /PATH[^]*--agent-command/],
  'an unknown verify target': [['ready:ralph', AGENT, '--verify-targets=test,tset'], /tset[^]*verify-targets/],
  'an unknown option': [['ready:ralph', AGENT, '--max-iteration=2'], /max-iteration[^]*Did you mean maxIterations/],
};
for (const [fault, [args, message]] of Object.entries(FAULTS)) {
  test(`${fault} fails with the remedy and no stack trace, and touches nothing`, async () => {
    const { exitCode, all } = await workspace.nx(['run', ...args]);
    assert.equal(exitCode, 1, String(all));
    assert.match(String(all), message);
    assert.doesNotMatch(String(all), /^\s+at /m);
    assert.deepEqual([workspace.git('status', '--short'), workspace.subjects(), agent.calls()], ['', ['start'], []]);
  });
}

test('an unedited template sends no agent to work', async () => {
  await workspace.nx(['g', 'ralph:init', '--project=planless']);
  const { exitCode, all } = await workspace.nx(['run', 'planless:ralph', AGENT]);
  assert.equal(exitCode, 1, String(all));
  assert.match(String(all), /libs\/planless\/PRD\.md[^]*template/);
  assert.deepEqual(agent.calls(), []);
  workspace.commit('Set up');
});

test('an interrupt loses nothing, and the next run continues with the interrupted work', async () => {
  const running = workspace.nx(['run', 'ready:ralph', AGENT, '--roles=coder']);
  await until(() => agent.calls().some(({ cwd }) => existsSync(join(cwd, 'libs/ready/draft.js'))));
  running.kill('SIGINT');
  assert.ok((await running).failed);
  assert.equal(workspace.read('libs/ready/PRD.md'), '1. [ ] Work\n');

  // Nx may kill the loop before it has tidied up, and then the next run does.
  const { exitCode, all } = await workspace.nx(['run', 'ready:ralph', AGENT, '--roles=coder']);
  assert.equal(exitCode, 0, String(all));
  assert.match(
    workspace.git('log', '--format=%s', '--', 'libs/ready/draft.js'),
    /^Ralph iter \d: completed phase 1 - Work$/,
  );
  assert.equal(workspace.git('status', '--short'), '');
});

test.run();
