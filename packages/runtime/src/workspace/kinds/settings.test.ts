import assert from 'node:assert/strict';
import { test } from 'uvu';
import { helpsTests, materialOf } from './settings.js';

const EXAMPLES = {
  test: ['src/cart.spec.ts', 'tests/test_cart.py', 'cart_test.go', 'src/test/java/CartTest.java'],
  support: ['test/data.json', 'src/__snapshots__/a.snap', 'src/__mocks__/db.js', 'src/test-utils.ts', 'a/testing/x.ts'],
  runner: ['vitest.config.ts', 'libs/a/vite.config.mts', 'jest.preset.js', 'tests/conftest.py', 'pytest.ini'],
  linter: ['eslint.config.mjs', '.eslintignore', '.prettierignore', 'ruff.toml'],
  compiler: ['tsconfig.spec.json', 'mypy.ini', '.spec.swcrc', 'babel.config.js'],
  tooling: [
    '.husky/pre-commit',
    'githooks/pre-push',
    'lefthook.yml',
    '.npmrc',
    'nx.json',
    'libs/a/project.json',
    'Makefile',
  ],
};

for (const [kind, paths] of Object.entries(EXAMPLES)) {
  test(`knows ${kind} material`, () => {
    for (const path of paths) assert.equal(materialOf(path), kind, path);
  });
}

test('all else is source, unless a check calls it', () => {
  for (const path of ['src/cart.ts', 'src/contest.ts', 'src/app.config.ts', 'scripts/check.sh', 'README.md'])
    assert.equal(materialOf(path), undefined, path);
  assert.equal(materialOf('scripts/check.sh', new Set(['scripts/check.sh'])), 'tooling');
});

test('a helper among the source is known by what it uses, and expected data by its name', () => {
  assert.ok(helpsTests('src/helpers.ts', "import { expect } from 'vitest';"));
  assert.ok(helpsTests('support/same.js', "require('node:assert')"));
  assert.ok(!helpsTests('src/utils.ts', "import assert from 'node:assert';"));
  assert.deepEqual(
    ['src/cart.expected.json', 'src/expected.ts'].map((path) => materialOf(path)),
    ['support', undefined],
  );
});

test('a shell helper is known by its verdicts, since a test script loads the product in the same way', () => {
  assert.ok(helpsTests('assert.sh', 'same() { [ "$1" = "$2" ]; }'));
  assert.ok(helpsTests('common.sh', 'same() { [ "$1" = "$2" ] || echo FAIL; }'));
  assert.ok(helpsTests('helpers.sh', 'assert_same() { [ "$1" = "$2" ]; }'));
  assert.ok(!helpsTests('utils.sh', 'total() { echo $(($1 + 10)); }'));
});

test.run();
