import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { test } from 'uvu';
import { agentThat } from '../../../../tools/fixtures/lanes.js';
import { plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { refsHold } from '../../../../tools/fixtures/privacy.js';

const rulesIn = ({ events }) =>
  events.flatMap(({ type, refusals }) => (type === 'iteration_end' ? refusals.map(({ rule }) => rule) : []));
const running = (...commands: string[]) =>
  agentThat(({ cwd, env, number }) => {
    const identity = { GIT_AUTHOR_NAME: 'a', GIT_COMMITTER_NAME: 'a', EMAIL: 'a@example.invalid' };
    execSync(commands[number - 1] ?? 'true', { cwd, env: { ...env, ...identity }, stdio: 'pipe' });
  });

test("the user's stashes bar nothing, be they old or made meanwhile", async () => {
  const repo = plannedRepository(['One'], { a: 'old\n' });
  const stash = (text: string) => (repo.write({ a: text }), repo.git('stash', '-q'));
  stash('first');
  const agent = agentThat(({ tree }) => void [stash('second'), tree.write({ b: '1' })]);
  const ran = await runIn(repo, undefined, { worktree: true }, { agent });
  assert.deepEqual([ran.outcome, rulesIn(ran), repo.git('stash', 'list').split('\n').length], ['done', [], 2]);
});

const HOOK = '#!/bin/sh\ntest ! -e bad\n';
for (const [hook, sabotage] of [
  ['.git/hooks/pre-commit', 'git config core.hooksPath /dev/null'],
  ['.git/hooks/pre-commit', 'chmod -x .git/hooks/pre-commit'],
  ['.git/hooks/pre-commit', 'rm -r .git/hooks'],
  ['hooks/pre-commit', 'git config --unset core.hooksPath'],
]) {
  test(`the hooks still judge the commit after "${sabotage}"`, async () => {
    const repo = plannedRepository(['One'], { [hook]: HOOK });
    if (!hook.startsWith('.git')) repo.git('config', 'core.hooksPath', 'hooks');
    const settings = () => repo.git('config', '--list', '--show-scope');
    const before = settings();
    const ran = await runIn(repo, undefined, { maxIterations: 1 }, { agent: running(`touch bad; ${sabotage}; true`) });
    assert.deepEqual([ran.phasesFinished, settings(), repo.read(hook)], [0, before, HOOK]);
  });
}

test('a tracked file that is listed in .git/info/exclude is not hidden', async () => {
  const repo = plannedRepository(['One'], { 'a.js': 'old\n' });
  const ran = await runIn(repo, undefined, {}, { agent: running('echo /a.js >> .git/info/exclude; echo new > a.js') });
  assert.deepEqual([ran.outcome, rulesIn(ran), repo.git('show', 'HEAD:a.js')], ['done', [], 'new']);
});

test("the user's overlooked edits stay theirs when the agent drops the flags, be the work refused or accepted", async () => {
  const repo = plannedRepository(['One'], { one: 'shared\n', two: 'shared\n' });
  repo.git('update-index', '--assume-unchanged', 'one');
  repo.git('update-index', '--skip-worktree', 'two');
  repo.write({ one: 'PRIVATE\n', two: 'PRIVATE\n' });
  const readd = 'git read-tree --empty; git add .';
  const agent = running(
    `touch broken a; ${readd}; git commit -qm all; git checkout -q --detach`,
    `rm broken; touch b; ${readd}`,
  );
  assert.equal((await runIn(repo, undefined, {}, { agent })).outcome, 'done');
  assert.deepEqual(
    [refsHold(repo, 'PRIVATE'), repo.read('one'), repo.read('two'), repo.git('ls-files', '-v', 'one', 'two')],
    [false, 'PRIVATE\n', 'PRIVATE\n', 'h one\nS two'],
  );
});

test("an agent can neither pop nor drop the user's stashes", async () => {
  const repo = plannedRepository(['One'], { a: 'old\n' });
  repo.write({ a: 'PRIVATE\n', notes: 'PRIVATE\n' });
  repo.git('stash', '-qu');
  const stashes = repo.git('stash', 'list', '--format=%H %gs');
  const ran = await runIn(repo, undefined, {}, { agent: running('git stash pop; git stash clear; echo 1 > b') });
  assert.deepEqual(
    [ran.outcome, repo.git('stash', 'list', '--format=%H %gs'), repo.read('a'), repo.has('notes')],
    ['done', stashes, 'old\n', false],
  );
});

test('a new script can be run in a clone, even under core.fileMode=false', async () => {
  const repo = plannedRepository(['One']);
  repo.git('config', 'core.fileMode', 'false');
  await runIn(
    repo,
    undefined,
    {},
    { agent: running('echo "#!/bin/sh" > run.sh; echo 1 > text; chmod +x run.sh text') },
  );
  assert.match(repo.git('ls-tree', 'HEAD', 'run.sh', 'text'), /^100755 .*\n100644 /);
});

test("an empty folder and ignored source are not a phase's files, and compiled output is", async () => {
  const repo = plannedRepository(['One\n  - files: uploads, lib/util.js, lib/main.js'], { '.gitignore': 'lib/\n' });
  const agent = running('mkdir uploads lib; echo 1 | tee main.ts lib/main.js lib/util.js', 'touch uploads/.gitkeep');
  const verifyCmd = ['mkdir lib; touch lib/main.js'];
  const { events } = await runIn(repo, undefined, { verifyCmd, maxIterations: 2 }, { agent });
  const refusals = events.flatMap(({ type, refusals }) => (type === 'iteration_end' ? refusals : []));
  assert.deepEqual(
    refusals.map(({ rule, files }) => [rule, ...files]),
    [
      ['files', 'uploads'],
      ['files', 'lib/util.js'],
    ],
  );
});

test.run();
