import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { CLAIM } from '../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { planOf, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';
import { findRepo } from '../git/repo.js';
import { restorePaths } from '../git/tree.js';

const claims = (script) => ({ agentCommand: `{ ${script}\n} >&2; echo "${CLAIM}"` });
const WORKS = claims('echo 1 > "$RALPH_PHASE_TITLE"');
const COMMIT = 'git -c user.name=a -c user.email=a@example.invalid commit -q';

test('a log file that git ignores does not keep the tree from being saved', async () => {
  const repo = plannedRepository(['One'], { '.gitignore': '*.log\nout/\n' });
  const outputs = { logFile: 'run.log', jsonOutput: 'out/events.jsonl' };
  const { outcome, message } = await runIn(repo, undefined, { ...WORKS, ...outputs });
  assert.equal(outcome, 'done', message);
});

test('a plan and a contract that are links are ticked, paused and committed in the files that they name', async () => {
  const repo = repositoryWith({ 'docs/work.md': planOf('One', 'Two'), 'CLAUDE.md': 'PAUSED: false\n' });
  symlinkSync('docs/work.md', join(repo.root, 'PRD.md'));
  symlinkSync('CLAUDE.md', join(repo.root, 'AGENTS.md'));
  repo.commit('links');
  const { outcome } = await runIn(repo, undefined, { ...claims('echo 1 > One'), maxFailures: 1 });
  assert.deepEqual([outcome, repo.git('status', '--porcelain')], ['max-failures', '']);
  assert.match(repo.git('show', 'HEAD:docs/work.md'), /\[x\] One\n- \[ \] Two/);
  assert.equal(repo.git('show', 'HEAD:CLAUDE.md'), 'PAUSED: true');
  assert.equal((await runIn(repo, undefined, WORKS)).outcome, 'paused');
});

test('an agent that commits in the checkout and then leaves the branch loses no commit, and loosens no limit', async () => {
  const repo = plannedRepository(['One'], { 'constraints.json': { maxFilesChanged: 1 } });
  repo.git('branch', 'old');
  const script = `echo 1 > precious; git add precious; ${COMMIT} -m mine; git checkout -q old; echo {} > constraints.json`;
  const { message } = await runIn(repo, undefined, { ...claims(script), worktree: false });
  assert.match(message, /switched to branch old/);
  assert.match(repo.git('reflog', 'main'), /: mine$/m);
  assert.match(repo.read('constraints.json'), /maxFilesChanged/);
  assert.equal(repo.git('status', '--porcelain'), '');
});

test('a phase that the user commits during the final verification is done before the plan closes', async () => {
  const repo = plannedRepository(['One']);
  const onEvent = ({ type, scope }) => {
    if (type === 'verify_start' && scope === 'final' && !repo.read('PRD.md').includes('Two'))
      repo.commit('one more', { 'PRD.md': `${repo.read('PRD.md')}- [ ] Two\n` });
  };
  assert.equal((await runIn(repo, undefined, WORKS, { onEvent })).outcome, 'done');
  assert.match(repo.git('show', 'HEAD:PRD.md'), /\[x\] Two/);
});

test('a phase that the user saves during a run is committed and done', async () => {
  const repo = plannedRepository(['One']);
  const onEvent = ({ type }) => {
    if (type === 'role_start' && !repo.read('PRD.md').includes('Two')) repo.write({ 'PRD.md': planOf('One', 'Two') });
  };
  assert.equal((await runIn(repo, undefined, WORKS, { onEvent })).outcome, 'done');
  assert.match(repo.git('show', 'HEAD:PRD.md'), /\[x\] One\n- \[x\] Two/);
});

test('a file that the user has told git to skip stays in the commits', async () => {
  const repo = plannedRepository(['One'], { 'AGENTS.md': 'shared' });
  repo.git('update-index', '--skip-worktree', 'AGENTS.md');
  repo.write({ 'AGENTS.md': 'mine' });
  assert.equal((await runIn(repo, undefined, WORKS)).outcome, 'done');
  assert.deepEqual([repo.git('show', 'HEAD:AGENTS.md'), repo.read('AGENTS.md')], ['shared', 'mine']);
});

test('repairs that pass, of a plan that then fails its final verification, come to an end', async () => {
  const repo = plannedRepository(['One']);
  const verifyCmd = ['test -n "$(git status --porcelain)"'];
  const options = { ...claims('echo 1 >> a'), verifyCmd, maxPhaseIterations: 2, maxIterations: 5 };
  const { outcome, iterations } = await runIn(repo, undefined, options);
  assert.deepEqual([outcome, iterations], ['max-failures', 3]);
});

test('a new repository with no commit is refused like one that has some', async () => {
  const repo = plannedRepository(['One']);
  const { outcome } = await runIn(repo, undefined, { ...claims('git init -q app; touch a app/b'), maxIterations: 1 });
  assert.equal(outcome, 'max-iterations');
  assert.match(repo.read('ralph_log.md'), /Refused \(nested-repository\)/);
});

test('a claim that only takes back the progress of its phase has changed nothing', async () => {
  const repo = plannedRepository(['One']);
  const agentCommand = `if [ -e a ]; then rm a; echo "${CLAIM}"; else echo 1 > a; fi`;
  assert.equal((await runIn(repo, undefined, { agentCommand, maxIterations: 2 })).outcome, 'max-iterations');
  assert.match(repo.read('ralph_log.md'), /Refused \(no-change\)/);
});

test("an agent's edit inside a submodule is refused, while the user's and a check's are not held against it", async () => {
  const repo = plannedRepository(['One']);
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', repositoryWith({ lib: '1' }).root, 'vendor');
  repo.git('config', 'submodule.vendor.ignore', 'dirty');
  repo.commit('add vendor', { 'vendor/mine': '1' });
  const script = 'touch a; if [ $RALPH_ITERATION = 1 ]; then echo 2 > vendor/lib; else git -C vendor checkout lib; fi';
  const { events } = await runIn(repo, undefined, { ...claims(script), verifyCmd: ['echo 1 >> vendor/built'] });
  const [first, second] = events.filter(({ type }) => type === 'iteration_end');
  assert.deepEqual(
    [first.refusals.map(({ rule, files }) => [rule, files]), second.result],
    [[['submodule-edits', ['vendor/lib']]], 'completed'],
  );
});

test('a prompt may have a plan ticked by hand, unless Ralph has begun that plan', async () => {
  const repo = plannedRepository(['One'], { 'app/PRD.md': planOf('One'), 'app/progress.json': {} });
  await runIn(repo, undefined, claims('echo "- [x] One" | tee PRD.md app/PRD.md'), { prompt: 'Work on PRD.md' });
  assert.deepEqual([repo.read('PRD.md'), repo.read('app/PRD.md')], ['- [x] One\n', planOf('One')]);
});

test("another git's brief hold on the index is outwaited", async () => {
  const repo = plannedRepository(['One']);
  const lets =
    'if [ -e .git/tried ]; then rm -f .git/index.lock; elif [ -e .git/index.lock ] && echo "$*" | grep -q -e --ff-only; then';
  const script = `#!/bin/sh\nPATH='${repo.env.PATH}'\n${lets} [ -e .git/once ] && touch .git/tried; touch .git/once; fi\nexec git "$@"\n`;
  const env = { ...repo.env, PATH: `${folderWith({ git: script })}:${repo.env.PATH}` };
  const { outcome, message } = await runIn(
    { ...repo, env },
    undefined,
    claims(`touch a '${repo.root}/.git/index.lock'`),
  );
  assert.equal(outcome, 'done', message);
});

test('files that git cannot put back are an error, and a tree that it cannot read costs none', async () => {
  const repo = repositoryWith({ a: '1' });
  const restore = (tree) => restorePaths(findRepo(repo.root, repo.env), tree, ['a']);
  await assert.rejects(restore('1'.repeat(40)), /git reset failed/);
  assert.equal(repo.read('a'), '1');
  repo.write({ '.git/info/attributes': 'a filter=full' });
  for (const [key, value] of Object.entries({ clean: 'cat', smudge: 'false', required: 'true' }))
    repo.git('config', `filter.full.${key}`, value);
  await assert.rejects(restore('HEAD'), /git checkout-index failed/);
});

test('a folder or a circular link in the place of a state file is an error that names it', async () => {
  const repo = plannedRepository(['One'], { 'progress.txt/a': '1' });
  assert.match((await runIn(repo, undefined, WORKS)).message, /EISDIR.*progress\.txt/);
  symlinkSync('AGENTS.md', join(repo.root, 'AGENTS.md'));
  assert.match((await runIn(repo, undefined, WORKS)).message, /ELOOP.*AGENTS\.md/);
});

test('state files that git ignores keep no trace of a commit that a hook refused', async () => {
  const repo = plannedRepository(['One', 'Two'], { '.gitignore': 'ralph_log.md\nprogress.*\nfailure.json\n.ralph\n' });
  repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\ntest ! -e Two\n' });
  await runIn(repo, undefined, { ...WORKS, maxIterations: 3 });
  assert.deepEqual(repo.read('ralph_log.md').match(/\d \[.\]/g), ['1 [✓]', '2 [✗]', '3 [✗]']);
  assert.equal(JSON.parse(repo.read('failure.json')).consecutiveFailures, 2);
});

test.run();
