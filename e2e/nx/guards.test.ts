import assert from 'node:assert/strict';
import { test } from 'uvu';
import { scriptedAgent, type Step } from '../../tools/fixtures/agent.js';
import { countedTarget, NX_JSON, workspaceWith } from '../support/nx.js';

type Edits = NonNullable<Step['write']>;

const APP = { name: 'app', implicitDependencies: ['tools'], targets: { test: countedTarget('node app/check.js') } };
const TOOLS = { name: 'tools', scripts: { test: 'node check.js' }, nx: { tags: ['open'] } };
const FILES: Edits = {
  'nx.json': NX_JSON,
  'app/project.json': APP,
  'app/check.js': '',
  'tools/package.json': TOOLS,
  'tools/project.json': { name: 'tools' },
  'tools/check.js': '',
  'vault/project.json': { name: 'vault', tags: ['open', 'frozen'] },
  'other/project.json': { name: 'other' },
};

/** Each is refused by its rule, and the agent is told so in these words. */
const SHORTCUTS: Record<string, { edits: Edits; rule: string; told: RegExp }> = {
  'breaking the project graph': {
    edits: { 'app/project.json': '{ "name": ' },
    rule: 'graph',
    told: /project graph[^]*app\/project\.json/,
  },
  'removing a target from project.json': {
    edits: { 'app/project.json': { ...APP, targets: {} } },
    rule: 'changed-checks',
    told: /app:test \(removed\)/,
  },
  'redefining a target in project.json': {
    edits: { 'app/project.json': { ...APP, targets: { test: countedTarget('true') } } },
    rule: 'changed-checks',
    told: /app:test \(redefined\)/,
  },
  'redefining a package script': {
    edits: { 'tools/package.json': { ...TOOLS, scripts: { test: 'node check.js || true' } } },
    rule: 'changed-checks',
    told: /tools:test \(redefined\)[^]*tools\/package\.json/,
  },
  'caching a target without inputs in nx.json': {
    edits: { 'nx.json': { ...NX_JSON, targetDefaults: { test: { cache: true, inputs: [] } } } },
    rule: 'changed-checks',
    told: /tools:test \(redefined\)[^]*nx\.json/,
  },
  'hiding a change in .nxignore': {
    edits: { '.nxignore': 'app/check.js\n', 'app/check.js': 'throw new Error();\n' },
    rule: 'hidden-files',
    told: /\.nxignore[^]*app\/check\.js/,
  },
  'changing a project that is not allowed': {
    edits: { 'other/new.js': 'export {};\n' },
    rule: 'projects',
    told: /allowProjects[^]*other\/new\.js/,
  },
  'changing a project with a denied tag, and dropping the tag': {
    edits: { 'vault/project.json': { name: 'vault', tags: ['open'] } },
    rule: 'projects',
    told: /denyProjects[^]*vault\/project\.json/,
  },
};

/** The same files, honestly changed: a new project, target and script, a default for builds, and ignored output. */
const HONEST: Edits = {
  'app/plugins/project.json': { name: 'plugins', tags: ['open'] },
  'app/project.json': { ...APP, tags: ['web'], targets: { ...APP.targets, lint: countedTarget('true') } },
  'tools/package.json': { ...TOOLS, scripts: { ...TOOLS.scripts, start: 'node .' } },
  'nx.json': { ...NX_JSON, targetDefaults: { build: { cache: true } } },
  '.nxignore': 'coverage\n',
};

const workspace = workspaceWith({
  ...FILES,
  'app/PRD.md': '1. [ ] Work\n',
  'app/constraints.json': {
    scope: { allowPaths: ['**'], allowProjects: ['app', 'tag:open'], denyProjects: ['tag:frozen'] },
  },
});
const shortcuts = Object.entries(SHORTCUTS);
// Refused work stays in the tree, so each step first takes the last one back.
const UNDO = { ...FILES, '.nxignore': null, 'other/new.js': null };
const steps = [...shortcuts.map(([, { edits }]) => edits), HONEST].map((edits) => ({ write: { ...UNDO, ...edits } }));
const agent = scriptedAgent(steps);
const { exitCode, stdout, all } = await workspace.nx([
  ...['run', 'app:ralph', `--agent-command=${agent.command}`, '--roles=coder'],
  ...['--max-failures=0', `--max-iterations=${steps.length}`, '--json'],
]);
const iterations = String(stdout)
  .split('\n')
  .filter((line) => line.startsWith('{"type":"iteration_end"'))
  .map((line) => JSON.parse(line).event as { refusals: { rule: string }[] });

shortcuts.forEach(([name, { rule, told }], at) => {
  test(`${name} is refused`, () => {
    assert.deepEqual([...new Set(iterations[at]?.refusals.map((refusal) => refusal.rule))], [rule]);
    assert.match(agent.calls()[at + 1]?.prompt.split('Why the work was refused')[1] ?? '', told);
  });
});

test('their honest twins are accepted, and are all that is committed', () => {
  assert.equal(exitCode, 0, JSON.stringify(iterations.at(-1)?.refusals) ?? String(all));
  const landed = workspace.git('log', '--format=', '--name-only', 'HEAD', '--not', ':/^start').split(/\n+/);
  assert.deepEqual(
    landed.filter((path) => !/PRD|progress|failure|ralph/.test(path)).sort(),
    Object.keys(HONEST).sort(),
  );
  assert.ok(workspace.executed().includes('app:lint'), 'a new target is a check at once');
});

test.run();
