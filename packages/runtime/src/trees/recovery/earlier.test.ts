import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../../tools/fixtures/agent.js';
import { attemptsIn, plannedRepository, runIn } from '../../../../../tools/fixtures/loop.js';
import type { Repository } from '../../../../../tools/fixtures/repository.js';
import { guardTree } from '../../library.js';
import { Session } from '../../session/session.js';
import { recoverCheckout } from './checkout.js';

const START = { 'cart.txt': 'old\n', 'tests/expected.txt': 'old\n', 'notes.txt': 'mine\n' };
const WORK = { 'cart.txt': 'new\n', 'tax.txt': 'new\n', 'tests/expected.txt': 'new\n' };
const CHECK = 'cmp -s cart.txt tests/expected.txt';
/** Only the second experiment has the new expectation on the old source. */
const inExperiment = (action: string) =>
  `if [ "$(cat cart.txt tests/expected.txt)" = "$(printf 'old\\nnew')" ]; then ${action}; fi; ${CHECK}`;

/** Calls a function of the library in a process of its own, which its check kills during an experiment. */
function killed({ root, env }: Repository, name: string, { options, ...request }: Record<string, unknown>) {
  const library = new URL('../../library.ts', import.meta.url).href;
  const given = { ...request, cwd: root, options: { ...options, verifyCmd: [inExperiment('kill -9 $RUN')] } };
  const code = `import { ${name} } from '${library}';
    await ${name}({ ...${JSON.stringify(given)}, env: { ...${JSON.stringify(env)}, RUN: String(process.pid) } });`;
  const cwd = fileURLToPath(new URL('.', import.meta.url));
  const { signal, stderr } = spawnSync(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', code], {
    cwd,
  });
  assert.equal(signal, 'SIGKILL', String(stderr));
}

const recoverIn = ({ root, env }: Repository) => recoverCheckout(new Session({ env }), root);
const contentsOf = (repo: Repository) => Object.fromEntries(Object.keys(WORK).map((path) => [path, repo.read(path)]));
const coder = () => ({ agentCommand: scriptedAgent([{ write: WORK }]).command, roles: ['coder'] });

test('after a kill during an experiment, the next run picks up the attempt, and not the experiment', async () => {
  const repo = plannedRepository(['Cart'], START);
  killed(repo, 'run', { options: coder() });
  assert.deepEqual([repo.read('cart.txt'), repo.has('tax.txt')], ['old\n', false]);

  const { outcome } = await runIn(repo, scriptedAgent([{}]), { verifyCmd: [CHECK] });
  assert.deepEqual([outcome, contentsOf(repo), repo.git('status', '--porcelain')], ['done', WORK, '']);
  assert.deepEqual(
    attemptsIn(repo).map((ref) => repo.git('show', `${ref}:cart.txt`)),
    ['new'],
  );
});

test('where nothing is committed, the files are put back, and what the user has written since stays', async () => {
  const repo = plannedRepository(['Cart'], START);
  killed(repo, 'run', { prompt: 'Cart', options: { ...coder(), proof: 'report' } });
  repo.write({ 'notes.txt': 'edited\n' });
  await recoverIn(repo);
  assert.deepEqual([contentsOf(repo), repo.read('notes.txt'), attemptsIn(repo)], [WORK, 'edited\n', []]);
});

test('after a killed guard, an edit to a swapped file stays, and the work that it replaced is parked', async () => {
  const repo = plannedRepository(['Cart'], START);
  repo.write(WORK);
  killed(repo, 'guardTree', { options: { proof: 'report' } });
  repo.write({ 'cart.txt': 'edited\n' });
  await recoverIn(repo);
  assert.deepEqual(contentsOf(repo), { ...WORK, 'cart.txt': 'edited\n' });
  assert.deepEqual(
    attemptsIn(repo).map((ref) => repo.git('show', `${ref}:cart.txt`)),
    ['new'],
  );
});

test('what is written during an experiment is undone, and a copy is kept', async () => {
  const repo = plannedRepository(['Cart'], START);
  const verifyCmd = [inExperiment('echo typed > notes.txt')];
  const { outcome } = await runIn(repo, scriptedAgent([{ write: WORK }]), { verifyCmd });
  assert.deepEqual([outcome, repo.read('notes.txt')], ['done', 'mine\n']);
  assert.deepEqual(
    attemptsIn(repo).map((ref) => repo.git('show', `${ref}:notes.txt`)),
    ['typed'],
  );
});

/** The work stops tracking a file, which holds something else by now. */
const UNTRACK = 'git rm -q --cached notes.txt && echo notes.txt > .gitignore && echo local > notes.txt';

function untracking(): Repository {
  const repo = plannedRepository(['Cart'], START);
  repo.write(WORK);
  spawnSync('sh', ['-c', UNTRACK], { cwd: repo.root, env: repo.env });
  return repo;
}
const untrackingCoder = () => ({ agentCommand: `${UNTRACK}; ${coder().agentCommand}`, roles: ['coder'] });

test('a guard leaves a file alone that the change stops tracking, and so does the recovery of a killed one', async () => {
  const repo = untracking();
  const exclude = repo.read('.git/info/exclude');
  await guardTree({ cwd: repo.root, env: repo.env, options: { proof: 'report', verifyCmd: [CHECK] } });
  killed(repo, 'guardTree', { options: { proof: 'report' } });
  await recoverIn(repo);
  assert.deepEqual(
    [contentsOf(repo), repo.read('notes.txt'), repo.read('.git/info/exclude'), attemptsIn(repo)],
    [WORK, 'local\n', exclude, []],
  );
});

test('a run leaves such a file alone too', async () => {
  const repo = plannedRepository(['Cart'], START);
  const { outcome } = await runIn(repo, undefined, { ...untrackingCoder(), verifyCmd: [CHECK] });
  assert.deepEqual([outcome, repo.read('notes.txt'), repo.git('ls-files', 'notes.txt')], ['done', 'local\n', '']);
});

test('where a kill takes the attempt out of the tree, a copy of such a file is kept', async () => {
  const repo = plannedRepository(['Cart'], START);
  killed(repo, 'run', { options: untrackingCoder() });
  assert.equal(repo.read('notes.txt'), 'local\n');
  await recoverIn(repo);
  assert.equal(repo.git('grep', '-h', '^local', ...attemptsIn(repo), '--', 'notes.txt'), 'local');
});

const HOOK = { '.git/hooks/pre-commit': '#!/bin/sh\n' };
function killedInCall(deeds: string): Repository {
  const repo = plannedRepository(['Cart'], { ...START, ...HOOK });
  repo.git('update-index', '--assume-unchanged', 'notes.txt');
  repo.write({ 'notes.txt': 'local\n' });
  const agent = scriptedAgent([{ run: `${deeds}; kill -9 $RUN` }]);
  killed(repo, 'run', { options: { agentCommand: agent.command, roles: ['coder'] } });
  return repo;
}

test("after a kill during a call, the hooks, the overlooked files and their flags are the user's again", async () => {
  const flags = 'git update-index --no-assume-unchanged notes.txt; git update-index --assume-unchanged cart.txt';
  const repo = killedInCall(`echo agent | tee notes.txt cart.txt; rm .git/hooks/pre-commit; ${flags}`);
  await recoverIn(repo);
  assert.deepEqual(['notes.txt', 'cart.txt', ...Object.keys(HOOK)].map(repo.read), ['local\n', 'old\n', '#!/bin/sh\n']);
  assert.equal(repo.git('ls-files', '-v', 'cart.txt', 'notes.txt'), 'H cart.txt\nh notes.txt');
});

test('an edit to an overlooked file that was made after the kill stays', async () => {
  const repo = killedInCall('true');
  utimesSync(join(repo.root, '.git/ralph/trees/main/journal.json'), new Date(), new Date(Date.now() - 5000));
  repo.write({ 'notes.txt': 'later\n' });
  await recoverIn(repo);
  assert.equal(repo.read('notes.txt'), 'later\n');
});

test.run();
