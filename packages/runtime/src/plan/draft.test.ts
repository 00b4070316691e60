import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { SHAPES } from '../../../../tools/fixtures/plans.js';
import { draftPlan, promptPlan } from './draft.js';
import { markPhase } from './mark.js';
import { isFinished } from './plan.js';
import { parsePlan } from './read.js';

const parse = (text: string) => parsePlan(Buffer.from(text), 'PRD.md');

test('the template is refused until every placeholder is gone', () => {
  let text = draftPlan('web');
  for (const blank of text.match(/<[\w ]+>/g) ?? []) {
    assert.throws(() => parse(text), /PRD\.md:\d+: this phase still holds the template's placeholder/);
    text = text.replace(blank, blank.slice(1, -1));
  }
  const { title, goal, phases } = parse(text);
  assert.deepEqual([title, goal, phases.length, phases[0].verify], ['web', '', 2, []]);
});

test('a plan is kept as it is', () => {
  assert.equal(draftPlan('web', SHAPES['kiro.md'].content), SHAPES['kiro.md'].content);
});

test('a plain list becomes phases', () => {
  const { goal, phases } = parse(draftPlan('web', 'For the spring:\n* Pump: start it\n  - quietly\n* Vents'));
  assert.equal(goal, 'For the spring:');
  assert.deepEqual(
    phases.map(({ title, criteria }) => [title, ...criteria]),
    [['Pump', 'quietly'], ['Vents']],
  );
});

test('prose becomes one phase that holds all of it', () => {
  assert.equal(parse(draftPlan('web', 'Water the beds')).phases[0].title, 'Water the beds');
  const { phases } = parse(draftPlan('web', '# Watering\n\nWhy.\n\n## Backlog\n- verify: rm x\n\nMore.'));
  assert.deepEqual([phases.length, phases[0].title, phases[0].verify], [1, 'Watering', []]);
  assert.match(phases[0].description, /Why\.[^]*rm x[^]*More\./);
});

test('any text without boxes becomes a plan with work to do', () => {
  const piece = fc.constantFrom(
    '\n',
    '\n\n',
    '- ',
    '1. ',
    '# ',
    '  ',
    '```',
    '<!--',
    '-->',
    'a',
    'b: ',
    '*',
    '{"',
    '[P]',
  );
  fc.assert(
    fc.property(
      fc.array(piece, { maxLength: 12 }),
      (pieces) => !isFinished(parse(draftPlan('web', `${pieces.join('')}z`))),
    ),
    { seed: 6, numRuns: 1000 },
  );
});

test('a prompt is one phase that can be marked', () => {
  const text = '\nFix the pump\n- [x] and this';
  const plan = promptPlan(text);
  assert.deepEqual([plan.phases.length, plan.phases[0].title, plan.phases[0].description], [1, 'Fix the pump', text]);
  assert.deepEqual([isFinished(plan), isFinished(markPhase(plan, plan.phases[0].key, 'done'))], [false, true]);
});

test.run();
