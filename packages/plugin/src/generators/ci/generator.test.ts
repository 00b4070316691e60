import assert from 'node:assert/strict';
import { FsTree } from 'nx/src/generators/tree';
import { test } from 'uvu';
import { parse } from 'yaml';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import ci from './generator.js';

const WORKFLOW = '.github/workflows/ralph.yml';
const treeWith = (files = {}) =>
  new FsTree(folderWith({ '.git/HEAD': '', 'package.json': {}, 'nx.json': {}, ...files }), false);

function generated(options = {}, files = {}) {
  const tree = treeWith(files);
  ci(tree, options);
  const text = tree.read(WORKFLOW, 'utf-8');
  const workflow = parse(text);
  const steps = Object.values(workflow.jobs).flatMap((job) => job.steps);
  return { text, workflow, steps, commands: steps.flatMap((step) => step.run ?? []).join('\n') };
}

test('no command holds an expression, and each job has the least permissions', () => {
  const agentCommand = `agent --say "it's: #1"\n$(date)`;
  const { workflow, steps, commands } = generated({ label: 'ralph', onPush: true, agentCommand });
  assert.ok(!commands.includes('${{'), commands);
  assert.equal(steps.find((step) => step.env?.AGENT_COMMAND).env.AGENT_COMMAND, agentCommand);
  assert.deepEqual(workflow.permissions, {});
  const news = { actions: 'read', checks: 'read', statuses: 'read', issues: 'read' };
  assert.deepEqual(Object.fromEntries(Object.entries(workflow.jobs).map(([id, job]) => [id, job.permissions])), {
    wake: { actions: 'write' },
    plans: { contents: 'read', 'pull-requests': 'read', ...news },
    work: { contents: 'write', 'pull-requests': 'write', ...news },
    progress: { contents: 'read', 'pull-requests': 'read', ...news },
    next: { actions: 'write' },
  });
  assert.equal(workflow.jobs.work.steps[0].with['persist-credentials'], false);
  assert.ok(workflow.jobs.work.concurrency.group.includes('matrix.loop.id'));
});

test('without pull requests, no job may do more than push', () => {
  const { jobs } = generated().workflow;
  assert.deepEqual(
    Object.values(jobs).map((job) => job.permissions),
    [{ contents: 'read' }, { contents: 'write' }, { contents: 'read' }, { actions: 'write' }],
  );
  assert.equal(jobs.work.steps[0].with.lfs, true);
});

test('the job that hears of a pull request has no secret and no checkout', () => {
  const { jobs } = generated({ label: 'ralph' }).workflow;
  assert.doesNotMatch(JSON.stringify(jobs.wake), /secrets\.|"uses"/);
  assert.doesNotMatch(jobs.plans.if, /pull_request|issue_comment|workflow_run/);
});

test('it waits for the workflows that check pull requests', () => {
  const files = {
    '.github/workflows/a.yml': 'name: C++ tests\non: [push, pull_request]\n',
    '.github/workflows/b.yaml': 'on:\n  pull_request:\n',
    '.github/workflows/c.yml': 'name: Release\non: push\n',
    '.github/workflows/d.yml': 'on: [',
  };
  const { on } = generated({ pullRequest: true }, files).workflow;
  assert.deepEqual(on.workflow_run.workflows, ['C\\+\\+ tests', '.github/workflows/b.yaml']);
  assert.ok(!generated({ pullRequest: true }).workflow.on.workflow_run);
});

test('each agent is installed in a way that works on a runner with npm 12', () => {
  assert.ok(generated({ agent: 'claude' }).commands.includes('--allow-scripts=@anthropic-ai/claude-code'));
  assert.ok(generated({ agent: 'codex' }).commands.includes('apparmor_restrict_unprivileged_userns=0'));
  assert.match(generated({ agent: 'hermes' }).commands, /install\.sh.*\n.*GITHUB_PATH/);
});

test('it starts by hand and on a schedule, and on a push only when asked', () => {
  assert.deepEqual(Object.keys(generated().workflow.on), ['workflow_dispatch', 'schedule']);
  const { on, jobs } = generated(
    { schedule: 'off', onPush: true },
    { 'nx.json': { defaultBase: 'origin/trunk' } },
  ).workflow;
  assert.deepEqual([Object.keys(on), on.push.branches], [['workflow_dispatch', 'push'], ['trunk']]);
  assert.ok(jobs.plans.if.includes('Ralph-Plan:'));
});

test("it uses the workspace's package manager, in a way that installs no program", () => {
  for (const [files, install, ralph] of [
    [{ 'package-lock.json': {} }, 'npm ci', 'npm exec --no -- ralph'],
    [{ 'pnpm-lock.yaml': '' }, 'pnpm install --frozen-lockfile', 'pnpm exec ralph'],
    [{ 'yarn.lock': '' }, 'yarn install --frozen-lockfile', 'yarn --silent exec -- ralph'],
    [{ 'package.json': { packageManager: 'yarn@4.9.1' } }, 'yarn install --immutable', 'yarn exec ralph'],
    [{ 'bun.lock': '' }, 'bun install --frozen-lockfile', 'bun x --no-install ralph'],
  ]) {
    const { commands } = generated({}, files);
    assert.ok(commands.includes(`\n${install}\n`), commands);
    assert.deepEqual([...new Set(commands.match(/[a-z].* ralph(?= (ci|run|report) )/g))], [ralph]);
  }
});

test('under either install name it finds the agent in nx.json, unless it is given one', () => {
  for (const name of ['ralph', 'nx-ralph']) {
    const files = {
      'nx.json': { plugins: [{ plugin: name, options: { agent: 'codex' } }] },
      [`node_modules/${name}/package.json`]: { name: 'nx-ralph' },
    };
    assert.match(generated({}, files).text, new RegExp(`"nx g ${name}:ci".*@openai/codex.*secrets.CODEX_API_KEY`, 's'));
    assert.ok(generated({ agent: 'gemini' }, files).commands.includes('--agent=gemini --sandbox --push'));
  }
});

test('each job that loads the workspace installs the sandbox, and the agent keeps its secret', () => {
  const { workflow, commands } = generated({ agentCommand: 'agent', secret: 'MODEL_KEY' });
  for (const job of ['plans', 'work', 'progress'])
    assert.match(JSON.stringify(workflow.jobs[job]), /bubblewrap socat ripgrep.*unprivileged_userns=0/);
  assert.ok(commands.includes('--sandbox --sandbox-env=MODEL_KEY --push'), commands);
  const files = { 'nx.json': { plugins: [{ plugin: 'nx-ralph', options: { sandbox: false } }] } };
  for (const without of [generated({}, files), generated({ sandbox: false })]) {
    assert.ok(!without.commands.includes('bubblewrap'));
    assert.ok(without.commands.includes('--no-sandbox --push'));
  }
});

test('bad options are refused, and an edited workflow is replaced only by force', () => {
  for (const [options, fault] of [
    [{ schedule: 'nightly' }, /five cron fields/],
    [{ secret: 'A }} B' }, /--secret/],
    [{ secret: 'GITHUB_TOKEN' }, /--secret/],
    [{ secret: 'GH_TOKEN', pullRequest: true }, /no agent gets GH_TOKEN/],
    [{ label: "x' || true || '" }, /--label/],
    [{ agentCommand: 'echo ${{ github.token }}' }, /would evaluate/],
    [{ agent: 'codex', agentCommand: 'x' }, /not both/],
  ])
    assert.throws(() => generated(options), fault);

  const { text } = generated();
  assert.equal(generated({}, { [WORKFLOW]: text }).text, text);
  assert.throws(() => generated({}, { [WORKFLOW]: 'mine' }), /--force/);
  assert.equal(generated({ force: true }, { [WORKFLOW]: 'mine' }).text, text);
});

test.run();
