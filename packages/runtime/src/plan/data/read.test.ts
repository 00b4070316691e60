import assert from 'node:assert/strict';
import { test } from 'uvu';
import { readingOf, SHAPES } from '../../../../../tools/fixtures/plans.js';
import { markPhase } from '../mark.js';
import type { Mark } from '../plan.js';
import { parsePlan } from '../read.js';

const parse = (plan: string | object) =>
  parsePlan(Buffer.from(typeof plan === 'string' ? plan : JSON.stringify(plan)), 'prd.json');

test('any list goes with any flag', () => {
  for (const list of ['stories', 'userStories', 'user_stories', 'tasks', 'items', 'phases', 'features']) {
    for (const flag of ['passes', 'passed', 'tested', 'completed', 'isDone', 'implemented']) {
      const plan = parse({ [list]: [{ task: 'A', [flag]: true }, { name: 'B', [flag]: false }, { description: 'C' }] });
      assert.deepEqual(readingOf(plan.phases), ['x A', 'B', 'C']);
      assert.deepEqual(JSON.parse(markPhase(plan, 'C', 'done').bytes.toString())[list][2], {
        description: 'C',
        [flag]: true,
      });
    }
  }
});

const WRITES: [object, object, Mark, object][] = [
  // The phase, its neighbour, the mark, and the phase afterwards.
  [{ status: 'todo' }, {}, 'doing', { status: 'doing' }],
  [{ status: 'doing' }, {}, 'open', { status: 'todo' }],
  [{ status: 'TODO' }, {}, 'done', { status: 'DONE' }],
  [{ status: 'pending' }, {}, 'doing', { status: 'pending' }],
  [{ status: 'pending' }, {}, 'done', { status: 'completed' }],
  [{ status: 'pending' }, { status: 'done' }, 'done', { status: 'done' }],
  [{ status: 'open' }, { status: 'in_progress' }, 'doing', { status: 'in_progress' }],
  [{ status: 'in_progress' }, { status: 'open' }, 'open', { status: 'open' }],
  [{ status: null }, { status: 'Done' }, 'done', { status: 'Done' }],
  [{ status: 'todo', completed: null }, {}, 'done', { status: 'done', completed: null }],
  [{ passes: false }, {}, 'doing', { passes: false }],
  [{ passes: false, status: 'done' }, {}, 'done', { passes: true, status: 'done' }],
  [{ passes: 'False' }, {}, 'done', { passes: 'True' }],
  [{ passes: 0 }, {}, 'done', { passes: 1 }],
  [{}, { passes: true, status: 'done' }, 'done', { passes: true }],
  [{ state: 'open' }, { state: 'done' }, 'done', { state: 'done' }],
  [{}, {}, 'done', { passes: true }],
];

for (const [phase, neighbour, mark, expected] of WRITES) {
  test(`marks ${JSON.stringify(phase)} beside ${JSON.stringify(neighbour)} as ${mark}`, () => {
    const plan = parse([
      { title: 'A', ...phase },
      { title: 'B', ...neighbour },
    ]);
    assert.deepEqual(JSON.parse(markPhase(plan, 'A', mark).bytes.toString()), [
      { title: 'A', ...expected },
      { title: 'B', ...neighbour },
    ]);
  });
}

test('a missing flag is added in the layout of the file', () => {
  const { content } = SHAPES['array.json'];
  const expected = JSON.parse(content);
  expected[1].status = 'COMPLETED';
  assert.equal(markPhase(parse(content), 'The pump stops', 'done').bytes.toString(), JSON.stringify(expected, null, 4));
});

test('a fence, comments and trailing commas survive a mark', () => {
  const text = '\uFEFF```json\r\n// plan\r\n[\r\n\u00a0 { "title": "A", /* soon */ "passes": false, },\r\n]\r\n```';
  assert.equal(markPhase(parse(text), 'A', 'done').bytes.toString(), text.replace('false', 'true'));
});

test('reads criteria, directives, the goal and the checklist', () => {
  const { title, goal, checklist, phases } = parse({
    project: 'Greenhouse',
    description: 'Keep it green.',
    qualityGates: ['No leaks'],
    tasks: [
      { id: 1, title: 'A', status: 'deferred' },
      { id: 2, title: 'B', status: 'cancelled' },
      {
        id: 3,
        title: 'C',
        description: 'Do it.',
        notes: 'Gently.',
        acceptance_criteria: ['wet'],
        subtasks: [{ id: 1, title: 'Dig', description: 'deep', status: 'pending' }],
        verify: 'node check.js',
        expected_files: ['a, b.ts'],
        dependencies: [1, 'left-pad'],
        priority: 'High',
        tier: 'low',
        allow: ['failing checks'],
      },
    ],
  });
  const phase = phases[2];
  assert.deepEqual([title, goal, checklist], ['Greenhouse', 'Keep it green.', ['No leaks']]);
  assert.deepEqual(readingOf(phases), ['A', '? B', 'C']);
  assert.deepEqual([phase.id, phase.description, phase.criteria], ['3', 'Do it.\n\nGently.', ['wet', 'Dig: deep']]);
  assert.deepEqual([phase.verify, phase.files, phase.dependsOn], [['node check.js'], ['a, b.ts'], ['1']]);
  assert.deepEqual([phase.priority, phase.tier, phase.allow], [1, 'low', { checkChanges: false, failingChecks: true }]);
});

test('items that only hold marked tasks group them', () => {
  const tasks = [
    { title: 'A', passes: true },
    { title: 'B', passes: false },
  ];
  assert.deepEqual(readingOf(parse({ phases: [{ name: 'First', tasks }] }).phases), ['x A', 'B']);
});

test('features are the phases only where there is no other list', () => {
  const { phases } = parse({
    features: ['fast'],
    tasks: [{ id: 'a', blockedBy: ['b', 'the vendor'], testStrategy: 'By hand' }, { id: 'b' }],
  });
  assert.deepEqual([phases[0].dependsOn, phases[0].criteria], [['b'], ['By hand']]);
});

test.run();
