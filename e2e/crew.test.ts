import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { APPROVE, CLAIM, REJECT, scriptedAgent } from '../tools/fixtures/agent.js';
import { folderWith } from '../tools/fixtures/folder.js';
import { CHECK, plannedRepository } from '../tools/fixtures/loop.js';
import { repositoryWith } from '../tools/fixtures/repository.js';
import { PROJECTS, workspaceWith } from './support/nx.js';
import { ralph } from './support/ralph.js';
import { realAgent, type Move } from './support/real-agent.js';
import { until } from './support/until.js';

const SKILL = new URL('../packages/plugin/src/generators/skill/skill.template.md', import.meta.url);

test('a kill between the approval and the end of deslop resumes at deslop, on the approved work', async () => {
  const repo = plannedRepository(['One']);
  const begun = join(folderWith(), 'begun');
  const agent = scriptedAgent({
    coder: [{ write: { a: 'approved\n' } }],
    deslop: [{ write: { a: 'half a pass\n' }, run: `touch ${begun}; sleep 600` }, { run: 'echo cleaned >> a' }],
  });
  const args = ['run', '--agent-command', agent.command, '--verify-cmd', CHECK];
  const first = ralph(repo, args);
  await until(() => existsSync(begun));
  first.kill('SIGKILL');
  await first;

  const { exitCode, all } = await ralph(repo, args);
  assert.equal(exitCode, 0, String(all));
  assert.match(String(all), /^<RALPH_DONE>$/m);
  assert.deepEqual(
    agent.calls().map(({ role }) => role),
    ['coder', 'tester', 'reviewer', 'deslop', 'deslop'],
  );
  assert.deepEqual([repo.git('show', 'HEAD:a'), repo.git('status', '--porcelain')], ['approved\ncleaned', '']);
});

test('Claude Code plans, then plays the whole crew through two rejections', async () => {
  const repo = repositoryWith({ '.claude/skills/ralph/SKILL.md': readFileSync(SKILL) });
  const write = (name: string, text: string): Move => ({ run: `printf '${text}\\n' >> ${name}` });
  const meddle: Move = { write: [join(repo.root, 'stray'), 'meddled'] };
  const plan =
    '<plan>\n# Hats\n\n1. [ ] Price: put one on hats\n   - it is in cents\n2. [ ] Label: write one\n   - it says hats\n</plan>';
  const calls: [role: string, ...moves: Move[]][] = [
    ['planner', meddle, { text: plan }],
    ['architect', { text: APPROVE }],
    ['coder', write('price.js', 'noise\\n15'), { text: CLAIM }],
    ['tester', write('price.test.js', '// cents'), { text: 'Added one.' }],
    ['reviewer', meddle, { text: `NOT-IN-CENTS\n${REJECT}` }],
    ['coder', write('price.js', '1500'), { text: CLAIM }],
    ['tester', { text: 'None is missing.' }],
    ['reviewer', { text: APPROVE }],
    ['coder', write('label.md', 'Hats'), { text: CLAIM }],
    ['reviewer', { text: APPROVE }],
    ['architect', { text: `NO-README\n${REJECT}` }],
    ['coder', write('README', 'Hats'), { text: CLAIM }],
    ['architect', { text: APPROVE }],
    ['deslop', { run: 'echo 1500 > price.js' }, { text: 'Cleared.' }],
  ];
  const prompts: string[] = [];
  const claude = await realAgent('claude', (prompt, { results }) => {
    if (results.length === 0) prompts.push(prompt);
    return calls[prompts.length - 1].slice(1) as Move[];
  });

  const planned = await ralph(repo, ['plan', 'Sell hats', ...claude.args], { env: claude.env });
  assert.equal(planned.exitCode, 0, String(planned.all));
  const ran = await ralph(repo, ['run', ...claude.args, '--verify-cmd', CHECK], { env: claude.env });
  assert.equal(ran.exitCode, 0, String(ran.all));
  assert.match(String(ran.stdout), /^<RALPH_DONE>$/m);

  assert.deepEqual(
    prompts.map((prompt) => /You are the (\w+) in a Ralph loop/.exec(prompt)?.[1]),
    calls.map(([role]) => role),
  );
  assert.match(prompts[5], /refused\n\n.*NOT-IN-CENTS/);
  assert.match(prompts[11], /refused\n\n.*NO-README/);
  assert.deepEqual([repo.git('show', 'HEAD:price.js'), repo.git('status', '--porcelain')], ['1500', '']);
  assert.deepEqual(['README', 'price.test.js', 'stray'].map(repo.has), [true, true, false]);
  // The program's read-only mode stopped the writes, so Ralph had none to undo.
  assert.doesNotMatch(`${planned.all}${ran.all}`, /Undid/);
  // Wherever the skill is offered inside the loop, so is the rule against using it there.
  const offered = claude.questions
    .map(({ system, prompt }) => system + prompt)
    .filter((text) => text.includes('$ralph'));
  assert.ok(offered.length > 0 && offered.every((text) => /Never use it when .* Ralph loop/.test(text)));
});

test('in Nx the planner sees the graph, each project gets its plan, and the crew is told what the graph knows', async () => {
  const workspace = workspaceWith({ ...PROJECTS, 'apps/app/PRD.md': '- [ ] Mine\n' });
  const block = (name: string) => `<plan project="${name}">\n# Euros\n\n1. [ ] Change ${name}\n   - it works\n</plan>`;
  const agent = scriptedAgent({
    planner: [{ say: ['cart', 'app', 'money'].map(block).join('\n') }],
    coder: [
      {
        write: {
          'libs/money/src/index.test.js': `${workspace.read('libs/money/src/index.test.js')}console.log('EVIDENCE', 1 + 1);\n`,
        },
      },
    ],
  });
  const planned = await workspace.ralph(['plan', 'Take euros', '--agent-command', agent.command]);
  assert.equal(planned.exitCode, 0, String(planned.all));
  assert.match(agent.calls()[0].prompt, /- app, in apps\/app; depends on: cart; targets: test; has a plan already/);
  assert.match(
    String(planned.stdout),
    /Wrote libs\/money\/PRD\.md \(1 phase\), libs\/cart\/PRD\.md .* apps\/app\/PRD\.draft\.md/,
  );
  assert.doesNotMatch(String(planned.all), /RALPH_DONE/);
  assert.equal(
    workspace.git('status', '--porcelain'),
    '?? apps/app/PRD.draft.md\n?? libs/cart/PRD.md\n?? libs/money/PRD.md',
  );

  workspace.write({ 'apps/app/PRD.draft.md': null });
  const ran = await workspace.ralph(['run', '--project=money', '--roles=architect', '--agent-command', agent.command]);
  assert.equal(ran.exitCode, 0, String(ran.all));
  const prompt = agent.calls().at(-1)?.prompt ?? '';
  assert.match(prompt, /Dependents.*: cart, app\n/);
  // They run side by side, so any may end first.
  const checks = prompt.match(/(?<=^- )\w+:test(?=: (cached|passed)$)/gm);
  assert.deepEqual(checks?.sort(), ['app:test', 'cart:test', 'money:test']);
  assert.doesNotMatch(prompt, /EVIDENCE 2/, 'the output of a check that passed helps nobody');
});

test.run();
