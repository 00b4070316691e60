import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { CLAIM } from '../../tools/fixtures/agent.js';
import { folderWith, type Files } from '../../tools/fixtures/folder.js';
import { agentThat } from '../../tools/fixtures/lanes.js';
import { runIn } from '../../tools/fixtures/loop.js';
import { repositoryAt, repositoryWith } from '../../tools/fixtures/repository.js';
import { installed } from '../support/install.js';
import { RUNNERS } from './cases.js';

const [VITEST, JEST] = ['node_modules/.bin/vitest run --globals', 'node_modules/.bin/jest --no-watchman'];

/** `log(word)` in a test notes that it has run. */
async function claim(command: string, change: Files, { start = {}, packages = {}, criterion = '', startMs = 0 } = {}) {
  const log = repositoryAt(folderWith({ log: '' }));
  const header = `const log = (word) => require('node:fs').appendFileSync(${JSON.stringify(join(log.root, 'log'))}, word + ' ');\n`;
  const logging = (files: Files) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [path, /test/.test(path) ? header + text : text]));
  const repo = repositoryWith({
    ...{ 'PRD.md': `- [ ] Ship\n${criterion && '  - It holds\n'}- [ ] Later\n`, '.gitignore': 'node_modules\n' },
    ...logging({ 'package.json': {}, 'other.test.js': "test('is elsewhere', () => log('other'));\n", ...start }),
  });
  const modules = installed(Object.keys(packages).length > 0 ? packages : RUNNERS);
  symlinkSync(join(modules, 'node_modules'), join(repo.root, 'node_modules'));
  const agent = agentThat(({ tree }) => (tree.write(logging(change)), `<tests>\n1: ${criterion}\n</tests>\n${CLAIM}`));
  const options = { verifyCmd: [command], maxIterations: 1, proofBudget: '10m' };
  // Given `startMs`, the clock moves only by that, at each start of the runner for mutants.
  let now = Date.now();
  const onEvent = ({ type, kind }) => type === 'experiment_start' && /control|mutant/.test(kind) && (now += startMs);
  const slow = startMs > 0 && { onEvent, clock: { now: () => now, sleep: async () => {} } };
  const { events } = await runIn(repo, undefined, options, { agent, ...slow });
  const { proof, refusals } = events.find(({ type }) => type === 'iteration_end');
  assert.deepEqual(refusals, []);
  const starts = events.filter(({ type, kind }) => type === 'experiment_start' && kind === 'mutant').length;
  return { ...proof, starts, runsOf: (word: string) => log.read('log').split(`${word} `).length - 1 };
}

const SHIPS = "test('ships (free)', () => expect([60, 10].map(cart.isFree)).toEqual([true, false]));\n";
const IN_JEST = { exporting: 'exports.', importing: "const cart = require('./cart.js');\n" };
const IN_VITEST = { exporting: 'export const ', importing: "import * as cart from './cart.js';\n" };

for (const [runner, command, { exporting, importing }, packages] of [
  ['Vitest 3 on Vite 6', VITEST, IN_VITEST, { vitest: '3.2.4', vite: '6.4.6' }],
  ['Vitest 4', VITEST, IN_VITEST, { vitest: '4.1.12' }],
  ['Jest', JEST, IN_JEST],
] as const)
  test(`${runner} tries all mutants in one process, with the tests that reach them`, async () => {
    const change = {
      'cart.js': `${exporting}isFree = (sum) => sum > 50;\n`,
      'cart.test.js': `${importing}${SHIPS}test('is beside it', () => log('beside'));\n`,
    };
    const { grade, mutants, starts, runsOf } = await claim(command, change, { packages });
    const survivors = [{ file: 'cart.js', line: 1, original: 'sum > 50', replacement: 'sum >= 50' }];
    assert.deepEqual([grade, mutants, starts], ['proven', { tried: 5, survived: 1, survivors }, 1]);
    assert.equal(runsOf('other'), 2, 'in the baseline and in the checks');
    assert.equal(runsOf('beside'), 4, 'in the checks, the control, and for the mutant that runs as the module loads');
  });

for (const [runner, command, { exporting, importing }] of [
  ['Vitest', VITEST, IN_VITEST],
  ['Jest', JEST, IN_JEST],
] as const)
  test(`where ${runner} is slow to start, one start tries all mutants that the budget has room for`, async () => {
    const change = { 'cart.js': `${exporting}isFree = (sum) => sum > 50;\n`, 'cart.test.js': importing + SHIPS };
    const { mutants, starts } = await claim(command, change, { startMs: 200_000 });
    assert.deepEqual([mutants.tried, mutants.survived, starts], [5, 1, 1]);
  });

test('a warm runner begins no more mutants than it can finish, and those that it has finished count', async () => {
  const change = { 'cart.js': 'exports.isFree = (sum) => sum > 50;\n', 'cart.test.js': IN_JEST.importing + SHIPS };
  const { mutants } = await claim(JEST, change, { startMs: 299_999 });
  assert.deepEqual([mutants.tried, mutants.of], [1, 5]);
});

test('a test that needs an earlier one kills no mutant by failing without it', async () => {
  const change = {
    'cart.js': 'exports.twice = function (n) {\n  return n * 2;\n};\n',
    'cart.test.js': `${IN_JEST.importing}let ready;\ntest('starts', () => { ready = true; });
test('doubles', () => { cart.twice(1); expect(ready).toBe(true); });\n`,
  };
  const { grade, mutants } = await claim(JEST, change);
  assert.deepEqual([grade, mutants.tried, mutants.survived], ['unproven', 2, 2]);
});

test('a mutant that loops for ever costs the warm runner no start, and one that blocks it costs no other result', async () => {
  const cart = (step: string, wait: string) => `exports.count = () => {
  let n = 0;
  while (n < 3)
    ${step};
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0,
    ${wait});
  return n;
};\n`;
  const suite = (n: number) => `${IN_JEST.importing}test('counts', () => expect(cart.count()).toBeLessThan(${n}));\n`;
  const start = { 'cart.js': cart('n += 2', '1'), 'cart.test.js': suite(5) };
  const { mutants, starts } = await claim(
    JEST,
    { 'cart.js': cart('n++', 'n + 3'), 'cart.test.js': suite(4) },
    { start },
  );
  assert.deepEqual([mutants, starts], [{ tried: 2, survived: 0, survivors: [] }, 3]);
});

test('a test that only starts the changed program reaches it too, and a criterion may name any test', async () => {
  const start = {
    'cli.js': 'console.log(1 + 1);\n',
    'cli.test.js': `test('prints', () => expect(String(require('node:child_process').execFileSync(process.execPath, ['cli.js'], { env: process.env }))).toBe('2\\n'));\n`,
  };
  const change = { 'cart.js': 'exports.isFree = (sum) => sum > 50;\n', 'cart.test.js': IN_JEST.importing + SHIPS };
  const started = await claim(JEST, { ...change, 'cli.js': 'console.log(3 - 1);\n' }, { start });
  assert.deepEqual([started.grade, started.mutants.tried, started.mutants.survived], ['proven', 6, 1]);
  assert.equal((await claim(JEST, change, { criterion: 'is elsewhere' })).criteria[0].status, 'passes');
});

test.run();
