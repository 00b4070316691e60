import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { hasAdvanced } from './run.js';

function runOf(...results) {
  const events = [
    { type: 'run_start' },
    ...results.map((result) => ({ type: 'iteration_end', result })),
    { type: 'run_end' },
  ];
  return join(folderWith({ events: events.map((event) => `${JSON.stringify({ event })}\n`).join('') }), 'events');
}

test('a run that only waited or failed has not advanced, and one with a verdict has', async () => {
  assert.equal(await hasAdvanced(runOf('error', 'interrupted')), false);
  assert.equal(await hasAdvanced(runOf('refused', 'interrupted')), true);
});

test.run();
