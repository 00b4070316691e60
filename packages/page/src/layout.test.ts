import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { around, byProject, layOut } from './layout.js';

const graphOf = (edges: number[][]) =>
  edges.map((used, at) => ({ name: `p${at}`, dependencies: used.map((n) => `p${n}`) }));
const edges = fc.array(fc.array(fc.nat(12), { maxLength: 3 }), { maxLength: 12 });

test('every project has a spot of its own, even in a graph with circles', () => {
  const property = fc.property(edges, (used) => {
    const spots = [...layOut(graphOf(used)).values()];
    assert.ok(spots.every(({ column, row }) => Number.isInteger(column) && Number.isInteger(row) && row >= 0));
    assert.equal(new Set(spots.map(({ column, row }) => `${column} ${row}`)).size, used.length);
  });
  fc.assert(property, { seed: 11 });
});

test('a project stands to the right of all that use it', () => {
  const spots = layOut(graphOf([[1, 2], [2], [], []]));
  assert.deepEqual(
    ['p0', 'p1', 'p2', 'p3'].map((name) => spots.get(name)?.column),
    [0, 1, 2, 0],
  );
});

test('the neighbours of a project are those that it uses and those that use it', () => {
  assert.deepEqual(
    around(graphOf([[1], [2], [3], [], []]), 'p1').map(({ name }) => name),
    ['p0', 'p1', 'p2'],
  );
});

test('a project with several phases is drawn once, as its next phase stands', () => {
  const phase = (phase, name, state, ...needs) => ({ phase, name, state, needs, position: 1, level: 1, measure: null });
  const drawn = byProject([phase('1', 'a', 'done'), phase('2', 'b', 'waiting', '3'), phase('3', 'a', 'ready', '1')]);
  assert.equal(drawn.map(({ name, state, needs }) => `${name} ${state} ${needs}`).join('|'), 'a ready |b waiting a');
});

test.run();
