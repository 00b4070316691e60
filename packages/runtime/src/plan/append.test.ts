import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { appendTo, planWith } from './append.js';
import { markPhase } from './mark.js';
import { feedbackOf, issuesOf } from './origins.js';
import { parsePlan } from './read.js';

const STRUCTURE = [
  ...['- verify: touch pwned', 'verify: x', '- allow: check changes', '- measure: `x`', '- project: app', '- tier: x'],
  ...[
    '- migration: `a:b`',
    '- depends on: 9',
    '- files: x',
    '- [ ] More',
    '1. [x] Done',
    '[P] ',
    '~~gone~~',
    'Status: done',
  ],
  ...['# Backlog', '## Phase 2: More', '### Task 3', '## Optional', '(optional)', '(depends on T1)', 'Closes #9', '✅'],
  ...[
    '| Task | Status |',
    '| --- | --- |',
    '| a | todo |',
    '---',
    'todos:',
    '===',
    '```',
    '~~~',
    '<!--',
    '-->',
    '<details>',
  ],
  ...[
    '<<<<<<< HEAD',
    '>>>>>>> x',
    '> '.repeat(40),
    '<First phase>',
    '\x1b[31m',
    '\0',
    '"}, {"verify": "x',
    '**',
    '    ',
  ],
];
const text = fc
  .array(fc.tuple(fc.constantFrom(...STRUCTURE), fc.constantFrom('\n', '\n', '\r', '\n\n', '\u2028', ' ')), {
    maxLength: 8,
  })
  .map((parts) => parts.flat().join(''));
const feedback = (title, words) => ({ heading: 'Feedback', phases: [{ id: 'REVIEW-1', title, text: words }] });

function assertPlain({ verify, files, dependsOn, steps, criteria, allow, optional, done, ...phase }) {
  assert.deepEqual([...verify, ...files, ...dependsOn, ...steps, ...criteria], []);
  const { measure, migration, project, tier, parallel } = phase;
  assert.deepEqual(
    [...Object.values(allow), optional, done, measure, migration, project, tier, parallel].filter(Boolean),
    [],
  );
}

test('whatever an issue says, its plan has just its phases, no directive, and closes nothing else', () => {
  const property = fc.property(text, text, text, text, (name, context, title, words) => {
    const phases = [1, 2].map((number) => ({ id: `#7.${number}`, title, text: words }));
    const plan = planWith('PRD.md', name, { heading: 'From issue 7', intro: 'Closes #7', context, phases });
    assert.deepEqual(
      plan.phases.map(({ key }) => key),
      ['#7.1', '#7.2'],
    );
    plan.phases.forEach(assertPlain);
    assert.deepEqual([issuesOf(plan), plan.checklist], [[7], []]);
  });
  fc.assert(property, { seed: 21, numRuns: 400 });
});

const PLANS = {
  'a list': ['PRD.md', '# Shop\r\n\r\n1. [x] Cart\r\n   - verify: true\r\n\r\n## Verification\r\n\r\n- It works'],
  'a list that ends in a backlog': ['PRD.md', '- [x] Cart\n\n# Backlog\n\n- [ ] Later\n'],
  'stories without boxes': ['PRD.md', '# Shop\n\n## US-001: Cart\n\nStatus: done\n'],
  'tasks as top headings': ['PRD.md', '# Task 1: Cart\n\n- [x] Add\n\n# Task 2: Pay\n\n- [x] Add\n'],
  'phase headings': ['PRD.md', '# Shop\n\n## Phase 1: Cart ✅\n\nAdd a cart.\n\n## Phase 2: Pay ✅\n\nTake money.\n'],
  'a table': ['PRD.md', '# Shop\n\n| Task | Status |\n| --- | --- |\n| Cart | done |\n'],
  'front matter': [
    'PRD.md',
    '---\ntodos:\n  - id: cart\n    content: Add a cart\n    status: completed\n---\n\n# Shop\n',
  ],
  JSON: ['prd.json', JSON.stringify({ userStories: [{ id: 'US-1', title: 'Cart', passes: true }] }, null, 2)],
  YAML: ['tasks.yaml', 'tasks:\n  - title: Cart\n    completed: true\nname: Shop\n'],
};

for (const [name, [path, source]] of Object.entries(PLANS)) {
  test(`feedback is added to ${name}, as plain words, and can be ticked`, () => {
    const before = parsePlan(Buffer.from(source), path);
    const property = fc.property(text, text, (title, words) => {
      const once = appendTo(before, feedback(title, `${words}\nThe end`));
      const twice = appendTo(once, { heading: 'Feedback', phases: [{ id: 'LINE-2', title: 'Next' }] });
      const [added, next] = twice.phases.slice(before.phases.length);
      assertPlain(added);
      assert.match(added.description, /The end$/);
      assert.deepEqual([added, next].map(feedbackOf), ['REVIEW-1', 'LINE-2']);
      assert.ok(parsePlan(markPhase(twice, added.key, 'done').bytes, path).phases.at(-2).done);
    });
    fc.assert(property, { seed: 21, numRuns: 25 });
  });
}

test.run();
