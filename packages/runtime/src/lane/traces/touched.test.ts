import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import { repositoryWith } from '../../../../../tools/fixtures/repository.js';
import { findRepo } from '../../git/repo.js';
import { filesWrittenSince, programsWrittenSince } from './touched.js';

for (const [command, written] of [
  ['cat tools/run.sh; touch tools/new; rm tools/new', []],
  ['cp -p tools/run.sh ~; echo true > tools/run.sh; cp -p ~/run.sh tools', ['tools/run.sh']],
  ['echo true > tools/run.sh; git checkout tools', ['tools/run.sh']],
  ['mv tools real; mv real tools', ['tools']],
  ['echo true > node_modules/.bin/jest', ['node_modules/.bin/jest']],
] as const) {
  test(`after "${command}", ${written[0] ?? 'nothing'} counts as written`, async () => {
    const { root, env } = repositoryWith({
      'tools/run.sh': 'jest',
      '.gitignore': 'node_modules',
      'node_modules/.bin/jest': '',
    });
    const since = Date.now() + 1;
    // The file system's clock moves in ticks.
    await sleep(20);
    execSync(command, { cwd: root, env, stdio: 'pipe' });
    assert.deepEqual(
      [...(await filesWrittenSince(findRepo(root, env), since)), ...programsWrittenSince(root, since)],
      written,
    );
  });
}

test.run();
