import assert from 'node:assert/strict';
import { test } from 'uvu';
import { flagsOf } from './executor.js';

test("the target's own options and Nx's keys are no flags", () => {
  const target = { roles: ['coder'], maxIterations: 5 };
  const merged = { roles: ['coder'], maxIterations: 2, verify: false, verbose: true, _: ['x'], __unparsed__: [] };
  assert.deepEqual(flagsOf(merged, target), { maxIterations: 2, verify: false });
});

test('a text that Nx took for a number is passed on as it was typed', () => {
  const __unparsed__ = ['--model=4.10', '--changed-since', '12e4567', '--modelLow=1.0'];
  assert.deepEqual(flagsOf({ model: 4.1, changedSince: null, modelLow: 1, __unparsed__ }), {
    model: '4.10',
    changedSince: '12e4567',
    modelLow: '1.0',
  });
});

test('a command keeps the quotes of its first and last words, and loses a pair around the whole', () => {
  const __unparsed__ = ['--agent-command="my agent" "a file"', '--verify-cmd="make check"'];
  assert.deepEqual(flagsOf({ agentCommand: 'my agent" "a file', verifyCmd: 'make check', __unparsed__ }), {
    agentCommand: '"my agent" "a file"',
    verifyCmd: 'make check',
  });
});

test.run();
