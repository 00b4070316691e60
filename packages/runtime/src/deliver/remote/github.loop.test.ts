/** What a push meets on GitHub in particular. */
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../../tools/fixtures/agent.js';
import { hastyClock } from '../../../../../tools/fixtures/github.js';
import { attemptsIn, plannedRepository, runIn } from '../../../../../tools/fixtures/loop.js';
import { originOf, serveOrigin } from '../../../../../tools/fixtures/remote.js';
import { bareEnv } from '../../../../../tools/fixtures/repository.js';
import { systemHas } from '../../../../../tools/test/needs.js';

const push = (clone, agent, options = {}) => runIn(clone, agent, { push: true, ...options }, { clock: hastyClock() });

/** Refuses, on any ref and in GitHub's words, a commit that changes a workflow. */
const NO_WORKFLOWS = `#!/bin/sh
for path in $(git log --format= --name-only "$3" --not --all -- .github/workflows); do
  echo "refusing to allow a GitHub App to create or update workflow \\\`$path\\\` without \\\`workflows\\\` permission"
  exit 1
done
`;

for (const worktree of [false, true]) {
  test(`${worktree ? 'from a worktree' : 'in place'}, a workflow that the token may not push pauses the plan after one call`, async () => {
    const origin = originOf(plannedRepository(['Add CI'], { '.github/workflows/old.yml': 'old' }));
    origin.write({ 'hooks/update': NO_WORKFLOWS });
    const agent = scriptedAgent([{ write: { '.github/workflows/test.yml': 'new', 'a.txt': 'a' } }]);
    const options = { worktree, allowCheckChanges: true };

    const ran = await push(origin.clone(), agent, options);
    assert.equal(ran.outcome, 'max-failures', ran.message);
    assert.match(ran.message, /test\.yml\. Put a token that may write workflows in RALPH_PUSH_TOKEN/);
    assert.equal(JSON.parse(origin.git('show', 'main:failure.json')).consecutiveFailures, 1);
    const [kept] = attemptsIn(origin);
    assert.deepEqual(origin.git('diff', '--name-only', `${kept}^`, kept, '--', '.github/w*', 'a.txt'), 'a.txt');
    assert.equal(origin.git('show', `${kept}:.github/unpushed-workflows/test.yml`), 'new');

    assert.equal((await push(origin.clone(), agent, options)).outcome, 'paused');
    assert.equal(agent.calls().length, 1);
  });
}

if (systemHas('git-lfs', spawnSync('git', ['lfs', 'version'], { env: bareEnv() }).status === 0, 'Git LFS')) {
  async function withLfs() {
    const origin = originOf(plannedRepository(['Logo', 'Copy'], { '.gitattributes': '*.dat filter=lfs -text\n' }));
    const served = await serveOrigin(origin, { 'invented-write-token': 'write' });
    const clone = () => {
      const made = origin.clone([], bareEnv({ RALPH_PUSH_TOKEN: 'invented-write-token' }));
      made.git('lfs', 'install', '--local');
      // As the checkout action writes it.
      made.git('remote', 'set-url', 'origin', served.url.replace(/\.git$/, ''));
      return made;
    };
    return { origin, served, clone };
  }

  test('with a token, LFS files are pushed with their content, and fetched with it', async () => {
    const { origin, served, clone } = await withLfs();
    const [first, second] = [clone(), clone()];
    const agent = scriptedAgent([{ write: { 'logo.dat': 'pixels' } }, { run: 'cp logo.dat copy.txt' }]);
    const ran = await push(first, agent, { maxPhases: 1 });
    assert.equal(ran.outcome, 'max-phases', ran.message);
    assert.match(origin.git('show', 'main:logo.dat'), /^version https:\/\/git-lfs/);
    assert.deepEqual([...served.lfs.values()].map(String), ['pixels']);

    const next = await push(second, agent);
    assert.equal(next.outcome, 'done', next.message);
    assert.equal(origin.git('show', 'main:copy.txt'), 'pixels');
  });

  test('where the content cannot be uploaded, no pointer is pushed and the run fails', async () => {
    const { origin, served, clone } = await withLfs();
    served.lfs.set = () => served.lfs;
    const runner = clone();
    runner.git('config', 'lfs.transfer.maxRetries', '1');
    const ran = await push(runner, scriptedAgent([{ write: { 'logo.dat': 'pixels' } }]));
    assert.equal(ran.outcome, 'failed');
    assert.match(ran.message, /Git LFS could not upload/);
    assert.equal(origin.git('ls-tree', 'main', 'logo.dat'), '');
    assert.equal(runner.git('ls-tree', '--name-only', 'HEAD', 'logo.dat'), 'logo.dat');
  });
}

test.run();
