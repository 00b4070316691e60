import assert from 'node:assert/strict';
import { test } from 'uvu';
import { RUN_FLAGS } from './command.js';
import { spellOut } from './switches.js';

test('a short flag takes its value after an equals sign, and a value is never rewritten', () => {
  assert.deepEqual(spellOut(['-m=5', '-t', '1h', '--agent-arg', '-m=5'], RUN_FLAGS), [
    '--max-iterations=5',
    ...['-t', '1h', '--agent-arg', '-m=5'],
  ]);
});

test.run();
