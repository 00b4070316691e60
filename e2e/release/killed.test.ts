/** What a user finds after the current program has met a run that an earlier release left killed. */
import assert from 'node:assert/strict';
import { statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import type { Repository } from '../../tools/fixtures/repository.js';
import { ralphProgram } from '../support/ralph.js';
import { releasesWith, restore } from './archive.js';
import { assertHolds, factsOf, start, succeed } from './facts.js';
import { AGENT, CHECK, ENV_FILE, HOOK, MY_EDIT, MY_NOTES, NEW_PRICE, PRICE_CHECK } from './scenes.js';

const program = ralphProgram();

function scene(name: string, outcome: string, play: (repo: Repository) => Promise<void>): void {
  for (const release of releasesWith(name)) test(`${release} ${name}: ${outcome}`, () => play(restore(release, name)));
}

scene('killed-in-worktree', 'a run with no option keeps the work, and removes the worktree', async (repo) => {
  await runToTheEnd(repo);
  assertKept(repo, { 'unsaved.txt': 'unsaved\n' });
  assert.deepEqual(phasesWorkedOn(repo), ['phase_2', 'phase_3']);
  assert.equal(repo.git('status', '--porcelain'), '');
});

scene('killed-after-commit', "the work is kept whole, and the agent's commit leaves the branch", async (repo) => {
  await runToTheEnd(repo);
  assertKept(repo, { 'committed.txt': 'committed\n', 'later.txt': 'later\n', 'unsaved.txt': 'unsaved\n' });
  assert.ok(!repo.subjects().includes('By the agent'));
  assert.deepEqual(phasesWorkedOn(repo), ['phase_2', 'phase_3'], "the agent's tick counts for nothing");
  assert.equal(repo.git('status', '--porcelain'), '');
});

scene('killed-with-env', 'the .env that the agent uncovered stays as it was, and out of every commit', async (repo) => {
  await runToTheEnd(repo);
  assertKept(repo, { 'unsaved.txt': 'unsaved\n' });
  assert.equal(repo.read('.env'), ENV_FILE);
  assert.ok(!repo.git('log', '--all', '--patch').includes(ENV_FILE.trim()));
  assert.equal(repo.git('status', '--porcelain'), '');
});

scene('killed-with-env', 'the hook that the agent deleted is back', async (repo) => {
  await runToTheEnd(repo);
  assert.equal(repo.read('.git/hooks/pre-commit'), HOOK);
  assert.ok(statSync(join(repo.root, '.git/hooks/pre-commit')).mode & 0o100, 'it can be run');
});

scene('killed-with-env', 'a hook that the user has written since the kill stays', async (repo) => {
  utimesSync(join(repo.root, '.git/ralph/trees/main/journal.json'), new Date(), new Date(Date.now() - 5000));
  repo.write({ '.git/hooks/pre-commit': `${HOOK}# mine\n` });
  await runToTheEnd(repo);
  assert.equal(repo.read('.git/hooks/pre-commit'), `${HOOK}# mine\n`);
});

scene('killed-in-experiment', 'the attempt is picked up, and not the experiment', async (repo) => {
  assert.deepEqual([repo.read('price.txt'), repo.has('tax.txt')], ['old\n', false]);
  await runToTheEnd(repo, PRICE_CHECK);
  assertOnDisk(repo, { ...NEW_PRICE, '.env': ENV_FILE });
  assert.equal(repo.git('status', '--porcelain'), '');
});

scene('killed-in-guard', "the user's uncommitted work is back in the checkout", async (repo) => {
  assert.deepEqual([repo.read('price.txt'), repo.has('tax.txt')], ['old\n', false]);
  await succeed(program, repo, ['guard', '--proof=report', PRICE_CHECK]);
  assertOnDisk(repo, NEW_PRICE);
  assert.deepEqual(repo.subjects(), ['start']);
});

scene('killed-in-guard', 'an edit made since stays, and the work that it replaced is kept', async (repo) => {
  repo.write({ 'price.txt': 'edited\n' });
  await start(program, repo, ['run', 'Look around.', '--agent-command=cat > /dev/null', '--max-iterations=1']);
  assertOnDisk(repo, { ...NEW_PRICE, 'price.txt': 'edited\n' });
  assertKept(repo, NEW_PRICE);
});

for (const name of ['killed-before-fast-forward', 'killed-after-fast-forward']) {
  scene(name, "the phase lands once, and the user's edits stay uncommitted", async (repo) => {
    await runToTheEnd(repo, CHECK, '--worktree');
    assert.equal(repo.git('show', 'HEAD:cart.txt'), 'cart');
    assert.equal(repo.subjects().filter((subject) => subject.endsWith('completed phase 1 - Cart')).length, 1);
    assertOnDisk(repo, { 'README.md': MY_EDIT, 'notes.txt': MY_NOTES });
    assert.equal(repo.git('status', '--porcelain'), 'M README.md\n?? notes.txt');
  });
}

for (const name of ['killed-before-finish-moved', 'killed-after-finish-moved']) {
  scene(name, 'the same command completes it', async (repo) => {
    repo.write({ 'README.md': MY_EDIT });
    assert.match(await succeed(program, repo, ['finish', '--tidy']), /^# Shop/);

    // The archive has a file of spending only while the frozen calls count for the daily budget.
    const files = repo.git('ls-files', ':!*.spending.jsonl').replace(/\d{4}-\d\d-\d\d/, 'DATE');
    assert.equal(files, '.ralph/archive/DATE-shop.md\nREADME.md\ncart.txt\ndraft.txt\npay.txt\nprogress.txt');
    assertOnDisk(repo, { 'README.md': MY_EDIT });
    assert.equal(repo.git('status', '--porcelain'), 'M README.md');
    assert.match(
      repo.git('log', '--glob=refs/ralph/*', '--format=%s'),
      /completed phase 2/,
      'the old commits are kept',
    );
  });
}

async function runToTheEnd(repo: Repository, check = CHECK, ...flags: string[]): Promise<void> {
  await succeed(program, repo, ['run', `--agent-command=${AGENT}`, '--roles=coder', check, ...flags]);
  const { status, warnings } = await factsOf(program, repo);
  assertHolds(status, [{ state: 'closed', verified: true, interrupted: false }], 'status');
  assert.deepEqual(warnings, []);
  assert.equal(repo.git('worktree', 'list').split('\n').length, 1);
}

function phasesWorkedOn(repo: Repository): string[] {
  return repo.git('ls-files', '*.done').match(/.+(?=\.done)/g) ?? [];
}

function assertOnDisk(repo: Repository, files: Record<string, string>): void {
  for (const [path, content] of Object.entries(files)) assert.equal(repo.read(path), content, path);
}

/** One commit must hold all of these files: the branch's tip, or an attempt. */
function assertKept(repo: Repository, files: Record<string, string>): void {
  const attempts = repo.git('for-each-ref', '--format=%(refname)', 'refs/ralph/attempts').split('\n').filter(Boolean);
  const isWhole = (ref: string): boolean =>
    Object.entries(files).every(
      ([path, content]) => repo.git('ls-tree', ref, path) && repo.git('show', `${ref}:${path}`) === content.trim(),
    );
  assert.ok(['HEAD', ...attempts].some(isWhole), `No commit holds all of ${Object.keys(files).join(', ')}.`);
}

test.run();
