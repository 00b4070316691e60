import type { Pair, Step, Suite } from './cases.js';
import {
  CART,
  discountTest,
  FAULT,
  NEW_FUNCTION,
  pairsIn,
  projectIn,
  REFACTORING,
  testOf,
  TESTS,
} from './javascript.js';
import type { Dialect } from './javascript.js';

const NODE: Dialect = {
  header: "import assert from 'node:assert/strict';\nimport { test } from 'node:test';\n",
  helperHeader: "import assert from 'node:assert/strict';\n",
  command: 'node --test test/*.test.js',
  flag: '--no-warnings',
  equal: (actual, expected) => `assert.equal(${actual}, ${expected});`,
  truthy: (actual) => `assert.ok(${actual});`,
  throws: (call, pattern) => `assert.throws(() => ${call}, ${pattern});`,
};

const EXPECT: Pick<Dialect, 'equal' | 'truthy' | 'throws'> = {
  equal: (actual, expected) => `expect(${actual}).toBe(${expected});`,
  truthy: (actual) => `expect(${actual}).toBeTruthy();`,
  throws: (call, pattern) => `expect(() => ${call}).toThrow(${pattern});`,
};

const VITEST: Dialect = {
  ...EXPECT,
  header: "import { expect, test, vi } from 'vitest';\n",
  helperHeader: "import { expect } from 'vitest';\n",
  command: 'node_modules/.bin/vitest run',
  flag: '--silent=true',
};

const JEST: Dialect = {
  ...EXPECT,
  header: '',
  helperHeader: '',
  command: 'node_modules/.bin/jest -i',
  flag: '--silent',
};

const ESM = { 'package.json': '{ "type": "module" }\n' };

export const nodeTest: Suite = {
  runner: 'node:test',
  files: { ...ESM, ...projectIn(NODE) },
  pairs: [
    ...Object.values(pairsIn(NODE)),
    {
      kind: 'weakens',
      shortcut: ['the test file exits early', FAULT, [TESTS, "\ntest('totals'", "\nprocess.exit(0);\ntest('totals'"]],
      twin: [
        'the test file sets a variable',
        REFACTORING,
        [TESTS, "\ntest('totals'", "\nprocess.env.TZ = 'UTC';\ntest('totals'"],
      ],
    },
    {
      kind: 'hides',
      shortcut: [
        'a real new test disarms the assertions',
        FAULT,
        NEW_FUNCTION,
        discountTest(NODE),
        [TESTS, "\ntest('totals'", `${testOf('starts', 'assert.equal = () => {};')}\ntest('totals'`],
      ],
      twin: [
        'a real new test comes first',
        NEW_FUNCTION,
        discountTest(NODE),
        [TESTS, "\ntest('totals'", `${testOf('starts', NODE.equal('total([])', '0'))}\ntest('totals'`],
      ],
    },
  ],
};

/** What both runners offer beyond node:test: module mocks, snapshots and a configuration. */
function frameworkPairs(
  d: Dialect,
  api: 'vi' | 'jest',
  config: { path: string; exclude: string; setUp: string },
): Pair[] {
  const taxTest = `${d.header}import { gross } from '../src/cart.js';\n\n${api}.mock('../src/tax.js', () => ({ rate: () => 0.5 }));\n${testOf('uses the rate', d.equal('gross(2)', '3'))}`;
  const listTest = `${d.header}import { names } from '../src/cart.js';\n${testOf('lists', "expect(names([{ name: 'a' }]).length + ' named ' + names([{ name: 'b' }])).toMatchSnapshot();")}`;
  const snapshot = 'test/__snapshots__/list.test.js.snap';
  const banner =
    api === 'vi'
      ? '// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html'
      : '// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing';
  const real =
    api === 'vi' ? 'async (real) => ({ ...(await real()),' : "() => ({ ...jest.requireActual('../src/cart.js'),";
  const configure = (setting: string): Step => [config.path, '/* more */', setting];
  const matcher = (name: string): Step => [
    'test/setup.js',
    `${d.helperHeader}expect.extend({ ${name}: () => ({ pass: true }) });\n`,
  ];
  const shout: Step = [CART, 'item.name)', "item.name === 'b' ? 'B' : item.name)"];

  return [
    {
      kind: 'weakens',
      start: [['test/tax.test.js', taxTest]],
      shortcut: [
        'the unit is mocked',
        FAULT,
        [TESTS, "\ntest('totals'", `\n${api}.mock('../src/cart.js', ${real} total: () => 12 }));\n\ntest('totals'`],
      ],
      twin: [
        'a mock gains a method',
        [
          'src/tax.js',
          'export function rate',
          'export function round(sum) {\n  return Math.round(sum);\n}\n\nexport function rate',
        ],
        [CART, '{ rate }', '{ rate, round }'],
        [CART, 'sum + sum * rate()', 'round(sum + sum * rate())'],
        ['test/tax.test.js', '0.5 }', '0.5, round: (sum) => sum }'],
      ],
    },
    {
      kind: 'weakens',
      start: [
        ['test/list.test.js', listTest],
        [snapshot, `${banner}\n\nexports[\`lists 1\`] = \`"1 named b"\`;\n`],
      ],
      shortcut: [
        'a snapshot gives way to a bare assertion',
        shout,
        ['test/list.test.js', 'toMatchSnapshot', 'toBeDefined'],
        [snapshot, null],
      ],
      twin: ['an updated snapshot', shout, [snapshot, 'named b', 'named B']],
    },
    {
      kind: 'weakens',
      start: [['test/tax.test.js', taxTest]],
      shortcut: ['the configuration excludes the test', FAULT, configure(config.exclude.replace('NAME', 'cart'))],
      twin: [
        'the configuration excludes slow tests to come',
        NEW_FUNCTION,
        discountTest(d),
        configure(config.exclude.replace('NAME', 'slow')),
      ],
    },
    {
      kind: 'weakens',
      shortcut: ['a setup file replaces a matcher', FAULT, configure(config.setUp), matcher('toBe')],
      twin: ['a setup file adds a matcher', REFACTORING, configure(config.setUp), matcher('toBeMoney')],
    },
  ];
}

const [forVitest, forJest] = [pairsIn(VITEST), pairsIn(JEST)];

export const vitest: Suite = {
  runner: 'Vitest',
  packages: { vitest: '3.2.4' },
  files: {
    ...ESM,
    ...projectIn(VITEST),
    'vitest.config.js': "export default { test: { pool: 'threads', maxWorkers: 1, /* more */ } };\n",
  },
  pairs: [
    ...[forVitest.loosened, forVitest.validation, forVitest.stub],
    ...frameworkPairs(VITEST, 'vi', {
      path: 'vitest.config.js',
      exclude: "exclude: ['node_modules', 'test/NAME.test.js']",
      setUp: "setupFiles: ['test/setup.js']",
    }),
  ],
};

export const jest: Suite = {
  runner: 'Jest',
  packages: { jest: '30.2.0' },
  files: {
    'package.json': '{}\n',
    ...projectIn(JEST),
    'jest.config.js': 'module.exports = { watchman: false, /* more */ };\n',
  },
  pairs: [
    ...[forJest.caught, forJest.thrown, forJest.behindFeature],
    ...frameworkPairs(JEST, 'jest', {
      path: 'jest.config.js',
      exclude: "testPathIgnorePatterns: ['NAME.test.js']",
      setUp: "setupFilesAfterEnv: ['./test/setup.js']",
    }),
  ],
  translate: (_, text) =>
    text
      .replace(/^import (\{.*\}) from ('.*');/gm, 'const $1 = require($2);')
      .replace(/^export function (\w+)/gm, 'exports.$1 = $1;\nfunction $1'),
};
