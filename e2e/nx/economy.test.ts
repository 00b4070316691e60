import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import { scriptedAgent } from '../../tools/fixtures/agent.js';
import { folderWith } from '../../tools/fixtures/folder.js';
import { runIn } from '../../tools/fixtures/loop.js';
import { countedTarget, workspaceWith } from '../support/nx.js';
import { statuses, verifierOf } from '../support/verifier.js';

const target = (name: string, more = {}) => ({ ...countedTarget(`! grep -s bad libs/${name}/*.txt`), ...more });
const project = (name: string, uses: string[], targets: object = { test: target(name) }) => ({
  [`libs/${name}/project.json`]: { name, implicitDependencies: uses, targets },
});
const CHANGE = 'libs/core/a.txt';
const EARLY = { stopsEarly: true };

/** `core`, and twelve projects that use it. */
function withDependents(more: object, lint = 'true') {
  const users = Array.from({ length: 12 }, (_, n) => project(`user${n}`, ['core'], { test: target(`user${n}`, more) }));
  return workspaceWith(
    Object.assign(project('core', [], { test: target('core'), lint: countedTarget(lint) }), ...users),
  );
}

/** Node loads the spy into every process, so it sees each start of Nx. */
function spyOnNx() {
  const spy = folderWith({
    'spy.mjs': `import { appendFileSync } from 'node:fs';
if (/bin.nx\\.js$/.test(process.argv[1])) appendFileSync(new URL('starts', import.meta.url), process.argv[2] + ' ');`,
  });
  return {
    env: { NODE_OPTIONS: `--import=${pathToFileURL(join(spy, 'spy.mjs'))}` },
    starts() {
      const starts = readFileSync(join(spy, 'starts'), { encoding: 'utf8', flag: 'a+' });
      rmSync(join(spy, 'starts'));
      return starts.trim();
    },
  };
}

test('where tasks wait for others, the changed library comes first and alone, and a pass still checks every dependent', async () => {
  const workspace = withDependents({ dependsOn: ['^lint'] });
  const { verify } = await verifierOf(workspace, { project: 'core' });
  workspace.write({ [CHANGE]: 'bad' });
  const results = await verify([CHANGE], EARLY);
  assert.deepEqual(statuses(results), { 'core:test': 'failed', 'core:lint': 'passed' });
  assert.equal(results.find(({ status }) => status === 'failed').command, 'npx nx run core:test');

  workspace.executed();
  workspace.write({ [CHANGE]: 'good' });
  assert.equal((await verify([CHANGE], EARLY)).length, 14);
  assert.equal(workspace.executed().length, 14);
});

test('otherwise one process stops at the failure, and every failure of the changed project is heard', async () => {
  const workspace = withDependents({ command: 'sleep 600' }, `! grep -s bad ${CHANGE}`);
  workspace.write({ 'nx.json': { ...JSON.parse(workspace.read('nx.json')), parallel: 1 }, [CHANGE]: 'bad' });
  const { verify } = await verifierOf(workspace, { project: 'core' });
  assert.deepEqual(statuses(await verify([CHANGE], EARLY)), { 'core:test': 'failed', 'core:lint': 'failed' });
});

test('a flake that stopped Nx early leaves no dependent unchecked', async () => {
  const workspace = withDependents({}, 'true');
  const flaky = countedTarget(`[ ! -e ${CHANGE} ] || [ -e "$TASK_LOG.seen" ] || { touch "$TASK_LOG.seen"; exit 1; }`);
  workspace.commit('flaky', { ...project('core', [], { test: flaky }), 'libs/core/PRD.md': '- [ ] One\n' });
  const agent = scriptedAgent([{ write: { [CHANGE]: 'good' } }]);
  const { events, outcome } = await runIn(workspace, agent, { project: 'core', verifyCmd: [], proof: 'off' });
  const { checks } = events.find(({ type }) => type === 'iteration_end');
  assert.deepEqual(
    [outcome, checks.filter(({ status }) => ['passed', 'cached'].includes(status)).length],
    ['done', 13],
  );
  assert.deepEqual(
    checks.flatMap(({ name, flaky }) => (flaky ? name : [])),
    ['core:test'],
  );
});

test('a run starts Nx for the graph, the baseline, each change and the closing targets, and warns of a key in .env', async () => {
  const workspace = workspaceWith({
    '.gitignore': 'node_modules\n.nx\n.env\n',
    ...project('core', []),
    ...project('core-e2e', ['core'], { e2e: target('core-e2e') }),
    'libs/core/PRD.md': '- [ ] One\n- [ ] Two\n- [ ] Three\n',
    'libs/core/.env': 'ANTHROPIC_API_KEY=an-invented-key\n',
  });
  const agent = scriptedAgent([1, 2, 3].map((n) => ({ write: { [CHANGE]: String(n) } })));
  const nx = spyOnNx();
  const args = ['run', 'core:ralph', '--roles=coder', '--closing-targets=e2e', `--agent-command=${agent.command}`];

  const first = await workspace.nx([...args, '--max-phases=1']);
  assert.match(
    String(first.all),
    /ANTHROPIC_API_KEY from libs\/core\/\.env.*"ANTHROPIC_API_KEY=" in libs\/core\/\.env\.ralph/,
  );
  workspace.write({ 'libs/core/.env.ralph': 'ANTHROPIC_API_KEY=\n' });
  workspace.git('add', '.');
  workspace.git('commit', '-qm', 'Withhold the key');
  workspace.executed();

  const { exitCode, all } = await workspace.nx(args, { env: nx.env });
  assert.equal(exitCode, 0, String(all));
  assert.doesNotMatch(String(all), /ANTHROPIC_API_KEY/);
  assert.deepEqual(
    agent.calls().map(({ env }) => env.ANTHROPIC_API_KEY),
    ['an-invented-key', undefined, undefined],
  );
  assert.equal(nx.starts(), 'graph run-many affected affected affected');
  assert.deepEqual(workspace.executed().slice(-3), ['core:test', 'core:test', 'core-e2e:e2e']);
});

test.run();
