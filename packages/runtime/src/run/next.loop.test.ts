import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { CHECK, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { repositoryAt, type Repository } from '../../../../tools/fixtures/repository.js';
import { describePlan } from '../record/description/description.js';
import { gather } from '../record/report/gather.js';
import { findWorkspace } from '../workspace/workspace.js';
import { guardTree } from '../commands/guard.js';
import { listAttempts, showAttempt } from '../commands/attempts.js';
import { diagnose } from '../commands/doctor.js';
import { readStatus, storeOf } from '../commands/status.js';
import { resumeLoops, sendNote } from '../commands/steer.js';

const here = ({ root, env }: Repository) => ({ cwd: root, env });
const statusOf = (repo: Repository) => readStatus(here(repo)).loops[0];
const breaking = () => scriptedAgent([{ write: { broken: 'yes' } }]);
const working = () => scriptedAgent({ coder: [{ run: 'rm -f broken; echo "$RALPH_PHASE_TITLE" >> work.txt' }] });

/** The arguments that a shell makes of a suggested command. */
function pasted(command = '', env: Record<string, string> = {}) {
  return execFileSync('sh', ['-c', `ralph() { printf '%s\\0' "$@"; }; ${command}`], { env })
    .toString()
    .split('\0')
    .slice(0, -1);
}

test('the next command carries what the run was given, as flags or as variables', async () => {
  const repo = plannedRepository(['One']);
  const agent = breaking();
  const options = { maxIterations: 1, verifyCmd: [CHECK, "echo 'it''s'"], diffStat: false };
  const { next } = await runIn({ ...repo, env: { ...repo.env, RALPH_MAX_FAILURES: '9' } }, agent, options);
  assert.deepEqual(pasted(next), [
    'run',
    '--max-iterations=1',
    '--max-failures=9',
    `--agent-command=${agent.command}`,
    '--roles=coder',
    `--verify-cmd=${CHECK}`,
    "--verify-cmd=echo 'it''s'",
    '--diff-stat=false',
    '--sandbox=false',
  ]);
});

test('a secret stands in the next command as its variable, and a webhook not at all', async () => {
  const repo = plannedRepository(['One']);
  const env = { ...repo.env, API_TOKEN: 'sesame-sesame' };
  const options = { maxIterations: 1, verifyCmd: ['test a = sesame-sesame'], webhook: 'http://127.0.0.1:1/hook' };
  const { next = '', notices } = await runIn({ ...repo, env }, breaking(), options);
  assert.doesNotMatch(next, /sesame|hook/);
  assert.ok(pasted(next, { API_TOKEN: 'sesame-sesame' }).includes('--verify-cmd=test a = sesame-sesame'));
  assert.match(notices, /The next command lacks --webhook/);
});

test("a run says when its checks differ from the last one's", async () => {
  const repo = plannedRepository(['One', 'Two', 'Three']);
  assert.doesNotMatch((await runIn(repo, working(), { maxPhases: 1 })).notices, /differ/);
  assert.doesNotMatch((await runIn(repo, working(), { maxPhases: 1, maxFailures: 9 })).notices, /differ/);
  const { notices } = await runIn(repo, working(), { verifyCmd: ['true'] });
  assert.match(notices, /The checks differ from the last run's: --verify-cmd was "if .*fi", and is now "true"\./);
});

test('status tells how the last run ended, until a pause is lifted, and drops a mended failure', async () => {
  const repo = plannedRepository(['One']);
  assert.equal(statusOf(repo).stop, null);
  const { outcome, message } = await runIn(repo, breaking(), { maxFailures: 1 });
  assert.deepEqual(statusOf(repo).stop, { outcome, message });
  resumeLoops(here(repo));
  assert.match(statusOf(repo).lastCommand ?? '', /^ralph run --max-failures=1 .*--verify-cmd=/);
  assert.deepEqual([statusOf(repo).stop, statusOf(repo).lastFailure !== null], [null, true]);
  await runIn(repo, working());
  assert.deepEqual([statusOf(repo).stop?.outcome, statusOf(repo).lastFailure], ['done', null]);
});

test("status gives a blocked agent's question, in a clone too", async () => {
  const repo = plannedRepository(['One']);
  await runIn(repo, scriptedAgent([{ say: '<blocked>Which currency?</blocked>' }]));
  const root = folderWith();
  repo.git('clone', '-q', repo.root, root);
  for (const each of [repo, repositoryAt(root, repo.env)]) {
    assert.deepEqual([statusOf(each).stop?.outcome, statusOf(each).stop?.question], ['blocked', 'Which currency?']);
  }
  for (const dots of ['…', '...']) assert.throws(() => sendNote(dots, here(repo)), /The note is empty/);
});

test('a run with known failures names them, and does not say that the checks pass', async () => {
  const repo = plannedRepository(['One']);
  const { outcome, message } = await runIn(repo, working(), { verifyCmd: ['true', 'false'], knownFailing: ['false'] });
  assert.deepEqual(
    [outcome, message],
    ['done', 'Every phase is done. These known failures remain, and no other: false.'],
  );
  const root = folderWith();
  repo.git('clone', '-q', repo.root, root);
  const clone = repositoryAt(root, repo.env);
  assert.deepEqual([statusOf(clone).knownFailures, statusOf(clone).stop?.message], [['false'], message]);
  assert.equal((await gather(findWorkspace(here(clone)), clone.env)).plans[0].reason, message);
  const { body } = describePlan({ state: storeOf(root, 'PRD.md').state, iterations: [], redact: String });
  assert.match(body, /^\*\*Finished, with known failures:\*\* .*no other: false\.\n/);
});

test('among several plans, the advice names its own', async () => {
  const repo = plannedRepository(['One'], { 'app/PRD.md': '- [ ] Two\n' });
  const { next, remedy } = await runIn(repo, breaking(), { maxFailures: 1 });
  assert.equal(next, 'ralph resume --plan PRD.md');
  assert.match(remedy ?? '', /"ralph resume --plan PRD\.md"/);
});

test('among several plans, a note goes to the one that has asked', async () => {
  const repo = plannedRepository(['One'], { 'app/PRD.md': '- [ ] Two\n' });
  const { remedy, notices } = await runIn(repo, scriptedAgent([{ say: '<blocked>Which currency?</blocked>' }]));
  assert.doesNotMatch(notices, /Which currency/, 'the iteration and the stop tell the question already');
  assert.match(remedy ?? '', /"ralph note --plan PRD\.md"/);
  assert.equal(sendNote('Euros', here(repo)).plan, 'PRD.md');
});

test('attempts and guard refuse a plan that is missing', async () => {
  const selection = { ...here(plannedRepository(['One'])), options: { plan: 'missing.md' } };
  await assert.rejects(listAttempts(selection), /no plan at missing\.md/);
  await assert.rejects(guardTree(selection), /no plan at missing\.md/);
});

test('an attempt is found by its whole hash', async () => {
  const repo = plannedRepository(['One']);
  await runIn(repo, breaking(), { maxIterations: 1 });
  const [{ ref }] = await listAttempts(here(repo));
  assert.equal((await showAttempt(repo.git('rev-parse', ref), here(repo))).attempt.ref, ref);
});

test('doctor finds an agent command that is missing, and packages that are behind', async () => {
  const lock = { packages: { 'node_modules/new': { version: '1.0.0' } } };
  const repo = plannedRepository(['One'], {
    'a b.sh': '',
    'package-lock.json': lock,
    'node_modules/old/package.json': {},
  });
  const look = async (agentCommand: string) => {
    const found = await diagnose({ ...here(repo), options: { agentCommand } });
    return Object.fromEntries(found.map(({ topic, status }) => [topic, status]));
  };
  const commands = [
    'no-such-agent -p',
    'A=1 ./PRD.md',
    'sh -c cat',
    'cd elsewhere && ./anything',
    'sh missing.sh',
    'sh "a b.sh" c.sh',
  ];
  const looks = await Promise.all(commands.map(look));
  assert.deepEqual(
    looks.map(({ agent }) => agent),
    ['fault', 'fault', 'ok', 'ok', 'fault', 'ok'],
  );
  assert.equal(looks[0].packages, 'warning');
});

test('a phase that only rewords AGENTS.md is work, and is shown as such; one that only sets a term is not', async () => {
  const repo = plannedRepository(['One'], { 'AGENTS.md': '# Rules\n' });
  const term = await runIn(repo, scriptedAgent([{ run: 'echo MAX_FAILURE_RETRIES: 2 >> AGENTS.md' }]), {
    maxIterations: 1,
  });
  assert.equal(term.phasesFinished, 0);
  const writing = () => scriptedAgent({ coder: [{ run: 'echo "Use tabs." >> AGENTS.md' }] });
  assert.equal((await runIn(repo, writing())).outcome, 'done');

  const agent = writing();
  const { events } = await runIn(plannedRepository(['One']), agent, {
    roles: ['coder', 'reviewer', 'architect'],
    roleAgent: ['architect=command:other'],
  });
  assert.match(agent.calls('reviewer')[0].prompt, /\+Use tabs\./);
  assert.match(agent.calls('architect')[0].prompt, /\+Use tabs\./);
  assert.deepEqual(events.find((event) => event.type === 'iteration_end')?.change?.paths, ['AGENTS.md']);
});

test('an AGENTS.md that an agent adds nearer to the plan cannot lift an outer limit', async () => {
  const repo = plannedRepository([], {
    'AGENTS.md': 'MAX_ITERATIONS_PER_RUN: 1\n',
    'app/PRD.md': '- [ ] One\n- [ ] Two\n',
  });
  const agent = scriptedAgent({
    coder: [{ run: 'echo a >> work.txt; printf "Notes\\nMAX_ITERATIONS_PER_RUN: 0\\n" > app/AGENTS.md' }],
  });
  await runIn(repo, agent, { plan: 'app/PRD.md' });
  assert.equal(repo.read('app/AGENTS.md'), 'Notes\n');
});

test.run();
