/** The samples are what Go 1.26, Cargo 1.95, Gradle and Surefire 2.22 wrote, without their longer traces. */
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { cargo } from './cargo.js';
import { go } from './go.js';
import { junit } from './junit.js';
import type { Remains, Runner } from './runner.js';

const read = (runner: Runner, remains: Partial<Remains>) =>
  runner
    .read({ folder: '', task: {}, roots: [], output: '', since: 0, ...remains })
    .map(({ name, kind, status, expected, actual }) => [name, kind ?? status, expected, actual].join(' ').trim());

const CARGO = `running 5 tests
test refuses - should panic ... ok
test divides ... FAILED
test ships ... FAILED
test waits ... ignored
test totals ... FAILED

failures:

---- divides stdout ----

thread 'divides' (31681) panicked at src/lib.rs:3:67:
attempt to divide by zero
stack backtrace:
   0: __rustc::rust_begin_unwind

---- ships stdout ----

thread 'ships' (31683) panicked at src/lib.rs:2:22:
shipping is free

---- totals stdout ----

thread 'totals' (31684) panicked at src/lib.rs:1:23:
assertion \`left == right\` failed
  left: 4
 right: 12


failures:
    divides
    ships
    totals

test result: FAILED. 1 passed; 3 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.14s
`;

test('names each test of Cargo, and takes a panic with a message for an assertion', () => {
  assert.deepEqual(read(cargo, { output: CARGO }), [
    'divides error',
    'ships assertion',
    'totals assertion 12 4',
    'refuses passed',
    'waits skipped',
  ]);
});

const GO = `=== RUN   TestTotal
=== RUN   TestTotal/tea
    cart_test.go:4: 
        \tError:      \tNot equal: 
        \t            \texpected: 12
        \t            \tactual  : 4
        \tTest:       \tTestTotal/tea
=== RUN   TestTotal/jam
--- FAIL: TestTotal (0.00s)
    --- FAIL: TestTotal/tea (0.00s)
    --- PASS: TestTotal/jam (0.00s)
=== RUN   TestShip
    cart_test.go:7: got 4, want 12
--- FAIL: TestShip (0.00s)
=== RUN   TestWait
    cart_test.go:8: later
--- SKIP: TestWait (0.00s)
=== RUN   TestSave
--- FAIL: TestSave (0.00s)
panic: assignment to entry in nil map [recovered, repanicked]

goroutine 23 [running]:
FAIL\texample.invalid/shop\t0.012s
FAIL
`;

test('and each of Go, with testify or without', () => {
  assert.deepEqual(read(go, { output: GO }), [
    'shop > TestTotal/tea assertion 12 4',
    'shop > TestTotal/jam passed',
    'shop > TestShip assertion',
    'shop > TestWait skipped',
    'shop > TestSave error',
  ]);
});

test('where either is told to be quiet, what passes has no name', () => {
  const counted = 'running 1 test\n.\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out\n';
  assert.deepEqual(read(cargo, { output: counted }), ['passed']);
  const failed = '--- FAIL: TestShip (0.00s)\n    cart_test.go:7: got 4, want 12\nFAIL\nFAIL\tshop\t0.012s\n';
  assert.deepEqual(read(go, { output: failed }), ['shop > TestShip assertion', 'passed']);
});

const MAVEN = `<testsuite name="shop.CartTest" time="0.17" tests="3" errors="1" skipped="0" failures="1">
  <testcase name="totals" classname="shop.CartTest" time="0.011">
    <failure message="expected:&lt;12&gt; but was:&lt;4&gt;" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: expected:<12> but was:<4>
\tat shop.CartTest.totals(CartTest.java:4)
]]></failure>
  </testcase>
  <testcase name="holds" classname="shop.CartTest" time="0.011"/>
</testsuite>`;
const GRADLE = `<testsuite name="shop.TaxTest" tests="2" skipped="1" failures="1" errors="0" time="0.053">
  <testcase name="waits" classname="shop.TaxTest" time="0.0">
    <skipped/>
  </testcase>
  <testcase name="crashes" classname="shop.TaxTest" time="0.002">
    <failure message="java.lang.NullPointerException" type="java.lang.NullPointerException">java.lang.NullPointerException
\tat shop.TaxTest.crashes(TaxTest.java:5)
</failure>
  </testcase>
  <system-out><![CDATA[<testcase name="printed"/>
]]></system-out>
</testsuite>`;

test('reads the reports of Maven and Gradle in every module, but none of an earlier run', () => {
  const root = folderWith({
    'pom.xml': '',
    'target/surefire-reports/TEST-shop.CartTest.xml': MAVEN,
    'libs/tax/build/test-results/test/TEST-shop.TaxTest.xml': GRADLE,
  });
  assert.deepEqual(read(junit, { roots: [root] }), [
    'CartTest > totals assertion 12 4',
    'CartTest > holds passed',
    'TaxTest > waits skipped',
    'TaxTest > crashes error',
  ]);
  assert.deepEqual(read(junit, { roots: [root], since: Infinity }), []);
});

test.run();
