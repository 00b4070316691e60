import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { mock } from 'node:test';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../../tools/fixtures/agent.js';
import { plannedRepository, planOf, runIn } from '../../../../../tools/fixtures/loop.js';
import { SHAPES } from '../../../../../tools/fixtures/plans.js';
import { repositoryWith, type Repository } from '../../../../../tools/fixtures/repository.js';
import { readStatus } from '../../commands/status.js';
import type { Progress } from '../../record/progress.generated.js';
import { parseProgress } from '../../record/progress.js';

const working = () => scriptedAgent({ coder: [{ run: 'echo "$RALPH_PHASE_TITLE" >> work.txt' }] });
const bytesOf = ({ root }: Repository, path: string) => readFileSync(join(root, path));
const progressOf = (repo: Repository): Progress => JSON.parse(repo.read('progress.json'));
const windows = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

test('a prd.json is found in any letter case, worked through in its order, and changed in its flags alone', async () => {
  const { content } = SHAPES['passes.json'];
  const repo = repositoryWith({ 'Prd.JSON': Buffer.from(windows(content), 'utf16le') });
  const { outcome, message } = await runIn(repo, working());
  assert.equal(outcome, 'done', message);
  assert.equal(repo.read('work.txt'), 'Sensors\nAlerts\nCharts\n');
  assert.deepEqual(bytesOf(repo, 'Prd.JSON'), Buffer.from(windows(content.replaceAll('false', 'true')), 'utf16le'));
  assert.deepEqual(progressOf(repo).completed_phases, ['US-1', 'US-2', 'US-3', 'US-4']);
});

test('a repository laid out under scripts/ralph works unchanged, with its limits, contract and lessons', async () => {
  const plan = SHAPES['statuses.json'].content;
  const kept = {
    'AGENTS.md': windows('# Agents\n\n- PAUSED: False\n- MAX_ITERATIONS_PER_RUN: 1\n'),
    'scripts/ralph/constraints.json': windows('{\n  // small steps\n  "iteration": { "maxFilesChanged": 1, },\n}\n'),
  };
  const repo = repositoryWith({
    ...kept,
    'scripts/ralph/prd.json': plan,
    'scripts/ralph/failure.json': { consecutiveFailures: 2, lastFailureSummary: 'old', owner: 'ci' },
    'scripts/ralph/progress.txt': 'Relays are active low.\n',
  });
  const agent = scriptedAgent({
    'Vents/coder': [{ write: { a: '1', b: '2' } }, { write: { b: null } }],
    'Valves/coder': [{ run: 'cp scripts/ralph/prd.json seen.json' }],
  });
  const failures = () => JSON.parse(repo.read('scripts/ralph/failure.json'));

  await runIn(repo, agent, { maxIterations: 1 });
  assert.match(agent.calls()[0].prompt, /Relays are active low[^]*Vents/);
  assert.match(repo.read('scripts/ralph/ralph_log.md'), /Refused.*2 files/);
  assert.deepEqual([failures().consecutiveFailures, failures().owner], [3, 'ci']);
  assert.equal(repo.read('scripts/ralph/prd.json'), plan.replace('doing', 'todo'));

  // At the stop, the story that was in progress lost its place at the front.
  const second = await runIn(repo, agent);
  assert.deepEqual([second.exitCode, second.phasesFinished, failures().consecutiveFailures], [0, 1, 0]);
  assert.equal((await runIn(repo, agent)).outcome, 'done');
  assert.match(repo.read('seen.json'), /"Valves", "status": "doing"/);
  assert.equal(repo.read('scripts/ralph/prd.json'), plan.replace(/todo|doing/g, 'done'));
  assert.match(repo.read('scripts/ralph/progress.txt'), /^Relays are active low\.\n/);
  for (const [path, content] of Object.entries(kept)) assert.equal(repo.read(path), content);
  assert.deepEqual([repo.has('progress.json'), repo.git('status', '--porcelain')], [false, '']);

  repo.commit('pause', { 'AGENTS.md': windows('PAUSED: True\n'), 'scripts/ralph/prd.json': plan });
  assert.equal((await runIn(repo, agent)).outcome, 'paused');
});

test('two plans, or one that cannot be read, stop the run before any agent; naming one settles it', async () => {
  const repo = plannedRepository(['One'], { 'scripts/ralph/prd.json': '{\n  "stories": [{ "title": One }]\n}' });
  const agent = working();
  const both = await runIn(repo, agent);
  assert.equal(both.exitCode, 1);
  assert.match(both.message, /more than one plan: .*PRD\.md and .*scripts.ralph.prd\.json/);
  const broken = await runIn(repo, agent, { plan: 'scripts/ralph/prd.json' });
  assert.equal(broken.exitCode, 1);
  assert.match(broken.message, /^scripts\/ralph\/prd\.json:2: invalid JSON: the bare word One/);
  assert.deepEqual([agent.calls(), repo.subjects(), repo.git('status', '--porcelain')], [[], ['start'], '']);
  assert.equal((await runIn(repo, agent, { plan: 'PRD.md' })).outcome, 'done');
});

test('history and failure counts follow their phase when the plan is edited between runs', async () => {
  const repo = plannedRepository(['Wire the relays', 'Export the readings', 'Chart it']);
  const agent = scriptedAgent({
    coder: [{ run: 'echo "$RALPH_PHASE_TITLE" >> work.txt' }],
    'Export the readings/coder': [{ write: { broken: 'first' } }, { write: { broken: 'second' } }],
    'Export all the readings/coder': [{ write: { broken: null, export: 'ok' } }],
  });
  const history = () =>
    progressOf(repo).phases.map(({ title, iterations = 0, refused = 0 }) => [title, iterations, refused]);
  await runIn(repo, agent, { maxIterations: 3 });

  repo.write({ 'PRD.md': planOf('Buy a pump', 'Chart it', 'Wire the relays', 'Export all the readings') });
  await runIn(repo, agent, { maxIterations: 1 });
  assert.deepEqual(history(), [
    ['Buy a pump', 1, 0],
    ['Chart it', 0, 0],
    ['Wire the relays', 1, 0],
    ['Export all the readings', 2, 2],
  ]);
  assert.deepEqual(progressOf(repo).completed_phases, ['phase_1']);
  assert.doesNotMatch(agent.calls()[3].prompt, /Why the work was refused|still in the tree/);

  const { outcome, message } = await runIn(repo, agent);
  assert.equal(outcome, 'done', message);
  assert.equal(repo.read('work.txt'), 'Wire the relays\nBuy a pump\nChart it\nWire the relays\n');
  assert.match(agent.calls().at(-1)?.prompt ?? '', /still in the tree.*broken[^]*Why the work was refused/);
  assert.deepEqual(
    history().map(([, iterations]) => iterations),
    [1, 1, 2, 3],
  );
});

test("another tool's progress.json is kept as a copy, and Ralph's own is read however it was saved", async () => {
  const foreign = Buffer.from(windows('{ "iteration": "seven", "phases": { "one": "done" } }\n'), 'utf16le');
  const repo = plannedRepository(['One', 'Two'], { 'progress.json': foreign });
  const copies = () => readdirSync(join(repo.root, '.ralph/kept')).map((name) => `.ralph/kept/${name}`);
  const agent = working();
  const { notices } = await runIn(repo, agent, { maxPhases: 1 });
  const [copy] = copies();
  assert.match(notices, /progress\.json was written by another tool/);
  assert.ok(notices.includes(copy));
  assert.deepEqual([bytesOf(repo, copy), repo.git('ls-files', '.ralph/kept')], [foreign, copy]);

  repo.write({ 'progress.json': windows(`// edited\n${repo.read('progress.json').replace(/\n}\s*$/, ',\n}')}`) });
  assert.equal((await runIn(repo, agent)).outcome, 'done');
  assert.deepEqual([progressOf(repo).iteration, copies()], [2, [copy]]);
});

test('a progress.json that is typed wrongly is never misread: the fault names its cause', () => {
  const faultOf = (keys: string) =>
    parseProgress(Buffer.from(`{ "generator": "nx-ralph",\n${keys} }`), 'progress.json').fault;
  assert.equal(faultOf('"iteration": NaN'), 'is damaged (line 2: invalid JSON: the bare word NaN)');
  assert.equal(faultOf('"settings": { "self_critique_enabled": "false" }'), 'is damaged (settings)');
  assert.equal(faultOf('"phases": [{ "id": "a", "key": "a", "title": "A", "refused": "2" }]'), 'is damaged (phases)');
});

test('criteria and required steps reach the coder, and the checklist reaches the final review', async () => {
  const repo = repositoryWith({
    'tasks.md': `- [ ] 1. Valves: water a bed
  - a wet bed is skipped
  - [x] 1.1 Wire the relay
  - [ ] 1.2 Add the timer
  - [ ]* 1.3 Load test
    - a thousand beds

## Verification

- [ ] No valve is left open
`,
  });
  const agent = working();
  assert.equal((await runIn(repo, agent, { plan: 'tasks.md', roles: ['coder', 'architect'] })).outcome, 'done');
  const [{ prompt }] = agent.calls('coder');
  assert.match(prompt, /water a bed[^]*a wet bed is skipped[^]*\[x\] 1\.1 Wire the relay\n- \[ \] 1\.2 Add the timer/);
  assert.doesNotMatch(prompt, /Load test|a thousand beds/);
  assert.match(agent.calls('architect')[0].prompt, /Confirm each of these\s+- No valve is left open/);
  assert.ok(repo.has('tasks.progress.json'));
});

test('a phase reaches the coder in the order written, after its own section and without the others', async () => {
  const finished = `## Part 1\n\n${'Old news. '.repeat(600)}\n\n### Task 1: Dig\n\n- [x] Dug\n`;
  const task =
    '### Task 2: Sow\n\n- [ ] Write the test\n\n```js\nFIRST\n```\n\n- [ ] Write the code\n\n```js\nSECOND\n```\n';
  const repo = repositoryWith({
    'PRD.md': `# Beds\n\nAll year.\n\n${finished}\n## Part 2\n\nSeeds sprout.\n\n${task}`,
  });
  const agent = working();
  await runIn(repo, agent, { maxIterations: 1 });
  const [{ prompt }] = agent.calls();
  assert.match(
    prompt,
    /Seeds sprout[^]*All year[^]*- \[ \] Write the test\s+```js\nFIRST[^]*Write the code\s+```js\nSECOND/,
  );
  assert.doesNotMatch(prompt, /Old news/);
});

test('a run says at its start what it passed over, and so does status', async () => {
  const repo = repositoryWith({ 'PRD.md': '| Task | Owner |\n|-|-|\n| Dig | A |\n| Sow | B |\n\n- [ ] Sign off\n' });
  assert.match(
    readStatus({ cwd: repo.root, env: repo.env }).loops[0].warnings[0],
    /^PRD.md:1: passed over a table of 2/,
  );
  assert.match((await runIn(repo, working())).notices, /^PRD.md:1: passed over a table of 2 tasks/m);
});

test("one tag of Task Master's is worked on, the others stay as they are, and status follows", async () => {
  const { content } = SHAPES['task-master.json'];
  const repo = repositoryWith({ 'tasks.json': content });
  const agent = scriptedAgent({
    coder: [{ run: 'echo a >> work.txt; sed -i.bak s/cancelled/done/ tasks.json; rm *.bak' }],
  });
  assert.equal((await runIn(repo, agent, { plan: 'tasks.json', planTag: 'spring' })).outcome, 'done');
  assert.equal(repo.read('tasks.json'), content.replace('pending', 'done'));
  const states = (planTag?: string) => readStatus({ cwd: repo.root, env: repo.env, options: { planTag } }).loops;
  assert.deepEqual([states()[0].state, states('master')[0].state], ['closed', 'open']);
  assert.deepEqual(
    states('master')[0].phases.map(({ iterations }) => iterations),
    [0, 0],
  );
});

test('a YAML plan is worked through, and found again by its state', async () => {
  const repo = repositoryWith({ 'tasks.yaml': SHAPES['tasks.yaml'].content });
  assert.equal((await runIn(repo, working(), { plan: 'tasks.yaml' })).outcome, 'done');
  assert.equal(repo.read('work.txt'), 'Mend the door\nOil the hinges\n');
  rmSync(join(repo.root, '.git/ralph'), { recursive: true });
  assert.equal(readStatus({ cwd: repo.root, env: repo.env }).loops[0].state, 'closed');
});

test("the prompt does not grow with the plan's size", async () => {
  const promptFor = async (phases: number) => {
    const agent = working();
    const titles = Array.from({ length: phases }, (_, at) => `Bed ${at}`);
    await runIn(plannedRepository(titles), agent, { maxIterations: 1 });
    return agent.calls()[0].prompt.replace(/\d+/g, 'N');
  };
  assert.equal(await promptFor(2000), await promptFor(20));
});

test('the plan is parsed once, and again only when someone else has changed it', async () => {
  const parse = mock.method(createRequire(import.meta.url)('markdown-it/browser').prototype, 'parse');
  const agent = scriptedAgent({
    coder: [{ run: 'echo "$RALPH_PHASE_TITLE" >> work.txt' }],
    'Four/coder': [{ run: 'echo Four >> work.txt; echo "- [ ] Five" >> PRD.md' }],
  });
  const parsesAtStart: number[] = [];
  const repo = plannedRepository(['One', 'Two', 'Three', 'Four']);
  const { outcome } = await runIn(
    repo,
    agent,
    {},
    { onEvent: ({ type }) => void (type === 'iteration_start' && parsesAtStart.push(parse.mock.callCount())) },
  );
  assert.deepEqual([outcome, parsesAtStart, parse.mock.callCount()], ['done', [1, 1, 1, 1, 2], 2]);
  parse.mock.restore();
});

test.run();
