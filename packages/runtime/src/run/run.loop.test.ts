import assert from 'node:assert/strict';
import { test } from 'uvu';
import { CLAIM, scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { attemptsIn, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { storeOf } from '../commands/status.js';
import { describePlan } from '../record/description/description.js';

const writes = (...names: string[]) => scriptedAgent(names.map((name) => ({ write: { [name]: name } })));

test('each phase becomes one commit with its tick and state, and a second run does nothing', async () => {
  const repo = plannedRepository(['One', 'Two']);
  const agent = writes('a', 'b');
  const first = await runIn(repo, agent, { maxIterations: 2 });
  assert.deepEqual([first.outcome, first.verified, first.phasesFinished], ['done', true, 2], first.message);
  assert.deepEqual(repo.subjects(), [
    'start',
    'Ralph iter 1: completed phase 1 - One',
    'Ralph iter 2: completed phase 2 - Two',
    'Ralph iter 2: closed the plan',
  ]);
  assert.equal(repo.git('show', 'HEAD~2:PRD.md'), '# Shop\n\n- [x] One\n- [ ] Two');
  assert.match(
    repo.git('log', '-1', '--format=%an%n%b', 'HEAD~2'),
    /^ralph-bot\n[^]*\nRalph-Plan: PRD.md\nRalph-Phase: One\nRalph-Kind: work\nRalph-Iteration: 1(\nRalph-\w+-Digest: \w{12}){2}$/,
  );
  assert.match(repo.read('ralph_log.md'), /^## Iteration 2 \[✓\] - \d{4}-/m);
  const progress = JSON.parse(repo.read('progress.json'));
  assert.deepEqual(progress.completed_phases, ['phase_1', 'phase_2']);
  assert.equal(progress.last_commit, repo.git('rev-parse', 'HEAD~1'));
  assert.equal(progress.verification_passed, true);
  assert.equal(repo.git('status', '--porcelain'), '');

  const second = await runIn(repo, agent);
  assert.deepEqual([second.outcome, second.verified, agent.calls().length], ['done', true, 2]);
  assert.equal(repo.subjects().length, 4);
});

test('passing work with no claim is progress, and failing work stays in the tree with its output in the next prompt', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent([
    { write: { a: '1' }, say: 'Half done. <summary>LEFT-TO-DO</summary>' },
    { write: { broken: 'badly', b: '2' } },
    { write: { broken: null } },
  ]);
  assert.equal((await runIn(repo, agent)).outcome, 'done');
  assert.deepEqual(repo.subjects().slice(1, 3), [
    'Ralph iter 1: progress on phase 1 - One',
    'Ralph iter 3: completed phase 1 - One',
  ]);
  assert.match(agent.calls()[1].prompt, /LEFT-TO-DO/);
  assert.match(agent.calls()[2].prompt, /still in the tree.*b, broken[^]*BROKEN: badly/);
  assert.equal(repo.git('show', 'HEAD:b'), '2');
  assert.doesNotMatch(repo.git('log', '-p'), /BROKEN: badly/);
});

test('a claim with no change is refused, and so is one for which no check ran', async () => {
  const idle = plannedRepository(['One']);
  assert.equal((await runIn(idle, scriptedAgent([{ say: CLAIM }]))).outcome, 'stalled');
  assert.match(idle.read('ralph_log.md'), /Refused \(no-change\)/);

  const unchecked = plannedRepository(['One']);
  const { notices } = await runIn(unchecked, writes('a'), { verifyCmd: [], maxIterations: 1 });
  assert.match(notices, /has no checks/);
  assert.match(unchecked.read('ralph_log.md'), /Refused \(no-checks\)/);
  for (const repo of [idle, unchecked]) assert.match(repo.read('PRD.md'), /\[ \] One/);
});

test('a phase that the reviewer accepts with no change says so, on the screen and in all that is kept', async () => {
  const repo = plannedRepository(['Idle', 'Begun']);
  const agent = scriptedAgent({ 'Begun/coder': [{ write: { a: '1' }, say: 'Nearly.' }, {}] });
  const { outcome, notices } = await runIn(repo, agent, { roles: ['reviewer'], proof: 'off' });
  const store = storeOf(repo.root, 'PRD.md');
  const { body } = describePlan({ state: store.state, iterations: store.pastIterations(), redact: String });
  assert.equal(outcome, 'done');
  for (const text of [notices, repo.read('ralph_log.md'), body]) assert.equal(text.match(/with no change/g)?.length, 1);
  assert.match(body, /look at first\n\n.*Idle.*with no change/);
});

test('a stop parks the attempt and leaves a clean tree, and the next run picks it up', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent([{ write: { broken: '1', kept: 'work' } }, { write: { broken: null } }]);
  const stopped = await runIn(repo, agent, { maxIterations: 1 });
  assert.deepEqual(
    [stopped.exitCode, stopped.attempts, stopped.next?.split(' --')[0]],
    [4, attemptsIn(repo), 'ralph run'],
  );
  assert.equal(repo.subjects().at(-1), 'Ralph iter 1: stopped - max-iterations');
  assert.deepEqual([repo.git('status', '--porcelain'), repo.has('kept')], ['', false]);

  assert.equal((await runIn(repo, agent)).outcome, 'done');
  assert.match(agent.calls()[1].prompt, /BROKEN: 1/);
  assert.equal(repo.git('show', 'HEAD:kept'), 'work');
});

test('an untracked file that a command names is not said to be unseen', async () => {
  const repo = plannedRepository(['One']);
  repo.write({ 'check.sh': 'true\n', 'mine.txt': 'mine' });
  const { outcome, notices } = await runIn(repo, writes('a'), { verifyCmd: ['sh check.sh'] });
  assert.equal(outcome, 'done');
  assert.match(notices, /will not see them: mine\.txt\./);
});

test('edits to the plan get a commit of their own, and any other edit stays, and refuses a start in the checkout', async () => {
  const repo = plannedRepository(['One']);
  repo.write({ 'PRD.md': '- [ ] Other\n', 'mine.txt': 'mine' });
  const agent = writes('a');
  const refused = await runIn(repo, agent, { worktree: false });
  assert.equal(refused.exitCode, 1);
  assert.match(`${refused.message} ${refused.remedy}`, /mine\.txt.*stash.*--no-auto-commit.*Without --no-worktree/);
  assert.deepEqual([repo.subjects(), repo.git('status', '--porcelain')], [['start'], 'M PRD.md\n?? mine.txt']);

  assert.match((await runIn(repo, agent)).notices, /the agent will not see them: mine\.txt/);
  assert.equal(repo.git('status', '--porcelain'), '?? mine.txt');
  assert.deepEqual(repo.subjects().slice(1, 3), ['Ralph: plan', 'Ralph iter 1: completed phase 1 - Other']);
});

test('without auto-commit a dirty start is allowed, and neither the branch nor the index moves', async () => {
  const repo = plannedRepository(['One', 'Two']);
  repo.write({ 'mine.txt': 'mine' });
  const agent = scriptedAgent([{ write: { a: '1' } }, { write: { broken: '1' } }]);
  assert.equal((await runIn(repo, agent, { autoCommit: false, maxIterations: 2 })).exitCode, 4);
  assert.deepEqual([repo.subjects(), repo.git('diff', '--cached', '--name-only')], [['start'], '']);
  assert.deepEqual(['mine.txt', 'a', 'broken'].map(repo.has), [true, true, true]);
  assert.match(repo.read('PRD.md'), /\[x\] One\n- \[ \] Two/);
});

test('a closed plan that no longer verifies fails, unless repair is set', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent([{ write: { a: '1' } }, { write: { broken: null } }]);
  await runIn(repo, agent);
  repo.commit('break it', { broken: 'later' });
  const failed = await runIn(repo, agent);
  assert.deepEqual([failed.exitCode, agent.calls().length, repo.subjects().at(-1)], [1, 1, 'break it']);
  assert.match(failed.remedy ?? '', /--repair/);

  assert.equal((await runIn(repo, agent, { repair: true })).outcome, 'done');
  assert.match(agent.calls()[1].prompt, /BROKEN: later/);
  assert.deepEqual([repo.has('broken'), repo.git('status', '--porcelain')], [false, '']);
});

test('changed-since passes over a plan that has not changed, and max-phases stops with success', async () => {
  const repo = plannedRepository(['One', 'Two']);
  const agent = writes('a');
  assert.equal((await runIn(repo, agent, { changedSince: 'HEAD' })).outcome, 'nothing-to-do');
  assert.equal((await runIn(repo, agent, { changedSince: 'nowhere' })).exitCode, 2);
  repo.commit('more', { 'PRD.md': `${repo.read('PRD.md')}- [ ] Three\n` });
  const { outcome, exitCode } = await runIn(repo, agent, { changedSince: 'HEAD~1', maxPhases: 1 });
  assert.deepEqual([outcome, exitCode], ['max-phases', 0]);
  assert.equal(repo.subjects().at(-1), 'Ralph iter 1: completed phase 1 - One');
});

test('a dry run tells the options with their sources, the calls and the prompt, and writes nothing', async () => {
  const repo = plannedRepository(['One'], { 'AGENTS.md': '- MAX_FAILURE_RETRIES: 2\n', '.env': 'RALPH_TIMEOUT=1h\n' });
  const agent = writes('a');
  const { events } = await runIn(repo, agent, { dryRun: true, roles: undefined });
  const text = events.flatMap((event) => (event.type === 'dry_run' ? event.text : [])).join();
  assert.match(text, /--max-failures +2 +\(AGENTS\.md\)[^]*--timeout +1h +\(\.env\)/);
  assert.match(text, /Next phase: 1 of 1, One[^]*at least 3 and at most 4 for 1 open phase[^]*You are the coder/);
  assert.deepEqual([agent.calls(), repo.git('status', '--porcelain'), repo.has('.git/ralph')], [[], '', false]);
});

test('a secret from the environment reaches no commit and no event', async () => {
  const repo = plannedRepository(['One']);
  const env = { ...repo.env, SHOP_TOKEN: 'tok-1234567890' };
  const agent = scriptedAgent([{ write: { a: '1' }, say: `<summary>Used ${env.SHOP_TOKEN}</summary>\n${CLAIM}` }]);
  const { events, outcome } = await runIn({ ...repo, env }, agent);
  assert.equal(outcome, 'done');
  assert.match(repo.read('ralph_log.md'), /Used \[redacted\]/);
  assert.doesNotMatch(repo.git('log', '-p') + JSON.stringify(events), /tok-1234567890/);
});

test('the whole crew closes a plan, in place and from worktrees', async () => {
  for (const worktree of [false, true]) {
    const repo = plannedRepository(['One']);
    const agent = scriptedAgent({ coder: [{ write: { a: '1' } }], deslop: [{ write: { a: '2' } }] });
    const { outcome, message } = await runIn(repo, agent, { roles: undefined, worktree });
    assert.equal(outcome, 'done', message);
    assert.deepEqual(
      agent.calls().map(({ role }) => role),
      ['coder', 'tester', 'reviewer', 'deslop'],
    );
    assert.deepEqual([repo.read('a'), repo.git('status', '--porcelain')], ['2', '']);
    assert.equal(repo.git('worktree', 'list').split('\n').length, 1);
  }
});

test('a prompt says that it does not use the plan that it was given', async () => {
  const { notices } = await runIn(
    plannedRepository(['One']),
    writes(),
    { plan: 'PRD.md', dryRun: true },
    { prompt: 'Hi' },
  );
  assert.match(notices, /--plan is not used with a prompt/);
});

test('a dry run refuses an option that a real one would', async () => {
  const options = { dryRun: true, roleAgent: 'nobody=claude' };
  const { outcome, message } = await runIn(plannedRepository(['One']), scriptedAgent([]), options);
  assert.deepEqual([outcome, message], ['invalid', '--role-agent cannot be "nobody=claude".']);
});

test.run();
