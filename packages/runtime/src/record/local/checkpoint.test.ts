import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { readCheckpoint } from './checkpoint.js';

const WHOLE = { version: 1, kind: 'ralph-checkpoint', prompt: 'Fix it', options: {}, cwd: '.', counters: {} };
const read = (changes: object) => readCheckpoint(join(folderWith({ 'c.json': { ...WHOLE, ...changes } }), 'c.json'));

test('a damaged checkpoint, or a later one, is refused in plain words', () => {
  assert.equal(read({}).prompt, 'Fix it');
  for (const damage of [{ prompt: 7 }, { target: [] }, { counters: null }, { counters: undefined }])
    assert.throws(() => read(damage), /is not a Ralph checkpoint/);
  assert.throws(() => read({ version: 2 }), /later release/);
});

test.run();
