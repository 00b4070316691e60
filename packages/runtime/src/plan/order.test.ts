import assert from 'node:assert/strict';
import { test } from 'uvu';
import { markPhase } from './mark.js';
import { canRunBeside, isFinished, readyPhases } from './plan.js';
import { parsePlan } from './read.js';

const parse = (text: string) => parsePlan(Buffer.from(text), 'plan');

function orderOf(text: string) {
  const order = [];
  for (let plan = parse(text); !isFinished(plan);) {
    const [{ key }] = readyPhases(plan);
    order.push(key);
    plan = markPhase(plan, key, 'done');
  }
  return order.join('');
}

function beside(text: string, key: string, running: string) {
  const plan = parse(text);
  const [phase] = plan.phases.filter((other) => other.key === key);
  return canRunBeside(
    plan,
    phase,
    plan.phases.filter((other) => running.includes(other.key)),
  );
}

test('takes begun work first, then priority, then file order, and dependencies before all', () => {
  const plan = [
    { title: 'A' },
    { title: 'B', priority: 'low' },
    { title: 'C', priority: 'high', dependsOn: ['B'] },
    { title: 'D', priority: 'low' },
    { title: 'E', status: 'doing' },
  ];
  assert.equal(orderOf(JSON.stringify(plan)), 'EBCDA');
});

test('optional phases are no bar to finishing, unless required work waits for them', () => {
  assert.equal(orderOf('- [ ] A\n- [ ]* B\n  - depends on: A'), 'A');
  assert.equal(orderOf('- [ ] A\n  - depends on: B\n- [ ]* B\n  - depends on: C\n- [ ]* C\n- [ ]* D'), 'CBA');
  assert.equal(orderOf('- [x] A\n  - depends on: B\n- [ ]* B'), '');
});

test('phases run one after another unless the plan says otherwise', () => {
  assert.equal(beside('- [ ] A\n- [ ] B', 'B', 'A'), false);
  assert.equal(beside('- [ ] A\n- [ ] B', 'A', ''), true);
});

test('[P] phases run together, but wait for earlier phases without the tag', () => {
  const text = '- [x] A\n- [ ] [P] B\n- [ ] [P] C\n- [ ] D\n- [ ] [P] E';
  assert.deepEqual(
    [
      beside(text, 'C', 'B'),
      beside(text, 'B', 'C'),
      beside(text, 'D', 'B'),
      beside(text, 'E', 'B'),
      beside(text, 'E', 'D'),
    ],
    [true, true, false, false, false],
  );
});

test('a phase that states its dependencies waits for those alone', () => {
  const text =
    '- [x] A\n- [ ] B\n- [ ] C\n  - depends on: A\n- [ ] D\n  - depends on: none\n- [ ] E\n  - depends on: B';
  assert.deepEqual([beside(text, 'C', 'B'), beside(text, 'D', 'BC'), beside(text, 'E', 'B')], [true, true, false]);
});

test.run();
