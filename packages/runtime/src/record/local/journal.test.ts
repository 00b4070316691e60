import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { Journal, readJournal } from './journal.js';

const journalOf = (version) =>
  join(folderWith({ journal: { version, base: 'abc', layout: { plan: 'PRD.md' } } }), 'journal');

test('a journal of version 1 opens, and is written back as version 3', () => {
  const path = journalOf(1);
  new Journal(path, readJournal(path).data).write({ iteration: 3 });
  assert.deepEqual(readJournal(path).data, { version: 3, base: 'abc', layout: { plan: 'PRD.md' }, iteration: 3 });
});

test('a journal of a later release is refused', () => {
  assert.throws(() => readJournal(journalOf(4)), /format 4, from a later release/);
});

test.run();
