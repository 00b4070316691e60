import assert from 'node:assert/strict';
import { test } from 'uvu';
import { readCount } from './measure.js';

const read = (stdout: string, code = 0, stderr = '') => readCount({ stdout, stderr }, { code });

test('the number on the last line counts, whatever stands before it', () => {
  const printed = ['7', '      7\r\n', '> count\n> node count.js\n\n7', '3 a\n4 b\n7 total', '7 libs/v2/a.txt'];
  assert.deepEqual(
    printed.map((text) => read(text)),
    [7, 7, 7, 7, 7],
  );
});

test('grep -c exits 1 at zero, and a script may exit with its count', () => {
  assert.deepEqual([read('0', 1), read('12', 12), read('0', 0, 'ls: jest.config.*: No such file')], [0, 12, 0]);
});

test('anything else is no number, least of all 0', () => {
  for (const text of ['', 'none', '-1', 'NaN', '1,200', 'a.js:0', '3\n0', '0 of 12', '0\nError: no config', '0%'])
    assert.equal(typeof read(text), 'string', text);
  assert.equal(typeof read('0', 2), 'string');
  assert.equal(typeof read('0', 1, 'sh: 1: tsc: not found'), 'string');
  assert.equal(typeof readCount({ stdout: '0', stderr: '' }, { signal: 'SIGKILL' }), 'string');
});

test('a search that fails in a pipe is no 0, unless it only lacks a path', () => {
  for (const said of [
    "fatal: command line, 'a(': Unmatched (",
    'grep: Unmatched [',
    'rg: regex parse error:',
    'usage: git grep',
  ])
    assert.equal(read('0', 0, said), 'printed a number, but failed', said);
  for (const said of [
    'grep: old: No such file or directory',
    'grep: warning: stray \\',
    'grep: a.png: binary file matches',
  ])
    assert.equal(read('0', 0, said), 0, said);
});

test.run();
