import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';
import { findRepo } from './repo.js';

test('an empty .git folder is no repository', () => {
  const { root } = repositoryWith({});
  mkdirSync(join(root, 'inner', '.git'), { recursive: true });
  assert.equal(findRepo(join(root, 'inner'), {})?.root, root);
});

test.run();
