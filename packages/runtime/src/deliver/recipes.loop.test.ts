/** What the manual shows, and what an agent does with git, where a plan works in Ralph's own clone. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { CLAIM, scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { agentThat } from '../../../../tools/fixtures/lanes.js';
import { plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { originOf } from '../../../../tools/fixtures/remote.js';
import { agentThatRuns, hasSandbox } from '../../../../tools/fixtures/sandbox.js';
import { finishPlan } from '../commands/finish/finish.js';

const worker = () => scriptedAgent([{ run: 'echo done > "$RALPH_PHASE_TITLE"' }]);

test("an agent's clean, stash and push reach neither the user's files nor the remote", async () => {
  const origin = originOf(plannedRepository(['One'], { a: 'shared', '.gitignore': '*.db\n.env\nnode_modules\n' }));
  const repo = origin.clone();
  const mine = { a: 'edited', draft: 'new', 'shop.db': 'rows', '.env': 'A=1', 'node_modules/p/index.js': 'code' };
  repo.write(mine);
  const refs = origin.git('for-each-ref');
  const agent = agentThat(({ tree }) => {
    tree.git('stash', '-a');
    tree.git('clean', '-fdx');
    tree.commit('mine', { One: '1' });
    assert.throws(() => tree.git('push'), /No configured push destination/);
    assert.throws(() => tree.git('push', 'origin', 'HEAD:main'), /not appear to be a git repository/);
  });
  const { outcome, message } = await runIn(
    repo,
    undefined,
    { verifyCmd: ['test -e node_modules/p/index.js'] },
    { agent },
  );
  assert.equal(outcome, 'done', message);
  assert.deepEqual(Object.keys(mine).map(repo.read), Object.values(mine));
  assert.deepEqual([repo.git('stash', 'list'), origin.git('for-each-ref')], ['', refs]);
  assert.deepEqual(
    [repo.git('show', 'HEAD:a'), repo.read('One'), repo.subjects().includes('mine')],
    ['shared', '1', false],
  );
});

test('state that git ignores reaches the checkout, and the next run goes on from it', async () => {
  const repo = plannedRepository(['One', 'Two'], { '.gitignore': 'ralph_log.md\nprogress.*\nfailure.json\n.ralph\n' });
  assert.equal((await runIn(repo, worker(), { maxPhases: 1 })).outcome, 'max-phases');
  assert.equal((await runIn(repo, worker())).outcome, 'done');
  assert.deepEqual(repo.read('ralph_log.md').match(/\d \[.\]/g), ['1 [✓]', '2 [✓]']);
  assert.deepEqual([repo.git('ls-files'), repo.git('status', '--short')], ['.gitignore\nOne\nPRD.md\nTwo', '']);
  assert.equal((await runIn(repo, worker())).outcome, 'done');
});

test('--no-auto-commit leaves the work on top of the edits in the checkout, and checks it elsewhere', async () => {
  const repo = plannedRepository(['One']);
  repo.write({ mine: 'draft' });
  const verifyCmd = ['test -e mine && test "$PWD" != "$CHECKOUT"'];
  const env = { ...repo.env, CHECKOUT: repo.root };
  const { outcome, message } = await runIn({ ...repo, env }, worker(), { autoCommit: false, verifyCmd });
  assert.equal(outcome, 'done', message);
  assert.deepEqual([repo.subjects(), repo.read('One'), repo.read('mine')], [['start'], 'done\n', 'draft']);
  assert.match(repo.read('PRD.md'), /\[x\] One/);
});

test("an agent's script and a check's that are not committed are used, and stay uncommitted", async () => {
  const repo = plannedRepository(['One']);
  repo.write({ 'agent.sh': `#!/bin/sh\necho 1 > One\necho "${CLAIM}"\n`, 'tools/check.sh': 'test -e PRD.md\n' });
  const { outcome, message } = await runIn(repo, undefined, {
    agentCommand: './agent.sh',
    verifyCmd: ['sh tools/check.sh'],
  });
  assert.equal(outcome, 'done', message);
  assert.deepEqual([repo.git('show', 'HEAD:One'), repo.git('status', '--short')], ['1', '?? agent.sh\n?? tools/']);
});

test('a scratchpad outside the repository is read and written where it is', async () => {
  const repo = plannedRepository(['One', 'Two']);
  const scratchpad = join(folderWith({ 'notes.md': 'FIRST-NOTE\n' }), 'notes.md');
  const agent = scriptedAgent([
    { run: `echo 1 > "$RALPH_PHASE_TITLE"; echo "AFTER-$RALPH_PHASE_TITLE" >> '${scratchpad}'` },
  ]);
  const { outcome, message } = await runIn(repo, agent, { planFile: scratchpad });
  assert.equal(outcome, 'done', message);
  assert.match(agent.calls()[1].prompt, /FIRST-NOTE\nAFTER-One/);
  assert.equal(readFileSync(scratchpad, 'utf8'), 'FIRST-NOTE\nAFTER-One\nAFTER-Two\n');
});

if (hasSandbox()) {
  test('in the sandbox, such a scratchpad is refused until its folder is opened', async () => {
    const [repo, folder] = [plannedRepository(['One']), folderWith()];
    const planFile = join(folder, 'notes.md');
    const options = { sandbox: true, planFile, agentCommand: agentThatRuns(`echo NOTE | tee One > '${planFile}'`) };
    assert.ok((await runIn(repo, undefined, options)).remedy.includes(`--sandbox-write=${folder}`));
    assert.equal((await runIn(repo, undefined, { ...options, sandboxWrite: [folder] })).outcome, 'done');
    assert.equal(readFileSync(planFile, 'utf8'), 'NOTE\n');
  });
}

test('no hook runs in the checkout while Ralph rebases, lands, pushes and tidies', async () => {
  const origin = originOf(plannedRepository(['One', 'Two']));
  const [repo, colleague] = [origin.clone(), origin.clone()];
  colleague.commit('colleague', { theirs: '1' });
  colleague.git('push', '-q');
  repo.commit('mine', { 'PRD.md': `${repo.read('PRD.md')}\nBe kind.\n` });
  const log = join(folderWith(), 'log');
  const names = `pre-commit commit-msg post-commit pre-push post-merge post-checkout pre-rebase post-rewrite
    post-index-change reference-transaction`.split(/\s+/);
  const hook = `#!/bin/sh\necho "$(basename "$0") $PWD" >> '${log}'\n`;
  repo.write(Object.fromEntries(names.map((name) => [`.git/hooks/${name}`, hook])));
  repo.write({ 'PRD.md': `${repo.read('PRD.md')}\nBe brief.\n` });

  assert.equal((await runIn(repo, worker(), { push: true, maxPhases: 1 })).outcome, 'max-phases');
  assert.equal((await runIn(repo, worker(), { worktree: false })).outcome, 'done');
  assert.ok((await finishPlan({ cwd: repo.root, env: repo.env, tidy: true })).oldTip);
  const calls = readFileSync(log, 'utf8').trim().split('\n');
  assert.deepEqual(
    calls.filter((call) => !call.includes('/check/')),
    [],
  );
  for (const name of ['pre-commit', 'commit-msg', 'pre-push'])
    assert.ok(
      calls.some((call) => call.startsWith(name)),
      name,
    );
});

test('the pre-push hook sees the commit that is to go out, and what it refuses stays here', async () => {
  const origin = originOf(plannedRepository(['One']));
  const repo = origin.clone();
  const start = repo.git('rev-parse', 'HEAD');
  repo.write({
    '.git/hooks/pre-push': '#!/bin/sh\ntest -e One || exit 0\necho "$1 $2 $(cat) $(git rev-parse HEAD)"; exit 1\n',
  });
  const { outcome, message } = await runIn(repo, worker(), { push: true });
  const commit = repo.git('log', '-1', '--format=%H', '--', 'One');
  const told = `origin file://${origin.root} ${commit} ${commit} refs/heads/main ${start} ${commit}`;
  assert.deepEqual([outcome, message], ['failed', `The pre-push hook refused the push to origin/main:\n${told}`]);
  assert.match((await runIn(repo, worker(), { push: true })).message, /pre-push hook refused/);
  assert.equal(origin.git('for-each-ref', '--format=%(objectname)'), start);
});

test.run();
