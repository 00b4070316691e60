import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { test } from 'uvu';
import { until } from '../../../../e2e/support/until.js';
import { withDeadline } from './deadline.js';

test('a deadline still fires after a garbage collection', async () => {
  setFlagsFromString('--expose-gc');
  const signal = withDeadline(new AbortController().signal, 100);
  await setImmediate();
  runInNewContext('gc')();
  await until(() => signal.aborted);
});

test.run();
