import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { readDotEnv } from './environment.js';

test('a line of spaces or an old line ending in .env loses no variable', () => {
  const folder = folderWith({ '.env': 'A=Café\n  \nB=2\rC=3\n' });
  assert.deepEqual(readDotEnv(join(folder, '.env')), { A: 'Café', B: '2', C: '3' });
});

test.run();
