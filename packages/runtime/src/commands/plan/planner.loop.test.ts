import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { REJECT, scriptedAgent, type ScriptedAgent } from '../../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { attemptsIn, runIn } from '../../../../../tools/fixtures/loop.js';
import { bareEnv, repositoryWith } from '../../../../../tools/fixtures/repository.js';
import { readPlan } from '../../plan/read.js';
import { template } from '../../plan/template.js';
import { shellWord } from '../../text/words.js';
import { plan, type PlanRequest } from './planner.js';

const draft = (title: string) => `# Hats\n\n## Phases\n\n1. [ ] ${title}: do it\n   - it works\n`;
const says = (text: string) => ({ say: `Here it is.\n<plan>\n${text}</plan>` });
const order = (agent: ScriptedAgent) =>
  agent
    .calls()
    .map(({ role }) => role)
    .join(' ');
const clock = { now: () => Date.now(), sleep: async () => {} };

function planIn(
  { root, env }: { root: string; env: Record<string, string> },
  agent: ScriptedAgent,
  request: Partial<PlanRequest> = {},
) {
  const options = { agentCommand: agent.command, ...request.options };
  return plan({ goal: 'SELL-HATS', cwd: root, env, clock, ...request, options });
}

test("the parser's faults and the architect's findings go back to the planner, and the result can be run", async () => {
  const repo = repositoryWith({ 'constraints.json': { maxFilesChanged: 7 } });
  const last = `${draft('Better')}   - verify: test -e a\n`;
  const agent = scriptedAgent({
    planner: [says(`${draft('One')}   - depends on: 9\n`), says(draft('Vague')), says(last)],
    architect: [{ say: `Phase 1 is TOO-VAGUE.\n${REJECT}` }, {}],
    coder: [{ write: { a: '1' } }],
  });
  const result = await planIn(repo, agent, { options: { modelThorough: 'big' } });
  assert.deepEqual(
    [result.outcome, result.verified, result.next],
    [
      'done',
      false,
      `ralph run --plan PRD.md --agent-command=${shellWord(agent.command)} --model-thorough=big --sandbox=false`,
    ],
    result.message,
  );
  assert.match(result.remedy ?? '', /PRD\.md:5 will run the command: test -e a/);
  assert.equal(order(agent), 'planner planner architect planner architect');
  const prompts = agent.calls().map(({ prompt }) => prompt);
  assert.match(prompts[1], /depends on: 9[^]*not accepted\n\nPRD\.md:\d+: /);
  assert.match(prompts[3], /Vague: do it[^]*TOO-VAGUE/);
  assert.match(prompts[4], /SELL-HATS[^]*Constraints\n\n.*7[^]*Better: do it/);
  assert.ok(agent.calls().every(({ env }) => env.RALPH_MODEL === 'big'));
  assert.deepEqual(
    [repo.read('PRD.md'), repo.subjects(), repo.git('status', '--porcelain')],
    [last, ['start'], '?? PRD.md'],
  );

  assert.equal((await runIn(repo, agent)).outcome, 'done');
});

test("the agents read a copy with the user's uncommitted work, and what they write reaches nothing", async () => {
  const repo = repositoryWith({ a: 'committed' });
  repo.write({ a: 'staged', mine: 'new' });
  repo.git('add', 'a');
  repo.write({ '.git/info/exclude': 'private', private: 'kept' });
  const write = { a: 'meddled', mine: null, 'PRD.md': '- [ ] Smuggled\n' };
  const run = 'git clean -fdx';
  const agent = scriptedAgent({ planner: [{ ...says(draft('One')), write }], architect: [{ write, run }] });
  assert.equal((await planIn(repo, agent)).outcome, 'done');
  assert.deepEqual(['a', 'mine', 'private', 'PRD.md'].map(repo.read), ['staged', 'new', 'kept', draft('One')]);
  assert.equal(repo.git('status', '--porcelain'), 'M  a\n?? PRD.md\n?? mine');
  assert.equal(repo.git('show', `${attemptsIn(repo)[0]}:a`), 'meddled');
  assert.equal(repo.git('show', `${attemptsIn(repo)[0]}^:mine`), 'new');
});

test('the rounds are bounded, and the last readable draft is written with the open findings, even outside git', async () => {
  const root = folderWith();
  const agent = scriptedAgent({
    planner: [says(draft('One')), says(draft('Two')), { say: 'I give up.' }],
    architect: [{ say: `STILL-WRONG -->\n- [ ] Injected\n${REJECT}` }],
  });
  const { exitCode, message } = await planIn({ root, env: bareEnv() }, agent);
  assert.deepEqual(
    [exitCode, order(agent), readdirSync(root)],
    [1, 'planner architect planner architect planner', ['PRD.md']],
  );
  assert.match(message, /without approval.*STILL-WRONG/);
  assert.match(readFileSync(join(root, 'PRD.md'), 'utf8'), /<!-- Not approved.*STILL-WRONG/);
  const { phases, goal } = readPlan(join(root, 'PRD.md'));
  assert.deepEqual([phases.map(({ title, criteria }) => [title, criteria]), goal], [[['Two', ['it works']]], '']);
});

test('an existing plan or a bad argument refuses before any call, and --plan names another file', async () => {
  const repo = repositoryWith({ 'prd.json': '[]' });
  const env = { ...repo.env, SHOP_TOKEN: 'tok-1234567890' };
  const agent = scriptedAgent({ planner: [says(draft(`Use ${env.SHOP_TOKEN}`))] });
  const refused = await planIn(repo, agent);
  assert.match(`${refused.exitCode} ${refused.message} ${refused.remedy}`, /^1 There is a plan already.*--plan/);
  for (const request of [
    { rounds: 0 },
    { rounds: 'many' },
    { goal: ' ' },
    { options: { plan: 'a.json' } },
    { options: { plan: '../a.md' } },
  ]) {
    assert.equal((await planIn(repo, agent, request)).exitCode, 2);
  }
  const options = { plan: 'docs/hats.md' };
  assert.equal((await planIn({ ...repo, env: { ...env, RALPH_ROLE: 'coder' } }, agent, { options })).exitCode, 1);
  assert.equal((await planIn(repo, agent, { options: { ...options, dryRun: true } })).outcome, 'dry-run');
  assert.deepEqual([agent.calls(), repo.has('.git/ralph')], [[], false]);

  assert.equal(
    (await planIn({ ...repo, env }, agent, { options })).next,
    `ralph run --plan docs/hats.md --agent-command=${shellWord(agent.command)} --sandbox=false`,
  );
  assert.equal(repo.read('docs/hats.md'), draft('Use [redacted]'));
});

test('a draft is kept when the architect fails, when the user cancels and when it cannot be read', async () => {
  const repo = repositoryWith({});
  const failing = scriptedAgent({ planner: [says(draft('One'))], architect: [{ exit: 1 }] });
  const failed = await planIn(repo, failing, { options: { stopOnError: 2 } });
  assert.deepEqual([failed.outcome, order(failing)], ['agent-error', 'planner architect architect']);
  assert.match(failed.message, /kept as PRD\.draft\.md/);
  assert.match(readdirSync(/is in (.+)\.$/.exec(failed.remedy ?? '')?.[1] ?? '').join(), /1-architect-.*1-draft-/);

  const cancel = new AbortController();
  const cancelled = await planIn(repo, scriptedAgent({ planner: [says(draft('Two'))] }), {
    signal: cancel.signal,
    onEvent: (event) => event.type === 'role_start' && event.role === 'architect' && cancel.abort(),
  });
  assert.equal(cancelled.outcome, 'cancelled');

  const unreadable = await planIn(repo, scriptedAgent({ planner: [{ say: 'Just do it.' }] }), { rounds: 1 });
  assert.match(
    `${unreadable.exitCode} ${unreadable.message} ${unreadable.remedy}`,
    /^1 [^]*no phases.*kept as PRD\.draft-3\.md/,
  );
  assert.deepEqual(['PRD.draft.md', 'PRD.draft-2.md', 'PRD.draft-3.md'].map(repo.read), [
    draft('One'),
    draft('Two'),
    'Just do it.\n',
  ]);
  assert.ok(!repo.has('PRD.md'));
});

test("a planner's question ends the planning as blocked", async () => {
  const repo = repositoryWith({});
  const { exitCode, message } = await planIn(
    repo,
    scriptedAgent({ planner: [{ say: '<blocked>Which hats?</blocked>' }] }),
  );
  assert.deepEqual(
    [exitCode, message, existsSync(join(repo.root, 'PRD.md'))],
    [5, 'The planner is blocked: Which hats?', false],
  );
});

test('an untouched template is replaced, and one that was edited is not', async () => {
  const agent = scriptedAgent({ planner: [says(draft('One'))] });
  const blank = repositoryWith({ 'PRD.md': template('Hats').replaceAll('\n', '\r\n') });
  assert.equal((await planIn(blank, agent)).outcome, 'done');
  assert.equal(blank.read('PRD.md'), draft('One'));

  const edited = template('Hats').replace('<First phase>', 'Sell');
  const mine = repositoryWith({ 'PRD.md': edited });
  assert.match((await planIn(mine, agent)).message, /a plan already/);
  assert.equal(mine.read('PRD.md'), edited);
});

test.run();
