import assert from 'node:assert/strict';
import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith, writeFiles } from '../../../../../tools/fixtures/folder.js';
import { eventLog, eventReader, pruneEvents, pruneTranscripts } from './event-log.js';
import { planFolder } from './folders.js';

const DAY_MS = 86_400_000;
const NOW = 100 * DAY_MS;

/** How many of 40 transcripts stay. Each has 10 bytes, and is a day older than the one before. */
function survivors(now, limits) {
  const folder = planFolder(folderWith(), 'PRD.md');
  for (let age = 0; age < 40; age++) {
    writeFiles(folder.transcripts, { [age]: '0123456789' });
    const at = new Date(NOW - age * DAY_MS);
    utimesSync(join(folder.transcripts, String(age)), at, at);
  }
  pruneTranscripts(folder, now, limits);
  const ages = readdirSync(folder.transcripts).map(Number);
  assert.equal(Math.max(...ages), ages.length - 1, 'the oldest go first');
  return ages.length;
}

test('transcripts go by age, number and size, but never the last ten', () => {
  assert.equal(survivors(NOW), 31);
  assert.equal(survivors(NOW, { files: 20, bytes: Infinity }), 20);
  assert.equal(survivors(NOW, { files: Infinity, bytes: 150 }), 15);
  assert.equal(survivors(2 * NOW), 10);
});

test('a large event log loses its oldest runs, whole', () => {
  const folder = planFolder(folderWith(), 'PRD.md');
  for (const runId of 'abcdefghij') {
    const emit = eventLog(folder, runId);
    for (const message of ['one', 'two']) emit({ type: 'notice', level: 'info', message });
  }
  pruneEvents(folder, 1500);
  let runs = '';
  eventReader(folder, ({ runId }) => (runs += runId))();
  assert.equal(runs, 'hhiijj');
});

test.run();
