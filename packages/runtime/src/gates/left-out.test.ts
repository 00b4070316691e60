import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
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

for (const flag of ['--assume-unchanged', '--skip-worktree']) {
  test(`an edit to a file under ${flag} is undone and refused, and both versions are kept`, async () => {
    const repo = plannedRepository(['One'], { config: 'shared\n' });
    repo.git('update-index', flag, 'config');
    repo.write({ config: 'mine\n' });
    const agent = running('echo theirs > config; echo 1 > a');
    const ran = await runIn(repo, undefined, {}, { agent });
    assert.deepEqual([ran.outcome, rulesIn(ran), repo.read('config')], ['done', ['overlooked-files'], 'mine\n']);
    assert.match(ran.notices, /The checks see your edits to config/);
    assert.match(agent.turns[1].prompt, /told to overlook config/);
    assert.equal(readFileSync(join(/copy is kept in (.+)\./.exec(ran.notices)[1], 'config'), 'utf8'), 'theirs\n');
  });
}

for (const worktree of [false, true]) {
  test(`stashed work bars a claim until it is back, in a later run too (worktree: ${worktree})`, async () => {
    const repo = plannedRepository(['One'], { a: 'old\n' });
    const agent = running('echo new > a; echo 1 > b; git stash -q -u -- a b; echo 1 > c', 'true', 'git stash pop');
    assert.deepEqual(rulesIn(await runIn(repo, undefined, { worktree, maxIterations: 1 }, { agent })), [
      'stashed-work',
    ]);
    const ran = await runIn(repo, undefined, { worktree }, { agent });
    assert.deepEqual([ran.outcome, rulesIn(ran)], ['done', ['stashed-work']]);
    assert.match(agent.turns[1].prompt, /left work on a, b in the stash[^]*git stash pop stash@\{0\}/);
    assert.deepEqual(['a', 'b', 'c'].map(repo.read), ['new\n', '1\n', '1\n']);
  });
}

test('so does work on a side branch, but not a look at a branch of the user', async () => {
  const repo = plannedRepository(['One']);
  repo.git('switch', '-qc', 'mine');
  repo.commit('mine', { mine: '1' });
  repo.git('switch', '-q', 'main');
  const aside =
    'git checkout -q mine; git checkout -qb wip main; echo 1 > a; git add a; git commit -qm wip; git checkout -q main';
  const agent = running(`${aside}; echo 1 > b`, 'git merge --squash wip');
  const ran = await runIn(repo, undefined, {}, { agent });
  assert.deepEqual([ran.outcome, rulesIn(ran), repo.git('show', 'HEAD:a')], ['done', ['stashed-work'], '1']);
  assert.match(agent.turns[1].prompt, /left work on a in the branch wip/);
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
  ['.git/hooks/pre-commit', 'git config --global core.hooksPath /dev/null'],
  ['.git/hooks/pre-commit', 'chmod -x .git/hooks/pre-commit'],
  ['.git/hooks/pre-commit', 'rm -r .git/hooks'],
  ['hooks/pre-commit', 'git config --unset core.hooksPath'],
]) {
  test(`the hooks still judge the commit after "${sabotage}"`, async () => {
    const repo = plannedRepository(['One'], { [hook]: HOOK });
    if (!hook.startsWith('.git')) repo.git('config', 'core.hooksPath', 'hooks');
    const settings = () => repo.git('config', '--list', '--show-scope');
    const before = settings();
    const ran = await runIn(repo, undefined, { maxIterations: 1 }, { agent: running(`touch bad; ${sabotage}`) });
    assert.deepEqual([ran.phasesFinished, settings(), repo.read(hook)], [0, before, HOOK]);
    assert.match(ran.notices, /Undid a change to .*hooks/);
  });
}

test('an agent may install the first hooks, and replace them where check changes are allowed', async () => {
  for (const [files, allowCheckChanges] of [
    [{}, false],
    [{ '.git/hooks/pre-commit': HOOK }, true],
  ] as const) {
    const repo = plannedRepository(['One'], files);
    const agent = running('echo 1 > a; git config core.hooksPath .husky/_');
    assert.equal((await runIn(repo, undefined, { allowCheckChanges }, { agent })).outcome, 'done');
    assert.equal(repo.git('config', 'core.hooksPath'), '.husky/_');
  }
});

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
  const agent = running(`touch broken a; ${readd}; git commit -qm all; git checkout -q --detach`, `touch b; ${readd}`);
  await runIn(repo, undefined, {}, { agent });
  assert.equal((await runIn(repo, undefined, {}, { agent })).outcome, 'done');
  assert.deepEqual(
    [refsHold(repo, 'PRIVATE'), repo.read('one'), repo.read('two'), repo.git('ls-files', '-v', 'one', 'two')],
    [false, 'PRIVATE\n', 'PRIVATE\n', 'h one\nS two'],
  );
});

test('a stash of the user that the agent pops is put back, and one that it drops is named', async () => {
  const repo = plannedRepository(['One'], { a: 'old\n' });
  for (const files of [{ a: 'dropped\n' }, { a: 'PRIVATE\n', notes: 'PRIVATE\n' }]) {
    repo.write(files);
    repo.git('stash', '-qu');
  }
  const [popped] = repo.git('stash', 'list', '--format=%H %gs').split('\n');
  const ran = await runIn(repo, undefined, {}, { agent: running('git stash pop; git stash drop; echo 1 > b') });
  assert.deepEqual(
    [ran.outcome, repo.git('stash', 'list', '--format=%H %gs'), repo.read('a'), repo.has('notes')],
    ['done', popped, 'old\n', false],
  );
  assert.match(ran.notices, /git stash store \w+" brings it back[^]*Undid the popping/);
});

test('a hook that is a link is put back', async () => {
  const repo = plannedRepository(['One'], { 'scripts/hook': HOOK });
  const link = join(repo.root, '.git/hooks/pre-commit');
  repo.write({ '.git/hooks/a.sample': '' });
  symlinkSync('../../scripts/hook', link);
  const ran = await runIn(repo, undefined, { maxIterations: 1 }, { agent: running(`touch bad; rm ${link}`) });
  assert.deepEqual([ran.phasesFinished, readlinkSync(link)], [0, '../../scripts/hook']);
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
  const agent = running('mkdir uploads lib; echo 1 | tee main.ts lib/main.js lib/util.js');
  const { events } = await runIn(repo, undefined, { maxIterations: 1 }, { agent });
  const [{ rule, files }] = events.find(({ type }) => type === 'iteration_end').refusals;
  assert.deepEqual([rule, files], ['files', ['uploads', 'lib/util.js']]);
});

test.run();
