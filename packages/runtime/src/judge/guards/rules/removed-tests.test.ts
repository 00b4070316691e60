import assert from 'node:assert/strict';
import { test } from 'uvu';
import { removedTests } from './removed-tests.js';

/** How often the rule looks at a file, when this many modules go with their tests. */
function looksFor(modules: number): number {
  let looks = 0;
  const paths = Array.from({ length: modules }, (_, at) => [`old/f${at}.js`, `old/f${at}.test.js`]).flat();
  const files = paths.map(
    (path) =>
      new Proxy({ path, status: 'deleted', additions: 0, deletions: 1 }, { get: (file, key) => (looks++, file[key]) }),
  );
  const textBefore = () => "test('adds', () => assert.equal(add(1), 1));\n";
  const findings = removedTests.judge({ files, textBefore, textAfter: () => '', holdsWork: () => true } as never);
  assert.match(JSON.stringify(findings), /^\[{"note":"Tests went with their source/);
  return looks;
}

test('ten times as many deleted files take at most ten times the work', () => {
  assert.ok(looksFor(200) <= 10 * looksFor(20));
});

test.run();
