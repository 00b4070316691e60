import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { repositoryWith, type Repository } from '../../../../tools/fixtures/repository.js';
import { DIRECT } from '../process/start.js';
import { carry } from './attempts.js';
import { readBlobs, streamBlobs } from './change.js';
import { trySigning } from './commit.js';
import { answer, holds, type Repo } from './git.js';
import { isAncestor, readHead, resolveCommit } from './head.js';
import { findRepo, withIdentity } from './repo.js';
import { ignoredAmong } from './ignored.js';
import { restorePaths } from './tree.js';

const FAILED = /git \S+ failed/;

function sample(): { user: Repository; repo: Repo } {
  const user = repositoryWith({ 'a.txt': 'one\n', 'src/b.txt': 'two\n', '.gitignore': '*.log\n' });
  return { user, repo: findRepo(user.root, user.env) ?? assert.fail() };
}

/** The repository with a git on PATH that runs `script` in place of one subcommand. */
function failing(repo: Repo, subcommand: string, script: string): Repo {
  const real = execFileSync('sh', ['-c', 'command -v git'], { env: repo.env, encoding: 'utf8' }).trim();
  const git = `#!/bin/sh\ncase " $* " in *" ${subcommand} "*) ${script};; esac\nexec '${real}' "$@"\n`;
  return { ...repo, env: { ...repo.env, PATH: `${folderWith({ git })}${delimiter}${repo.env.PATH}` } };
}

/** Removes a loose object, and returns the path that it had. */
function loseObject(user: Repository, name: string): string {
  const id = user.git('rev-parse', name);
  const file = join(user.root, '.git', 'objects', id.slice(0, 2), id.slice(2));
  rmSync(file);
  return file;
}

const QUESTIONS: [subcommand: string, ask: (repo: Repo) => Promise<unknown>][] = [
  ['rev-parse', (repo) => resolveCommit(repo, 'HEAD')],
  ['merge-base', (repo) => isAncestor(repo, 'HEAD', 'HEAD')],
  ['check-ignore', (repo) => ignoredAmong(repo, ['a.log'])],
  ['cat-file', (repo) => readBlobs(repo, ['HEAD:a.txt'])],
  ['config', withIdentity],
  ['config', (repo) => trySigning(repo, { launcher: DIRECT, signal: new AbortController().signal })],
  ['diff', (repo) => holds(repo, ['diff', '--quiet', 'HEAD'])],
  ['checkout-index', (repo) => restorePaths(repo, 'HEAD', ['a.txt'])],
];

for (const script of ['exit 128', 'echo "error: broken" >&2; exit 1', 'kill -9 $$']) {
  test(`every question raises when git does: ${script}`, async () => {
    const { repo } = sample();
    for (const [subcommand, ask] of QUESTIONS) await assert.rejects(ask(failing(repo, subcommand, script)), FAILED);
  });
}

test('every question raises when the configuration is broken, or git is not installed', async () => {
  const { user, repo } = sample();
  user.write({ '.git/config': '[core\n' });
  for (const [, ask] of QUESTIONS) {
    await assert.rejects(ask(repo), /bad config/);
    await assert.rejects(ask({ ...repo, env: { PATH: folderWith() } }), /Could not start git/);
  }
});

test('a true no is no error', async () => {
  const { user, repo } = sample();
  user.commit('second');
  assert.equal(await answer(repo, ['config', '--get', 'no.such']), undefined);
  assert.equal(await answer(repo, ['remote']), undefined);
  assert.equal(await resolveCommit(repo, 'nowhere'), undefined);
  assert.equal(await resolveCommit(repo, user.git('rev-parse', 'HEAD^{tree}')), undefined);
  assert.equal(await isAncestor(repo, 'HEAD', 'HEAD~'), false);
  assert.equal(await isAncestor(repo, 'HEAD~', 'HEAD'), true);
  assert.deepEqual(await ignoredAmong(repo, ['a.txt']), new Set());
  assert.deepEqual(await readBlobs(repo, ['HEAD:none', 'HEAD:src']), new Map());
});

test('a corrupt or lost blob is not taken for a file that the tree lacks', async () => {
  const { user, repo } = sample();
  const id = user.git('rev-parse', 'HEAD:a.txt');
  const file = loseObject(user, id);
  await assert.rejects(readBlobs(repo, ['HEAD:a.txt']), /HEAD:a.txt is missing/);
  writeFileSync(file, 'junk');
  await assert.rejects(readBlobs(repo, [id]), FAILED);
});

test('a lost commit is not taken for unrelated history', async () => {
  const { user, repo } = sample();
  const first = user.git('rev-parse', 'HEAD');
  user.commit('second');
  user.commit('third');
  loseObject(user, 'HEAD~');
  await assert.rejects(isAncestor(repo, first, 'HEAD'), FAILED);
  await assert.rejects(answer(repo, ['merge-base', first, 'HEAD']), FAILED);
});

test('a broken branch is not taken for one without commits', async () => {
  const { user, repo } = sample();
  user.write({ '.git/refs/heads/main': 'junk\n' });
  await assert.rejects(readHead(repo), FAILED);
  await assert.rejects(resolveCommit(repo, 'main'), FAILED);
});

test('an attempt that git fails to apply is not taken for one that no longer fits', async () => {
  const { user, repo } = sample();
  const named = await withIdentity(repo);
  const tree = user.git('rev-parse', 'HEAD:src');
  const attempt = { base: user.git('rev-parse', 'HEAD'), tree };
  user.commit('later', { 'c.txt': 'three\n' });
  const onto = user.git('rev-parse', 'HEAD');
  await assert.rejects(carry(failing(named, 'merge-recursive', 'exit 128'), attempt, onto), FAILED);
  assert.deepEqual((await carry(named, attempt, onto)).conflicts, []);
});

test('an odd path does not hide the ignored ones beside it', async () => {
  const { user, repo } = sample();
  symlinkSync('src', join(user.root, 'link'));
  const paths = ['link/b.txt', '../outside', ':!a.log', ' b.log', 'a.txt/c', 'c.log'];
  assert.deepEqual(await ignoredAmong(repo, paths), new Set([':!a.log', ' b.log', 'c.log']));
});

test('blobs are cut to the limit, and those after a long or a missing one keep their names', async () => {
  const { user, repo } = sample();
  user.commit('more', { long: 'x'.repeat(300_000), empty: '' });
  const names = ['long', 'none', 'src', 'empty', 'long', 'a.txt'].map((path) => `HEAD:${path}`);
  const read: string[] = [];
  for await (const [name, head] of streamBlobs(repo, names, 5)) read.push(`${name}=${head.toString()}`);
  assert.deepEqual(read, ['HEAD:long=xxxxx', 'HEAD:empty=', 'HEAD:a.txt=one\n']);
});

test('restoring removes a new link to a folder, and one that leads nowhere', async () => {
  const { repo } = sample();
  symlinkSync('src', join(repo.root, 'linked'));
  symlinkSync('gone', join(repo.root, 'broken'));

  await restorePaths(repo, 'HEAD', ['broken', 'linked']);

  assert.deepEqual(readdirSync(repo.root).sort(), ['.git', '.gitignore', 'a.txt', 'src']);
  assert.deepEqual(readdirSync(join(repo.root, 'src')), ['b.txt']);
});

test.run();
