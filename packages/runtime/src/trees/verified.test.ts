import assert from 'node:assert/strict';
import { test } from 'uvu';
import { standingFor, verifiedAfter } from './verified.js';

const project = (name, cache) => [name, { name, root: name, tags: [], dependencies: [], targets: { test: { cache } } }];
const graph = new Map([project('app', true), project('lib', true), project('slow', false)]);
const survey = { graph, ownChecks: ['app:test', 'npm run smoke'] };

/** Each landing is a file, and the projects whose tests ran on it. A `!` marks a failure that was excused. */
function standingAfter(landings, files = landings.map(([file]) => file)) {
  const check = (name) => ({
    name: `${name.replace('!', '')}:test`,
    project: name,
    status: name.endsWith('!') ? 'failed' : 'passed',
  });
  const verified = landings.reduce(
    (before, [file, ...names]) =>
      verifiedAfter(before, { files: [file], checks: names.map(check), graph, closing: false }),
    undefined,
  );
  return standingFor(verified, { files, survey })?.map(({ name }) => name);
}

test('what this run has checked stands at the closing', () => {
  assert.deepEqual(
    standingAfter([
      ['lib/a', 'lib', 'app'],
      ['app/a', 'app'],
    ]),
    ['lib:test', 'app:test'],
  );
});

test("it does not where an earlier run touched a file, or the own project's checks never ran", () => {
  assert.equal(standingAfter([['app/a', 'app']], ['app/a', 'lib/a']), undefined);
  assert.equal(standingAfter([['lib/a', 'lib']]), undefined);
});

test('nor after a failure, even an excused one', () => {
  assert.equal(
    standingAfter([
      ['lib/a', 'lib!', 'app'],
      ['app/a', 'app'],
    ]),
    undefined,
  );
});

test('a task that Nx does not cache stands only for the tree that it saw', () => {
  assert.deepEqual(
    standingAfter([
      ['app/a', 'app'],
      ['slow/a', 'slow'],
    ]),
    ['app:test', 'slow:test'],
  );
  assert.equal(
    standingAfter([
      ['slow/a', 'slow'],
      ['app/a', 'app'],
    ]),
    undefined,
  );
});

test.run();
