import assert from 'node:assert/strict';
import { test } from 'uvu';
import { foundNoTests, kindOfOutput, kindOfTest } from './failure.js';

const ERRORS = {
  assertion: {
    'node:assert': 'AssertionError [ERR_ASSERTION]: 4 == 12',
    'a Vitest snapshot': 'Error: Snapshot `lists 1` mismatched',
    'a Jest mock with a name': 'Error: expect(save).toHaveBeenCalled()',
    'a test that throws': 'Error: wanted 12\n    at cart.test.js:3:9',
  },
  error: {
    'a mock that lacks a method': 'TypeError: store.flush is not a function\n    at cart.test.js:3:9',
    'the same inside an assertion': "AssertionError: expected to throw /full/ but got 'store.flush is not a function'",
    'a Vitest mock': 'Error: [vitest] No "round" export is defined on the "./tax.js" mock.\n    at cart.test.js:3:9',
    pytest: "AttributeError: 'Store' object has no attribute 'flush'",
    'bad JSON': 'SyntaxError: Unexpected end of JSON input',
    'source that throws': 'Error: no currency\n    at format (src/money.js:3:9)\n    at cart.test.js:3:9',
  },
  loading: {
    Node: "Error: Cannot find module './tax.js'\n    at Module.require (node:internal)",
    pytest: "ModuleNotFoundError: No module named 'tax'",
  },
};

const OUTPUTS = {
  assertion: {
    uvu: '   FAIL  "totals"\n    Expected values to be strictly equal:  (strictEqual)\n    at a.test.ts:3:1',
    JUnit: 'CartTest > totals() FAILED\n    org.opentest4j.AssertionFailedError at CartTest.java:9',
  },
  loading: {
    dash: 'sh: 0: cannot open src/a.sh: No such file',
    Bash: './check: line 2: src/a.sh: No such file or directory',
    Go: 'FAIL\tshop [build failed]',
    Gradle: 'CartTest.java:9: error: cannot find symbol\n> Compilation failed; see the compiler error output',
  },
  unknown: {
    'a bare script': 'wanted 12\nIt exited with code 1.',
    Gradle: 'CartTest > totals() FAILED\n    java.lang.NullPointerException at CartTest.java:9',
  },
};

test('knows how a test failed by its error', () => {
  for (const [kind, errors] of Object.entries(ERRORS))
    for (const [name, error] of Object.entries(errors))
      assert.equal(kindOfTest({ file: 'cart.test.js', name, status: 'failed', error }), kind, name);
});

test('output that is not understood is no assertion', () => {
  for (const [kind, outputs] of Object.entries(OUTPUTS))
    for (const [name, output] of Object.entries(outputs)) assert.equal(kindOfOutput(output), kind, name);
});

test('knows a runner that found no test', () => {
  const outputs = ['No test files found, exiting with code 1', '== no tests ran in 0.01s ==', 'FAIL no tests ran'];
  assert.deepEqual(outputs.map(foundNoTests), [true, true, false]);
});

test.run();
