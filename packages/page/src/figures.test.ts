import assert from 'node:assert/strict';
import { test } from 'uvu';
import type { IterationReport } from './data.js';
import { rowsOf } from './patch.js';
import { scaleOf } from './format.js';

const taking = (ms: number, agentMs = ms) => ({ ms, checksMs: 0, roles: [{ ms: agentMs }] }) as IterationReport;

test('the longest iteration sets the scale, however few there are, unless it mostly waited', () => {
  assert.equal(scaleOf([taking(6100), taking(400)]), 6100);
  assert.equal(scaleOf([taking(6100, 100), ...Array(20).fill(taking(400))]), 6100);
  assert.equal(scaleOf([taking(5 * 3_600_000, 60_000), taking(90_000)]), 90_000);
});

test('the lines of a patch are numbered as in the files, and hide nothing', () => {
  const rows = rowsOf('@@ -7,2 +9,2 @@ f\n a\n-b\n\\ No newline at end of file\n+c\u202e\n');
  assert.deepEqual(
    rows.map(({ before, after }) => `${before ?? ''}:${after ?? ''}`),
    [':', '7:9', '8:', ':', ':10'],
  );
  assert.equal(rows[4].text, '+c<U+202E>');
});

test.run();
