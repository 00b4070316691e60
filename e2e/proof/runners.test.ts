import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { Verifier } from '../../packages/runtime/src/checks/create.js';
import { DIRECT } from '../../packages/runtime/src/process/start.js';
import { folderWith, type Files } from '../../tools/fixtures/folder.js';
import { bareEnv } from '../../tools/fixtures/repository.js';
import { systemHas } from '../../tools/test/needs.js';
import { installed } from '../support/install.js';
import { RUNNERS } from './cases.js';

/** What the runner behind a command reports, a line for each test. */
async function reported(command: string, files: Files, only?: string[]): Promise<string[]> {
  const root = folderWith({ 'package.json': {}, ...files });
  symlinkSync(join(installed(RUNNERS), 'node_modules'), join(root, 'node_modules'));
  const limits = { verifyTimeout: 300_000, verifyMaxBytes: 10_000 };
  const settings = {
    verify: true,
    verifyTargets: [],
    closingTargets: [],
    verifyExclude: [],
    closingProjects: [],
    verifyCmd: [command],
    ...limits,
  };
  const env = bareEnv({ PATH: `node_modules/.bin:${process.env.PATH}` });
  const verifier = new Verifier({ root, nx: false, settings, env, launcher: DIRECT });
  const request = { checks: [{ name: command }], survey: await verifier.survey(), files: [], isVariant: true, only };
  const [{ tests, output }] = (await verifier.probe({ ...request, signal: new AbortController().signal })).results;
  assert.ok(tests.length > 0, output);
  return tests
    .map(({ file, name, status, kind, expected, actual }) =>
      [file, name, kind ?? status, kind === 'assertion' && expected && `${expected} ${actual}`]
        .filter(Boolean)
        .join(': '),
    )
    .sort();
}

/** A failure comes first, where a runner that bails would stop. */
const suite = (header: string, equal: (actual: number) => string, skip = 'it.skip') => `${header}
describe('cart', () => {
  it('differs', () => { ${equal(1)}; });
  it('crashes', () => { null.total(); });
  it('holds', () => { ${equal(2)}; });
  ${skip}('waits', () => {});
});\n`;
const byAssert = (actual: number) => `require('node:assert').strictEqual(${actual}, 2)`;
const byExpect = (actual: number) => `expect(${actual}).toBe(2)`;
const OTHERS = { 'b.test.js': "require('./missing.js');\n", 'c.test.js': "throw new Error('not chosen');\n" };
const CHOSEN = ['a.test.js', 'b.test.js'];
const RESULTS = ['crashes: error', 'differs: assertion: 2 1', 'holds: passed', 'waits: skipped'];
const OF_A = RESULTS.map((result) => `a.test.js: cart > ${result}`);

test('node:test reports each test of the chosen files, beside a reporter of its own', async () => {
  const files = { 'a.test.js': suite("const { describe, it } = require('node:test');", byAssert), ...OTHERS };
  assert.deepEqual(await reported('node --test --test-reporter=dot', files, CHOSEN), [...OF_A, 'b.test.js: loading']);
});

test('so does Vitest, although it is told to bail and to measure coverage', async () => {
  const files = { 'a.test.js': suite('', byExpect), ...OTHERS };
  const command = 'vitest run --globals --bail=1 --coverage';
  assert.deepEqual(await reported(command, files, CHOSEN), [...OF_A, 'b.test.js: loading']);
});

test('so does Jest', async () => {
  const files = { 'a.test.js': suite('', byExpect), ...OTHERS };
  assert.deepEqual(await reported('jest -i --bail --no-watchman', files, CHOSEN), [...OF_A, 'b.test.js: loading']);
});

test('an error that was not thrown is no difference of values', async () => {
  const node = "require('node:test')('throws', () => require('node:assert').throws(() => {}, /full/));\n";
  const vitest = "test('throws', () => expect(() => {}).toThrow());\n";
  assert.deepEqual(await reported('node --test', { 'a.test.js': node }), ['a.test.js: throws: assertion']);
  assert.deepEqual(await reported('vitest run --globals', { 'a.test.js': vitest }), ['a.test.js: throws: assertion']);
});

const BESIDE = { 'c.test.js': suite('', byAssert, 'xit') };

test('Mocha reports each test of the chosen files, with the hooks of the others', async () => {
  const files = { 'a.test.js': suite('', (actual) => `hooked; ${byAssert(actual)}`), ...BESIDE };
  const hook = { 'd.test.js': 'before(() => { globalThis.hooked = true; });\n' };
  assert.deepEqual(await reported('mocha --bail *.test.js', { ...files, ...hook }, CHOSEN), OF_A);
});

test('so does Jasmine', async () => {
  const files = { 'a.test.js': suite('', byExpect, 'xit'), ...BESIDE };
  const lines = await reported('jasmine --fail-fast --random=false *.test.js', files, CHOSEN);
  assert.deepEqual(
    lines.map((line) => line.replace(': 2 1', '')),
    OF_A.map((line) => line.replace(' >', '').replace(': 2 1', '')),
  );
});

test('so does Playwright, which also says what does not load', async () => {
  const header = "const { test: it, expect } = require('@playwright/test');\nconst { describe } = it;";
  const files = { 'a.test.js': suite(header, byExpect), ...OTHERS };
  assert.deepEqual(
    await reported('playwright test -x', files, ['a.test.js']),
    OF_A.map((line) => line.replace(': 2 1', '')),
  );
  assert.deepEqual(await reported('playwright test', files, ['b.test.js']), ['b.test.js: loading']);
});

test('a chosen file that the command leaves out is not run', async () => {
  const files = { 'a.test.js': suite('', byExpect), ...OTHERS };
  assert.deepEqual(await reported('vitest run --globals a.test', files, CHOSEN), OF_A);
});

if (systemHas('pytest', spawnSync('/usr/bin/python3', ['-c', 'import pytest']).status === 0, 'its results'))
  test('so does pytest, although a file does not load', async () => {
    const files = {
      'test_a.py':
        'class TestCart:\n  def test_differs(self): assert 1 == 2\ndef test_crashes(): 1 / 0\ndef test_holds(): pass\n',
      'test_b.py': 'import missing\n',
      'test_c.py': 'def test_is_not_chosen(): pass\n',
    };
    assert.deepEqual(await reported('/usr/bin/python3 -m pytest -x .', files, ['test_a.py', 'test_b.py']), [
      'test_a.py: TestCart > test_differs: assertion: 2 1',
      'test_a.py: test_crashes: error',
      'test_a.py: test_holds: passed',
      'test_b.py: loading',
    ]);
  });

test.run();
