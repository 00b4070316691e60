import assert from 'node:assert/strict';
import { test } from 'uvu';
import { newProgress, parseFailure, parseProgress } from './progress.js';

const now = new Date(0);
const saved = (value: object) => Buffer.from(JSON.stringify(value));

test('unknown keys are kept at any depth', () => {
  const phases = [{ id: 'a', key: 'a', title: 'A', done: false, later: 1 }];
  const progress = { ...newProgress(now), phases, later: true };
  assert.deepEqual(parseProgress(saved(progress), 'p'), { progress });
});

test('a key that does not fit the schema is dropped and named', () => {
  const stored = { ...newProgress(now), iteration: -1, results: { done: 'two' }, carried: 'kept' };
  assert.deepEqual(parseProgress(saved(stored), 'p'), {
    progress: { ...newProgress(now), carried: 'kept' },
    fault: 'is damaged (iteration, results)',
  });
});

test('failure.json keeps what fits', () => {
  assert.deepEqual(parseFailure(saved({ consecutiveFailures: '2', lastFailureSummary: 'red', later: 1 }), 'f'), {
    version: 1,
    consecutiveFailures: 0,
    lastFailureSummary: 'red',
    lastFailureRunUrl: null,
    lastFailureAt: null,
    later: 1,
  });
});

test.run();
