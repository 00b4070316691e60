import assert from 'node:assert/strict';
import { test } from 'uvu';
import { CLAIM, scriptedAgent, type Step } from '../../../../../tools/fixtures/agent.js';
import { writeFiles } from '../../../../../tools/fixtures/folder.js';
import { attemptsIn, plannedRepository, runIn } from '../../../../../tools/fixtures/loop.js';

const FAILS: Step = { run: 'echo $$ > broken' };
const BUSY: Step = { run: 'echo $$ > busy', say: 'Still going.' };
const instant = { clock: { now: Date.now, sleep: () => Promise.resolve() } };

const ENDLESS: [name: string, steps: Step[], outcome: string, calls: number][] = [
  ['says nothing and does nothing', [{ say: '' }], 'stalled', 3],
  ['claims without working', [{}], 'stalled', 3],
  ['fails in a new way each time', [FAILS], 'max-failures', 5],
  ['keeps changing files and never claims', [BUSY], 'max-failures', 10],
  [
    'alternates failing and passing work',
    Array(6)
      .fill([FAILS, { ...BUSY, write: { broken: null } }])
      .flat(),
    'max-failures',
    9,
  ],
  ['crashes', [{ exit: 1 }], 'agent-error', 3],
];

for (const [name, steps, outcome, calls] of ENDLESS) {
  test(`with the defaults, an agent that ${name} is stopped after ${calls} calls`, async () => {
    const repo = plannedRepository(['One']);
    const agent = scriptedAgent(steps);
    const result = await runIn(repo, agent, {}, instant);
    assert.deepEqual([result.outcome, result.exitCode, agent.calls().length], [outcome, 1, calls]);
    assert.equal(repo.git('status', '--porcelain'), '');
  });
}

test('an agent that adds a phase for each that it finishes is stopped', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent([
    { run: 'echo $$ > a; for n in 1 2 3 4 5 6; do echo "- [ ] More $$ $n" >> PRD.md; done' },
  ]);
  const { outcome, message } = await runIn(repo, agent);
  assert.deepEqual([outcome, agent.calls().length], ['max-failures', 2]);
  assert.match(message, /12 phases were added/);
});

test('failures count across runs, and at the limit the plan pauses itself until the contract is edited', async () => {
  const repo = plannedRepository(['One'], { 'AGENTS.md': '- PAUSED: false\n- MAX_FAILURE_RETRIES: 2\n' });
  const agent = scriptedAgent([FAILS, FAILS, { write: { broken: null, a: '1' } }]);
  await runIn(repo, agent, { maxIterations: 1 });
  const paused = await runIn({ ...repo, env: { ...repo.env, BUILD_URL: 'https://ci.example.invalid/7' } }, agent);
  assert.deepEqual([paused.outcome, paused.next], ['max-failures', 'ralph resume']);
  assert.match(paused.remedy ?? '', /ralph attempts.*ralph resume/);
  const { consecutiveFailures, lastFailureRunUrl } = JSON.parse(repo.git('show', 'HEAD:failure.json'));
  assert.deepEqual([consecutiveFailures, lastFailureRunUrl], [2, 'https://ci.example.invalid/7']);
  assert.match(repo.git('show', 'HEAD:AGENTS.md'), /PAUSED: true/);
  assert.ok(repo.git('show', `${paused.attempts[0]}:broken`));

  const head = repo.git('rev-parse', 'HEAD');
  const idle = await runIn(repo, agent);
  assert.deepEqual(
    [idle.outcome, idle.exitCode, agent.calls().length, repo.git('rev-parse', 'HEAD')],
    ['paused', 0, 2, head],
  );

  repo.write({ 'AGENTS.md': repo.read('AGENTS.md').replace('true', 'false') });
  assert.equal((await runIn(repo, agent)).outcome, 'done');
  assert.equal(JSON.parse(repo.read('failure.json')).consecutiveFailures, 0);
});

test('a plan that pauses itself leaves a shared AGENTS.md and its neighbours alone', async () => {
  const repo = plannedRepository(['One'], { 'AGENTS.md': 'PAUSED: false\n', 'sub/PRD.md': '- [ ] Sub\n' });
  assert.equal(
    (await runIn(repo, scriptedAgent([FAILS]), { workingDir: 'sub', maxFailures: 1 })).outcome,
    'max-failures',
  );
  assert.equal(repo.read('AGENTS.md'), 'PAUSED: false\n');
  assert.equal((await runIn(repo, scriptedAgent([FAILS]), { workingDir: 'sub' })).outcome, 'paused');
  assert.equal((await runIn(repo, scriptedAgent([{ write: { a: '1' } }]))).outcome, 'done');
});

test('keep-going sets a failing phase aside, finishes those that do not need it, and exits 1', async () => {
  const repo = plannedRepository([], { 'PRD.md': '1. [ ] One\n2. [ ] Two\n   - depends on: 1\n3. [ ] Three\n' });
  const agent = scriptedAgent({ 'One/coder': [FAILS], coder: [{ write: { a: '1' } }] });
  const { exitCode } = await runIn(repo, agent, { keepGoing: true, maxFailures: 2 });
  assert.deepEqual(
    agent.calls().map(({ env }) => env.RALPH_PHASE_TITLE),
    ['One', 'One', 'Three'],
  );
  assert.deepEqual(
    [exitCode, repo.read('PRD.md').match(/\[.\]/g), repo.has('broken')],
    [1, ['[ ]', '[ ]', '[x]'], false],
  );
  assert.equal(attemptsIn(repo).length, 1);
});

test('the iterations of a phase count across runs, and identical replies can stop a run', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent([BUSY]);
  assert.equal((await runIn(repo, agent, { stallAfter: 2 })).outcome, 'stalled');
  assert.equal((await runIn(repo, agent, { maxPhaseIterations: 3 })).outcome, 'max-failures');
  assert.equal(agent.calls().length, 3);
});

for (const option of ['iterationTimeout', 'idleTimeout']) {
  test(`${option} ends the agent, and what it wrote is judged with no claim`, async () => {
    const repo = plannedRepository(['One']);
    const hangs = {
      name: 'hangs',
      call: ({ signal, cwd }: { signal: AbortSignal; cwd: string }) => {
        writeFiles(cwd, { a: '1' });
        return new Promise<{ message: string }>((end) =>
          signal.addEventListener('abort', () => end({ message: CLAIM })),
        );
      },
    };
    await runIn(repo, undefined, { [option]: '50ms', maxIterations: 1 }, { agent: hangs });
    assert.equal(repo.subjects()[1], 'Ralph iter 1: progress on phase 1 - One');
    assert.match(repo.read('ralph_log.md'), /coder: timed out/);
  });
}

test('a check that hangs fails at verify-timeout, and a long output is cut to its start and end', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent([{ write: { hang: '1' } }]);
  // It starts no process, so that the baseline is in time on any machine.
  const run = async ({ files }) => (files.includes('hang') ? new Promise(() => {}) : { passed: true });
  const options = { verifyCmd: [], verifyTimeout: '300ms', maxIterations: 2 };
  await runIn(repo, agent, options, { checks: [{ name: 'test', run }] });
  assert.match(agent.calls()[1].prompt, /timed out/);

  const loud = scriptedAgent([FAILS]);
  await runIn(plannedRepository(['One']), loud, {
    verifyCmd: ['seq 100000; false'],
    verifyMaxBytes: 1000,
    maxIterations: 1,
  });
  assert.match(loud.calls()[0].prompt, /failing before you began[^]*\n1\n2\n[^]{500,1100}\n100000\n/);
});

test('the delay between iterations is waited on the clock', async () => {
  const waits: number[] = [];
  const clock = { now: Date.now, sleep: (ms: number) => Promise.resolve(waits.push(ms)) };
  await runIn(
    plannedRepository(['One', 'Two']),
    scriptedAgent([{ run: 'echo $$ > a' }]),
    { iterationDelay: '1h30m' },
    { clock },
  );
  assert.deepEqual(waits, [5_400_000]);
});

test('a test-first phase may finish red, and the plan still closes only on green', async () => {
  const repo = plannedRepository([], { 'PRD.md': '- [ ] Write the test\n  - allow: failing checks\n' });
  const agent = scriptedAgent([FAILS, { write: { broken: null } }]);
  assert.equal((await runIn(repo, agent)).outcome, 'done');
  assert.deepEqual(repo.subjects().slice(1, 3), [
    'Ralph iter 1: completed phase 1 - Write the test',
    'Ralph iter 2: repair the plan',
  ]);
});

test('no-verify says so in every commit, and never reports a verified plan', async () => {
  const repo = plannedRepository(['One']);
  const { outcome, verified } = await runIn(repo, scriptedAgent([FAILS]), { verify: false });
  assert.deepEqual([outcome, verified], ['done', false]);
  assert.equal(repo.git('log', '--format=%b').match(/Unverified/g)?.length, 2);
});

test.run();
