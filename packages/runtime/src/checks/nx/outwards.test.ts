import assert from 'node:assert/strict';
import { test } from 'uvu';
import { approachTo } from './checks.js';

function orderOf(file, dependents, target = {}) {
  const project = (name, dependencies) => [
    name,
    { name, root: name, tags: [], dependencies, targets: { test: target } },
  ];
  const users = Array.from({ length: dependents }, (_, n) => project(`user${n}`, ['core']));
  return approachTo([file], new Map([project('core', []), ...users]), ['test']).order;
}

test('a second process is spent only where many projects, or a chain of builds, would come first', () => {
  assert.deepEqual(
    [10, 11, 40, 41].map((n) => orderOf('core/a.ts', n)),
    ['together', 'bail', 'bail', 'staged'],
  );
  assert.equal(orderOf('core/a.ts', 11, { dependsOn: ['^build'] }), 'staged');
  assert.equal(orderOf('core/a.ts', 11, { dependsOn: [{ target: 'build', dependencies: true }] }), 'staged');
  assert.equal(orderOf('core/a.ts', 11, { dependsOn: ['build'] }), 'bail');
});

test('a test reaches no dependent, and a lock file reaches all', () => {
  assert.deepEqual([orderOf('core/a.spec.ts', 60), orderOf('package-lock.json', 60)], ['together', 'bail']);
});

test.run();
