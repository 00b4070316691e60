import assert from 'node:assert/strict';
import { test } from 'uvu';
import { MODES, playStory } from './model.js';

for (const mode of MODES) {
  for (const seed of [1, 2]) {
    test(`${mode}, the story of seed ${seed} breaks no invariant`, async () => {
      assert.ok((await playStory(mode, seed, 6)) > 0, 'it had a kill');
    });
  }
}

test.run();
