import assert from 'node:assert/strict';
import { test } from 'uvu';
import { readingOf, SHAPES } from '../../../../../tools/fixtures/plans.js';
import { markPhase } from '../mark.js';
import { parsePlan } from '../read.js';

const parse = (text: string) => parsePlan(Buffer.from(text), 'PRD.md');

const READINGS: Record<string, [string, string[]]> = {
  'a list that starts at 4, straight after a sentence': ['Next:\n4. [ ] A\n5. [ ] B', ['A', 'B']],
  'a list straight under a tag': ['<details>\n<summary>Old</summary>\n- [x] A\n</details>\n\n- [ ] B', ['x A', 'B']],
  'a list indented under its heading': ['## Now\n\n\t- [ ] A\n\t- [ ] B\n\t\t- [ ] step', ['A', 'B']],
  'boxes under bullets that only group': ['- Server\n  - [ ] A\n- Client\n    - [x] B', ['A', 'x B']],
  'boxes typed carelessly': ['-[ ] A\n- [ x] B\n- [  ]C\n1.[X] D\n- [✓] E', ['A', 'x B', 'C', 'x D', 'x E']],
  'boxes that a converter escaped': ['- \\[ \\] A\n- \\[x\\] B\n- [ ]\\* C', ['A', 'x B', '? C']],
  'no-break spaces and pasted bullets': ['-\u00a0[\u00a0]\u00a0A\n\u00a0\u00a0- [ ] step\n•\t[ ] B', ['A', 'B']],
  'links that look like boxes': ['- [x](http://x.test)\n- [P] note\n- [ ] A', ['A']],
  'a quoted box as prose': ['> - [ ] quoted\n\n- [ ] A', ['A']],
  'an indented example as code': ['Like so:\n\n    - [ ] example\n\n- [ ] A', ['A']],
  'a fence inside a phase': ['- [ ] A\n  ```\n  - [ ] example\n  <<<<<<< HEAD\n  ```\n- [ ] B', ['A', 'B']],
  'a comment opened at the end of a line': ['- [ ] A <!--\n- [ ] hidden\n-->\n- [ ] B', ['A', 'B']],
  'a phase about comments': ['- [ ] Strip `<!--` signs\n- [ ] B <!-- id: 4 -->', ['Strip `<!--` signs', 'B']],
  'a fence sign inside a comment': ['<!--\n```\n-->\n- [ ] A', ['A']],
  'rules that are no front matter': ['---\n- [ ] A\n---\n- [ ] B\n---', ['A', 'B']],
  'underlined headings': ['Plan\n====\n\n- [ ] A\n\nBacklog\n-------\n- [ ] B', ['A', '? B']],
  'a plan whose title is Backlog': ['# Backlog\n\n- [ ] A', ['A']],
  'a plan whose title is a task': ['# Task 7: Pumps\n\n- [ ] A\n- [ ] B', ['A', 'B']],
  'an optional section to its end': [
    '## Future work\n- [x] A\n### Maybe\n- [ ] B\n## Now\n- [ ] C\n## 9. Extras (optional)\n- [ ] D',
    ['x A', '? B', 'C', '? D'],
  ],
  'features that begin like an optional section': [
    '## Optional chaining\n- [ ] A\n## Backlog view\n- [ ] B',
    ['A', 'B'],
  ],
  'a heading that is more than Verification': ['- [ ] A\n## Email verification\n- [ ] B', ['A', 'B']],
  'criteria as the work where all else is optional': ['## Quality gates\n- [ ] A\n## Backlog\n- [ ] B', ['A', '? B']],
  'a phase with only optional steps as open': ['- [ ] A\n  - [x]* step', ['A']],
  'a ticked phase with open steps as done': ['- [x] A\n  - [ ] step', ['x A']],
  'steps numbered after the list marker': ['1. [ ] A\n1.1 [x] one\n1.2. [x] two\n11. [ ] B', ['x A', 'B']],
  'tasks below stories told in prose': ['### US-001: Water\nProse.\n## Tasks\n- [ ] A', ['A']],
  'a story without boxes among stories with them': ['## Task 1: A\n- [x] one\n## Task 2: B\nProse.', ['x A', 'B']],
  'tasks within a story': ['## Story 1: S\n### Task 1.1: A\n- [x] one\n### Task 1.2: B\n- [ ] two', ['x A', 'B']],
  'tasks told in prose, whatever is listed after them': ['## Task 1: A\nProse.\n## Last\n- [ ] B', ['A', 'B']],
  'requirements beside stories as prose': ['## US-1: A\n- [ ] one\n## FR-001: Fast\nProse.\n## ADR-002: Why', ['A']],
  'requirements as the work where there is no other': ['## FR-1: A\nProse.\n## FR-2: B', ['A', 'B']],
  'a backlog as the work where there is no other': ['# Plan\n## Backlog\n- [x] A\n- [ ] B', ['x A', 'B']],
  'non-goals and struck items as optional': [
    '- [ ] ~~A~~ (dropped)\n- [ ] ~~B~~ C\n## Non-goals\n- [ ] D',
    ['? ~~A~~ (dropped)', '~~B~~ C', '? D'],
  ],
  'a legend as prose': ['Key:\n- [ ] Not started\n- [~] = in progress\n- [x] Shipped\n\n- [ ] A', ['A']],
  'phases that only sound like a legend': [
    '- [x] Complete\n- [ ] Open\n- [ ] A\n\n- [x] Done list\n- [ ] Pending list',
    ['x Complete', 'Open', 'A', 'x Done list', 'Pending list'],
  ],
  'boxes in bold, or with a symbol in them': [
    '- **[ ] A**\n- **[x]** B\n- [🚧] C\n- [*] D\n- [✅] E\n- [1] footnote',
    ['A', 'x B', 'C', 'D', 'x E'],
  ],
  'issue numbers and tags for several stories': ['- [ ] **#12** A\n- [ ] T2 [US1, US2] [P] B', ['A', 'B']],
  'a status in or under a heading that has no boxes': [
    '## Task 1: A [DONE]\n## ✅ Task 2: B\n## Task 3: C — COMPLETE\n## Task 4: D\n**Status:** Done (May)\n## Task 5: E (pending)',
    ['x A', 'x B', 'x C', 'x D', 'E'],
  ],
  'words that only sound like a status': [
    '## Task 1: Mark as done\n## Task 2: Orders - Complete\n## Task 3: A\nStatus: complete rewrite\n## Task 4: B ✅\n- [ ] step',
    ['Mark as done', 'Orders - Complete', 'A', 'B'],
  ],
  'boxes in headings': ['## [x] US-001: A\n## [ ] B\n- [ ] step', ['x A', 'B']],
  'names that look like ids': [
    '- [ ] S3 bucket\n- [ ] UTF-8: names\n- [ ] 404 page\n- [ ] Phase 4: x\n- [ ] GH-12: Fix',
    ['S3 bucket', 'UTF-8', '404 page', 'x', 'Fix'],
  ],
  'emphasis, but not signs in names': [
    '- [ ] **US-001: A** _now_\n- [ ] **B:** text\n- [ ] Add __init__.py, a_b_c and src/**/*.ts\n- [ ] `a: b` key: text',
    ['A now', 'B', 'Add __init__.py, a_b_c and src/**/*.ts', '`a: b` key'],
  ],
};

for (const [name, [text, reading]] of Object.entries(READINGS)) {
  test(`reads ${name}`, () => assert.deepEqual(readingOf(parse(text).phases), reading));
}

test('keeps the goal and the checklist apart from the phases', () => {
  const { title, goal, checklist, phases } = parse(SHAPES['canonical.md'].content);
  assert.deepEqual([title, goal], ['Greenhouse', 'Keep seedlings alive over the weekend.']);
  assert.deepEqual(checklist, ['No valve is left open', 'The build passes']);
  assert.deepEqual(
    phases.map(({ id, key, line }) => `${id} ${key} ${line}`),
    ['phase_1 Sensors 7', 'phase_2 Valves 8', 'phase_3 Météo alerts 11'],
  );
});

test('bounds the goal, however much prose there is', () => {
  assert.equal(parse(`${'Some prose.\n'.repeat(2000)}\n- [ ] A`).goal.length, 4000);
});

test('reads the directives, and takes other bullets for criteria', () => {
  const [, phase] = parse(`1. [x] Wiring, relays and fuses
2. [ ] Valves: open them
   for a while
  - closes after
    90 seconds
  - Verify: the bed is wet
  - verify: \`test "$(cat a_b_c)" = '*x*'\`
  - verify: \`pwd\`/check \`date\`
  - files: \`src/a.ts\`, src/b c.ts
  - depends on: Wiring, relays and fuses
  - tier: Thorough
  - allow: check changes
  - allow: guests to look
`).phases;
  assert.equal(phase.description, 'open them\nfor a while');
  assert.deepEqual(phase.criteria, ['closes after 90 seconds', 'Verify: the bed is wet', 'allow: guests to look']);
  assert.deepEqual(phase.verify, [`test "$(cat a_b_c)" = '*x*'`, '`pwd`/check `date`']);
  assert.deepEqual(phase.files, ['src/a.ts', 'src/b c.ts']);
  assert.deepEqual([phase.dependsOn, phase.tier], [['Wiring, relays and fuses'], 'thorough']);
  assert.deepEqual(phase.allow, { checkChanges: true, failingChecks: false });
});

test('finds a dependency by id, written number, position or title', () => {
  const needs = (list: string, names: string) =>
    parse(`${list}\n- [ ] Z\n  - depends on: ${names}`).phases.at(-1)?.dependsOn;
  assert.deepEqual(needs('- [ ] T001 A\n- [ ] T002 B', 't002 and A'), ['T002', 'T001']);
  assert.deepEqual(needs('5. [ ] A\n1. [ ] B', '1'), ['B']);
  assert.deepEqual(needs('1. [ ] A\n1. [ ] B', '#2, phase 1'), ['B', 'A']);
  assert.deepEqual(needs('5. [ ] A\n1. [ ] B', 'phase_1'), ['A']);
  assert.deepEqual(needs('- [ ] #2 A\n- [ ] #1 B', '#2'), ['#2']);
  assert.deepEqual(needs('- [ ] A', 'none'), []);
});

test('keys are unique, and those of namesakes survive reordering', () => {
  const keys = (text: string) => parse(text).phases.map(({ key }) => key);
  assert.deepEqual(keys('- [ ] Fix: a\n- [ ] Fix: b\n- [ ] Go\n- [ ] Go'), ['Fix: a', 'Fix: b', 'Go', 'Go (2)']);
  assert.deepEqual(keys('- [ ] Fix: b\n- [ ] Fix: a'), ['Fix: b', 'Fix: a']);
  assert.deepEqual(keys('- [ ] 2. Numbered\n- [ ] T001 Named'), ['Numbered', 'T001']);
});

test('what a title loses stays in the description', () => {
  const long = 'word '.repeat(400).trim();
  const [cut, linked] = parse(`- [ ] ${long}\n- [ ] Follow [the spec](docs/spec.md)`).phases;
  assert.deepEqual([cut.title.length, cut.description], [200, long]);
  assert.deepEqual([linked.title, linked.description], ['Follow the spec', 'Follow [the spec](docs/spec.md)']);
});

test('a tick covers the required steps, and leaves the optional ones', () => {
  const plan = parse('- [] A\n  - [~] one\n  - [X] two\n  - [ ]* three\n    - [ ] part\n- [ ] B');
  assert.equal(
    markPhase(plan, 'A', 'done').bytes.toString(),
    '- [x] A\n  - [x] one\n  - [X] two\n  - [ ]* three\n    - [ ] part\n- [ ] B',
  );
  assert.equal(markPhase(plan, 'A', 'doing'), plan);
});

test('a heading with nothing to tick gets a box', () => {
  const { bytes } = markPhase(parse('## Task 1: A\nProse.\n## Task 2: B\n'), 'A', 'done');
  assert.equal(bytes.toString(), '## [x] Task 1: A\nProse.\n## Task 2: B\n');
  assert.deepEqual(readingOf(parse(bytes.toString()).phases), ['x A', 'B']);
});

test('a heading with a status is ticked in its own words', () => {
  const before = '## Task 1: A [PENDING]\n## Task 2: B ⏳\n- **Status**: In progress\n- wet\n';
  const plan = markPhase(markPhase(parse(before), 'A', 'done'), 'B', 'done');
  assert.equal(plan.bytes.toString(), '## Task 1: A [DONE]\n## Task 2: B ✅\n- **Status**: Done\n- wet\n');
  assert.deepEqual(parse(plan.bytes.toString()).phases, plan.phases);
});

test('what is optional or out of scope is no criterion', () => {
  const [task] = parse('- [ ] 1. A\n- [ ]* 1.1 Load test\n  - a thousand beds\n- [ ] 1.2 Relay\n  - clicks').phases;
  const [story] = parse('## US-1: A\n**Out of scope:**\n- motors\n\n**Acceptance criteria:**\n- opens').phases;
  assert.deepEqual([task.criteria, task.steps[0].text], [['clicks'], '1.1 Load test; a thousand beds']);
  assert.deepEqual(story.criteria, ['opens']);
  assert.ok(story.description.includes('**Out of scope:**\n- motors'));
});

test.run();
