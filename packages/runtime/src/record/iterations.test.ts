import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import type { CheckResult, IterationRecord } from '../events.js';
import { createRedactor } from '../output/redact.js';
import { readIterations } from './iterations.js';
import { PlanStore } from './store.js';

const FILE = '.ralph/iterations.jsonl';
const storeIn = (root: string) => new PlanStore(root, { plan: 'PRD.md', contracts: [], constraints: [] });
const planned = () => folderWith({ 'PRD.md': '# Shop\n\n- [ ] Cart\n- [ ] Pay with swordfish\n' });

function recordOf(iteration: number, more: Partial<IterationRecord> = {}, key = 'Cart'): IterationRecord {
  return {
    ...{ iteration, startedAt: `2026-01-0${iteration}T00:00:00.000Z`, ms: 5, result: 'progress' },
    phase: { id: 'phase_1', key, title: key, position: 1, total: 2 },
    ...{ tier: 'standard', tierReason: 'the default', checksMs: 0 },
    ...{ roles: [], checks: [], refusals: [], notes: [], lessons: [], ...more },
  };
}

function record(root: string, iteration: IterationRecord, carried?: string) {
  const store = storeIn(root);
  store.apply({ kind: 'iteration', record: iteration, carried });
  store.save();
  return storeIn(root).state.progress;
}

test('a line names every failed, skipped and excused check, counts the rest, and holds no output', () => {
  const root = planned();
  const some = (length: number, check: Omit<CheckResult, 'name' | 'ms'>) =>
    Array.from({ length }, (_, at) => ({ name: `${check.status}-${at}:test`, ms: 1, output: 'RAW', ...check }));
  const notable = [...some(20, { status: 'failed', excused: true }), ...some(20, { status: 'skipped' })];
  const refusals = [{ rule: 'checks', message: 'It failed.', detail: 'RAW' }];
  record(root, recordOf(1, { checks: [...some(5000, { status: 'cached' }), ...notable], refusals }));

  const line = readFileSync(join(root, FILE), 'utf8');
  assert.ok(line.length < 4000 && !line.includes('RAW'));
  const [{ checks, checkCounts }] = readIterations(root, 'PRD.md');
  assert.deepEqual(
    checks.slice(-40),
    notable.map(({ output, ...check }) => check),
  );
  assert.deepEqual(checkCounts, { passed: 0, cached: 5000, failed: 20, skipped: 20 });
  assert.match(readFileSync(join(root, 'ralph_log.md'), 'utf8'), /5000 cached \(cached-0:test, .* and 4994 more\)/);
});

test('a field that is added to the record is stored, and read without the log', () => {
  const root = planned();
  const more = { question: 'Which bank?', proof: { grade: 'proven' } };
  record(root, recordOf(1, more));
  rmSync(join(root, 'ralph_log.md'));
  const checkCounts = { passed: 0, cached: 0, failed: 0, skipped: 0 };
  assert.deepEqual(readIterations(root, 'PRD.md'), [{ ...recordOf(1, more), checkCounts }]);
});

test('a history that is only in the log goes on, past a torn line', () => {
  const root = planned();
  record(root, recordOf(1, { question: 'Which bank?' }));
  rmSync(join(root, FILE));
  record(root, recordOf(2));
  appendFileSync(join(root, FILE), '{"version":1,"itera');
  record(root, recordOf(3));
  assert.deepEqual(
    readIterations(root, 'PRD.md').map(({ iteration, migrated, question }) => [iteration, migrated, question]),
    [
      [1, true, 'Which bank?'],
      [2, undefined, undefined],
      [3, undefined, undefined],
    ],
  );
  appendFileSync(join(root, FILE), '{"version":3}\n');
  assert.throws(() => readIterations(root, 'PRD.md'), /format 3, from a later release/);
});

test('an edit to the file is taken back', () => {
  const root = planned();
  record(root, recordOf(1));
  const store = storeIn(root);
  rmSync(join(root, FILE));
  store.restore();
  assert.equal(readIterations(root, 'PRD.md')[0].migrated, undefined);
});

test('a summary stays with its phase, and is handed over only when that is completed', () => {
  const root = planned();
  const carried = (iteration: IterationRecord, summary?: string) => {
    const progress = record(root, iteration, summary);
    return [...progress.phases.map((phase) => phase.carried), progress.carried];
  };
  assert.deepEqual(carried(recordOf(1), 'half'), ['half', undefined, undefined]);
  assert.deepEqual(carried(recordOf(2, {}, 'Pay with swordfish'), ''), ['half', '', undefined]);
  assert.deepEqual(carried(recordOf(3, { result: 'error' })), ['half', '', undefined]);
  assert.deepEqual(carried(recordOf(4, { result: 'completed' }), 'all'), [undefined, '', 'all']);
  assert.deepEqual(carried(recordOf(5, { result: 'dropped' }), 'late'), [undefined, '', 'all']);
});

test('a redacted record still ticks its phase', () => {
  const root = planned();
  const completed = recordOf(1, { result: 'completed' }, 'Pay with swordfish');
  const { phases, logs } = record(root, createRedactor({ A_TOKEN: 'swordfish' }).data(completed));
  assert.deepEqual([phases[1].done, logs[0].key], [true, phases[1].key]);
  assert.doesNotMatch(readFileSync(join(root, FILE), 'utf8'), /swordfish/);
});

test('progress.json of format 1.0 opens, and is written as 1.2', () => {
  const old = { version: '1.0', generator: 'nx-ralph', iteration: 1, carried: 'kept' };
  const root = folderWith({ 'PRD.md': '- [ ] Cart\n', 'progress.json': old });
  assert.deepEqual(storeIn(root).warnings, []);
  assert.equal(record(root, recordOf(2)).carried, 'kept');
  assert.match(readFileSync(join(root, 'progress.json'), 'utf8'), /"version": "1.2"/);
});

test.run();
