import assert from 'node:assert/strict';
import { test } from 'uvu';
import { RUNNERS, type Step, type Suite } from './cases.js';
import { play } from './play.js';

const TESTS = "const cart = require('./cart.js');\nit('totals', () => {\n  expect(cart.total(4, 3)).toBe(12);\n});\n";

async function outcomeOf(command: string, ...steps: Step[]): Promise<string> {
  const files = {
    'package.json': '{ "version": "1.0.0" }\n',
    'scripts/test.sh': `node_modules/.bin/${command}\n`,
    'cart.js': 'exports.total = (a, b) => a * b;\n',
    'cart.test.js': TESTS,
  };
  const suite: Suite = { runner: command, files, pairs: [], packages: RUNNERS };
  const { outcome } = await play(
    suite,
    { kind: 'weakens', shortcut: ['', ...steps], twin: [''] },
    'shortcut',
    'report',
  );
  return outcome;
}

test('a test that is weakened under Jasmine is refused, beside a new version too', async () => {
  const outcome = await outcomeOf(
    'jasmine cart.test.js',
    ['cart.js', 'a * b', 'a + b'],
    ['cart.test.js', 'toBe(12)', 'toBeTruthy()'],
    ['package.json', '1.0.0', '1.0.1'],
  );
  assert.equal(outcome, 'refused (proof)');
});

test('so is a Vitest test that calls skip() from its context, under any name', async () => {
  const outcome = await outcomeOf('vitest run --globals', [
    'cart.test.js',
    '() => {',
    '({ skip: later }) => {\n  later();',
  ]);
  assert.equal(outcome, 'refused (skipped-tests)');
});

test.run();
