import assert from 'node:assert/strict';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { test } from 'uvu';
import { until } from '../../../../e2e/support/until.js';
import { startTimer, withDeadline } from './deadline.js';

test('a deadline still fires after a garbage collection', async () => {
  setFlagsFromString('--expose-gc');
  const signal = withDeadline(new AbortController().signal, 100);
  await setImmediate();
  runInNewContext('gc')();
  await until(() => signal.aborted);
});

test('a timer does not count the time in which the process was asleep', async () => {
  let hasFired = false;
  startTimer(1000, () => (hasFired = true));
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1200);
  await sleep(0);
  assert.equal(hasFired, false);
  await until(() => hasFired);
});

test.run();
