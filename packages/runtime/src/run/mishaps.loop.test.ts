import assert from 'node:assert/strict';
import { test } from 'uvu';
import { until } from '../../../../e2e/support/until.js';
import { scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { attemptsIn, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import type { Repository } from '../../../../tools/fixtures/repository.js';
import { system } from '../system/current.js';

const WORK = { write: { a: '1' } };
const holds = ({ root }: Repository) => ({
  ...WORK,
  run: `cd '${root}/.git/..'; touch .git/held; while [ ! -e .git/go ]; do sleep 0.02; done`,
});

test("a commit hook's refusal fails the iteration and reaches the next prompt", async () => {
  const repo = plannedRepository(['One']);
  repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\ntest ! -e ugly || { echo "HOOK SAYS NO"; exit 1; }\n' });
  const agent = scriptedAgent([{ write: { ugly: '1', a: '1' } }, { write: { ugly: null } }]);
  assert.equal((await runIn(repo, agent)).outcome, 'done');
  assert.match(agent.calls()[1].prompt, /HOOK SAYS NO/);
  assert.equal(repo.subjects()[1], 'Ralph iter 2: completed phase 1 - One');
  assert.deepEqual(repo.read('ralph_log.md').match(/Iteration \d \[.\]/g), ['Iteration 1 [✗]', 'Iteration 2 [✓]']);
});

test('what a hook or a check rewrites is verified again before it lands', async () => {
  const formats = plannedRepository(['One']);
  formats.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho formatted > a && git add a\n' });
  const checks = `cat a >> '${formats.root}/.git/seen' 2> /dev/null; test ! -e a || echo fixed > b`;
  const run = await runIn(formats, scriptedAgent([{ write: { a: 'raw\n' } }]), { verifyCmd: [checks], maxPhases: 1 });
  assert.equal(run.outcome, 'done');
  assert.match(run.notices, /A commit hook rewrote a, so the change is judged again\./);
  assert.match(formats.read('.git/seen'), /^raw\nraw\nformatted\n/);
  assert.deepEqual([formats.git('show', 'HEAD~:a'), formats.git('show', 'HEAD~:b')], ['formatted', 'fixed']);

  const breaks = plannedRepository(['One']);
  breaks.write({ '.git/hooks/pre-commit': '#!/bin/sh\ntouch broken && git add broken\n' });
  await runIn(breaks, scriptedAgent([WORK]), { maxIterations: 1 });
  assert.deepEqual([breaks.subjects()[1], breaks.has('broken')], ['Ralph iter 1: stopped - max-iterations', false]);
});

test("a check's cache stays out of the commit where the agent has replaced the ignore rules", async () => {
  const repo = plannedRepository(['One'], { '.gitignore': '.env\n/cache/\n' });
  const agent = scriptedAgent([{ write: { '.gitignore': 'node_modules\n', a: '1' } }]);
  const verifyCmd = ['mkdir -p cache; echo 1 > cache/warm'];
  const { outcome } = await runIn(repo, agent, { verifyCmd, maxIterations: 1 });
  assert.deepEqual([outcome, repo.git('ls-files', 'a', 'cache')], ['done', 'a']);
});

test('commits are signed as the user set it up, and a key that cannot sign is found at the start', async () => {
  const repo = plannedRepository(['One']);
  const signer =
    '#!/bin/sh\ncat > /dev/null\nprintf "\\n[GNUPG:] SIG_CREATED \\n" >&2\nprintf -- "-----BEGIN PGP SIGNATURE-----\\n\\nx\\n-----END PGP SIGNATURE-----\\n"\n';
  repo.write({ '.git/signer': signer });
  repo.git('config', 'commit.gpgSign', 'true');
  repo.git('config', 'gpg.program', 'false');
  const agent = scriptedAgent([WORK]);
  assert.match((await runIn(repo, agent)).message, /set to sign commits, and cannot/);
  assert.deepEqual(agent.calls(), []);

  repo.git('config', 'gpg.program', `${repo.root}/.git/signer`);
  await runIn(repo, agent);
  for (const commit of ['HEAD', 'HEAD~']) assert.match(repo.git('cat-file', 'commit', commit), /^gpgsig/m);
});

test('no process of an agent or a check outlives its iteration, even one that left the group and ignores SIGTERM', async () => {
  const repo = plannedRepository(['One']);
  const stray = (trap = '') =>
    `cd '${repo.root}/.git/..'; setsid sh -c '${trap} echo $$ >> .git/strays; touch .git/up; exec sleep 600' > /dev/null 2>&1 & while [ ! -e .git/up ]; do sleep 0.01; done; rm .git/up`;
  let living: string[] = [];
  const strays = () => repo.read('.git/strays').trim().split('\n');
  await runIn(
    repo,
    scriptedAgent([{ ...WORK, run: stray('trap "" TERM;') }]),
    { verifyCmd: [stray()] },
    {
      onEvent: ({ type }) =>
        void (type === 'iteration_end' && (living = strays().filter((pid) => system.isAlive(Number(pid))))),
    },
  );
  assert.deepEqual([strays().length >= 3, living], [true, []]);
});

test('a second loop on the plan is refused by name, and one on another plan waits its turn for the checkout', async () => {
  const repo = plannedRepository(['One'], { 'other.md': '- [ ] Other\n' });
  const first = runIn(repo, scriptedAgent([holds(repo)]), { worktree: false });
  await until(() => repo.has('.git/held'));
  const twin = await runIn(repo, scriptedAgent([WORK]));
  assert.equal(twin.exitCode, 1);
  assert.match(twin.message, new RegExp(`already running on PRD.md: process ${process.pid}`));

  const onEvent = ({ type }: { type: string }) => void (type === 'wait' && repo.write({ '.git/go': '' }));
  const second = await runIn(repo, scriptedAgent([{ write: { b: '1' } }]), { plan: 'other.md' }, { onEvent });
  assert.deepEqual([(await first).outcome, second.outcome], ['done', 'done']);
  assert.deepEqual(
    repo.subjects().map((subject) => subject.split(' ').at(-1)),
    ['start', 'One', 'plan', 'Other', 'plan'],
  );
});

test('a cancel, the time limit and a blocked agent each park the work and leave a clean tree', async () => {
  for (const outcome of ['cancelled', 'timeout', 'blocked']) {
    const repo = plannedRepository(['One']);
    const cancel = new AbortController();
    const clock = { now: () => Date.now() + (repo.has('.git/held') ? 3_600_000 : 0), sleep: () => Promise.resolve() };
    const agent = scriptedAgent([outcome === 'blocked' ? { ...WORK, say: '<blocked>no key</blocked>' } : holds(repo)]);
    const running = runIn(repo, agent, { timeout: outcome === 'timeout' ? '1h' : 0 }, { signal: cancel.signal, clock });
    if (outcome === 'cancelled') await until(() => repo.has('.git/held')).then(() => cancel.abort());
    assert.equal((await running).outcome, outcome);
    assert.deepEqual(
      [repo.git('status', '--porcelain'), repo.subjects()[1]],
      ['', `Ralph iter 1: stopped - ${outcome}`],
    );
    assert.equal(repo.git('show', `${attemptsIn(repo)[0]}:a`), '1');
  }
});

test('an attempt that no longer applies stays parked, and the phase starts afresh', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent([{ write: { a: 'attempt', broken: '1' } }, { write: { b: '1' } }]);
  await runIn(repo, agent, { maxIterations: 1 });
  repo.commit('mine', { a: 'mine' });
  const { outcome, notices } = await runIn(repo, agent);
  assert.match(notices, /no longer applies/);
  assert.deepEqual([outcome, repo.read('a'), attemptsIn(repo).length], ['done', 'mine', 1]);
});

test('a damaged progress.json is kept aside and rebuilt from the plan', async () => {
  const repo = plannedRepository([], { 'PRD.md': '- [x] One\n- [ ] Two\n', 'progress.json': '{"iteration": 7, "pha' });
  const { outcome, notices } = await runIn(repo, scriptedAgent([WORK]));
  const [copy] = /\.ralph\/kept\/\S+json/.exec(notices) ?? [''];
  assert.deepEqual([outcome, repo.git('show', `HEAD:${copy}`)], ['done', '{"iteration": 7, "pha']);
  assert.deepEqual(JSON.parse(repo.read('progress.json')).completed_phases, ['phase_1', 'phase_2']);
});

test('a state file that cannot be written is a clear error with no tick, and the next run goes on', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent([{ ...WORK, run: 'mkdir -p ralph_log.md/in-the-way' }, {}]);
  const { exitCode, message, remedy } = await runIn(repo, agent, { worktree: false });
  assert.equal(exitCode, 1);
  assert.match(`${message} ${remedy}`, /ralph_log\.md[^]*Move it away/);
  assert.match(repo.read('PRD.md'), /\[ \] One/);

  repo.write({ 'ralph_log.md': null });
  assert.equal((await runIn(repo, agent)).outcome, 'done');
  assert.equal(repo.git('show', 'HEAD:a'), '1');
});

test.run();
