import assert from 'node:assert/strict';
import { test } from 'uvu';
import { followPhases } from './follow.js';
import { parsePlan } from './read.js';

const phasesOf = (items: string[]) =>
  parsePlan(Buffer.from(items.map((item) => `- [ ] ${item}\n`).join('')), 'p').phases;

/** For each later phase, its earlier position, or 0. */
const follow = (before: string[], after: string[]) =>
  followPhases(phasesOf(before), phasesOf(after)).map((phase) => phase?.position ?? 0);

test('follows phases that were moved, and gives new ones no history', () => {
  assert.deepEqual(follow(['Pump', 'Vents', 'Shade'], ['Tank', 'Shade', 'Pump']), [0, 3, 1]);
});

test('follows an id through any rewording', () => {
  assert.deepEqual(follow(['T001 Pump', 'T002 Vents'], ['T002 Airing', 'T001 Water']), [2, 1]);
});

test('follows a title when the ids were renumbered', () => {
  assert.deepEqual(follow(['T001 Pump', 'T002 Vents'], ['T001 Tank', 'T002 Pump', 'T003 Vents']), [0, 1, 2]);
});

test('follows a light rewording', () => {
  assert.deepEqual(follow(['Open the vent', 'Valves'], ['Timed valves', 'Opening vents at noon']), [2, 1]);
});

test('takes no neighbour in meaning for the same phase', () => {
  assert.deepEqual(follow(['Export to CSV', 'Step 1'], ['Export to PDF', 'Step 2']), [0, 0]);
  assert.deepEqual(follow(['Valves'], ['Open valves', 'Close valves']), [0, 0]);
});

test('keeps the history of a phase that gains a namesake', () => {
  assert.deepEqual(follow(['Fix: the pump'], ['Fix: the pump', 'Fix: the vents']), [1, 0]);
  assert.deepEqual(follow(['Fix: a', 'Fix: b'], ['Fix: c', 'Fix: b', 'Fix: a']), [0, 2, 1]);
  assert.deepEqual(follow(['Fix: a', 'Fix: b'], ['Fix: b']), [2]);
});

test.run();
