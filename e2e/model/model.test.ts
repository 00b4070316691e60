import assert from 'node:assert/strict';
import { test } from 'uvu';
import { MODES, playStory } from './model.js';

for (const [at, mode] of [...new Set(MODES)].entries()) {
  test(`${mode}, a story with kills breaks no invariant`, async () => {
    assert.ok((await playStory(mode, 3 + at, 5)) > 0, 'it had a kill');
  });
}

test.run();
