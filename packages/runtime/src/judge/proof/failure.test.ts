import assert from 'node:assert/strict';
import { test } from 'uvu';
import { failureKind, failureLines } from './failure.js';

const OUTPUTS = {
  assertion: {
    'node:test': "not ok 1 - totals\n  code: 'ERR_ASSERTION'\n  name: 'AssertionError'",
    Vitest: ' FAIL  a.test.js > totals\nAssertionError: expected 4 to be 12',
    'a Vitest snapshot': 'Error: Snapshot `lists 1` mismatched',
    Jest: '  ● totals\n\n    expect(received).toBe(expected) // Object.is equality',
    'a Jest mock': '  ● saves\n\n    expect(jest.fn()).toHaveBeenCalled()',
    pytest: '>       assert total(items) == 12\nE       assert 4 == 12',
    'pytest.raises': "E       Failed: DID NOT RAISE <class 'ValueError'>",
    uvu: '   FAIL  "totals"\n    Expected values to be strictly equal:  (strictEqual)\n    at a.test.ts:3:1',
    Go: '--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 4, want 12\nFAIL',
    Rust: "thread 'total' panicked at src/lib.rs:9:5:\nassertion `left == right` failed",
    'a bare script': 'wanted 12\nIt exited with code 1.',
    'a test that throws': 'Error: wanted 12\n    at file:///shop/cart.test.js:3:9',
  },
  error: {
    'a mock that lacks a method':
      '  ● saves\n    TypeError: store.flush is not a function\n    > 9 |   expect(save()).toBe(2);',
    'the same inside an assertion': "AssertionError: expected to throw /full/ but got 'store.flush is not a function'",
    'a Vitest mock': 'Error: [vitest] No "round" export is defined on the "./tax.js" mock.',
    pytest: ">       assert save(Store())\nE       AttributeError: 'Store' object has no attribute 'flush'",
    'bad JSON': 'SyntaxError: Unexpected end of JSON input',
    'a passing title': 'ok 1 - throws an AssertionError\nTypeError: no',
    'source that throws': 'Error: no currency\n    at format (/shop/src/money.js:3:9)',
    Go: '--- FAIL: TestTotal (0.00s)\npanic: runtime error',
  },
  loading: {
    Node: "Error [ERR_MODULE_NOT_FOUND]: Cannot find module '/shop/tax.js'",
    Jest: '  ● Test suite failed to run',
    pytest: "E   ModuleNotFoundError: No module named 'tax'",
    dash: 'sh: 0: cannot open src/a.sh: No such file',
    Bash: './check: line 2: src/a.sh: No such file or directory',
    Go: 'FAIL\tshop [build failed]',
  },
  static: { tsc: 'a.ts(1,1): error TS2322: Type', ESLint: '✖ 1 problem (1 error, 0 warnings)' },
  empty: { Vitest: 'No test files found, exiting with code 1', pytest: 'no tests ran in 0.01s' },
};

for (const [kind, outputs] of Object.entries(OUTPUTS)) {
  test(`knows a failure of the kind ${kind}`, () => {
    for (const [name, output] of Object.entries(outputs))
      assert.equal(failureKind(output, { isTest: true }), kind, name);
  });
}

test('whatever a linter or a build prints, it is no failed assertion', () => {
  assert.equal(failureKind('AssertionError: no', { isTest: false }), 'static');
});

test('keeps the lines that name a test and its expectation', () => {
  const output = '> jest\n  ● totals\n\n    Expected: 12\n    Received: 4\n      at a.test.js:1:1\n  ● totals\n';
  assert.deepEqual(failureLines(output), ['● totals', 'Expected: 12', 'Received: 4']);
});

test.run();
