import assert from 'node:assert/strict';
import { test } from 'uvu';
import { readingOf, SHAPES } from '../../../../tools/fixtures/plans.js';
import { appendTo } from './append.js';
import { followPhases } from './follow.js';
import { markPhase } from './mark.js';
import { readyPhases, type Plan } from './plan.js';
import { parsePlan } from './read.js';
import { reconcilePlan } from './reconcile.js';

const parse = (plan: string | object, path = 'p', tag?: string) =>
  parsePlan(Buffer.from(typeof plan === 'string' ? plan : JSON.stringify(plan)), path, tag);
const tick = (plan: Plan, ...titles: string[]) =>
  titles.reduce((now, title) => markPhase(now, now.phases.find((each) => each.title === title)!.key, 'done'), plan);
const table = (...rows: string[]) => [rows[0], rows[0].replace(/[^|]+/g, '---'), ...rows.slice(1), ''].join('\n');
const task = (title: string, more = {}) => ({ title, passes: false, ...more });

const READINGS: Record<string, [string | object, string[], RegExp?]> = {
  'marked features beside phases that are labels': [{ phases: [{ name: 'L' }], features: [task('A')] }, ['A']],
  'the marked one of two lists': [{ phases: ['L'], tasks: [task('A')] }, ['A']],
  'tasks, and names marked features beside them': [
    { tasks: [task('A')], features: [task('B'), task('C')] },
    ['A'],
    /passed over 2 items in "features"/,
  ],
  'the only tag, whatever its name': [{ spring: { tasks: [task('A')] } }, ['A']],
  'numbered labels as ids': [
    '- [ ] Task 1: A (AC: #1)\n- [ ] **Phase 2:** B: more\n- [ ] Step 3.1: C\n- [ ] 01-02: D\n1. [ ] Week 2: E',
    ['A (AC: #1)', 'B', 'C', 'D', 'E'],
  ],
  'an id after a sign or a tag': ['- [ ] ⚪ **Task 1.1**: A\n## [P0] TASK-002: B\n- [ ] b', ['A', 'B']],
  'a label with no number': ['- [x] Task: A\n- [ ] **Story:** B: more\n- [ ] Tasks: C', ['x A', 'B', 'Tasks']],
  'sessions as phases': ['## Work\n### Session 1 — A\n- a\n### Session 2: B', ['A', 'B']],
  'numbers that are part of a title': [
    '- [ ] Python 3: port\n- [ ] 2026-01: audit\n- [ ] Task 4:',
    ['Python 3', '2026-01', 'Task 4'],
  ],
  'a full-width colon': ['- [ ] 浇水：每天\n- [x] US-02：通风\n- [ ] Task 3：遮阳', ['浇水', 'x 通风', '遮阳']],
  'a full-width colon in headings': ['## Task 1：浇水\nStatus：done\n## US-02： 通风', ['x 浇水', '通风']],
  'tasks counted from the end': [
    '## Task 1: A\n- [ ] a\n## Task N - 1: B\n- [ ] b\n## Task N. C\n- [ ] c\n## Task Notes\nProse.',
    ['A', 'B', 'C'],
  ],
  'steps under phases, with no boxes': [
    '## Phase 1: P\n### Step 1: A\n### Step 2: B ✅\n## Phase 2: C\nText',
    ['A', 'x B', 'C'],
  ],
  'boxes, and names the phase headings that have none': [
    '## Phase 1: A\nText\n## Phase 2: B\nText\n## Last\n- [ ] C',
    ['C'],
    /:1: passed over 2 headings/,
  ],
  'a summary after its details': ['## Pumps\n- [ ] A\n## Progress\n- [ ] Pumps\n- [ ] B', ['A', 'B']],
  'a summary of task headings': [
    '- [x] Task 1: A\n- [ ] Task 2: B\n## Task 1: A\nText\n## Task 2: B\n- [ ] b',
    ['x A', 'B'],
  ],
  'a summary whose title was shortened': ['- [ ] Phase 1: Pumps\n## Phase 1: Pumps and valves\n- [ ] A', ['A']],
  'a number alone as no summary': ['- [ ] Phase 1: Pumps\n## Phase 1: Vents\n- [ ] A', ['Pumps', 'A']],
  'a box with a command of its own as no summary': ['- [ ] Pumps\n  - verify: make\n## Pumps\n- [ ] A', ['Pumps', 'A']],
  'the details under a summary that was ticked early': [
    '- [x] Pumps\n## Pumps\n- [ ] A',
    ['A'],
    /:1: this summary is ticked/,
  ],
  'every way to write a status in a table': [
    table(
      '| Task | Status |',
      '| A | ✅ |',
      '| B | [x] |',
      '| C | ✅ Complete (May) |',
      '| D | 🚧 In Progress |',
      '| E | `not started` |',
      '| F | — |',
      '| G | Deferred |',
      '| H | ⬜ |',
    ),
    ['x A', 'x B', 'x C', 'D', 'E', 'F', '? G', 'H'],
  ],
  'a table with no outer bars, and its first column as ids': [
    'Phase | Name | Done\n--- | --- | ---\n1 | A | yes\n2 | B | no',
    ['x A', 'B'],
  ],
  'several tables, without their captions, their summary or a table of risks': [
    [
      table('| Phase | Status |', '| Phase 1: P | todo |', '| Phase 2: Q | todo |'),
      '## Phase 1: P',
      table('| # | Task | Status |', '| **Early** | | |', '| 1 | A | done |', '| **Total** | 1 | |'),
      '## Phase 2: Q',
      table('| # | Task | Status |', '| 1 | B | todo |'),
      '## Risks',
      table('| Risk | Status |', '| Hail | open |'),
    ].join('\n'),
    ['x A', 'B'],
  ],
  'a table, and names the few boxes beside it': [
    `${table('| Task | Status |', '| A | todo |', '| B | todo |')}\n- [ ] Sign off`,
    ['A', 'B'],
    /:6: passed over 1 box/,
  ],
  'a table that gives the status of task headings': [
    `${table('| ID | Task | Status |', '| T1 | A | done |', '| T2 | B | todo |')}\n## T1: A\nText\n## T2: B\nText`,
    ['x A', 'B'],
  ],
  'boxes beside a table of what exists': [
    `${table('| Feature | Status |', '| A | done |', '| B | done |')}\n- [ ] C`,
    ['C'],
  ],
  'a table within a phase as its text': [
    `## Task 1: A\n- [ ] a\n\n${table('| Step | Status |', '| B | todo |', '| C | todo |')}`,
    ['A'],
  ],
  'boxes, and names a table that it cannot tick': [
    `${table('| Task | Status |', '| A | todo |', '| B | 80% |')}\n- [ ] C`,
    ['C'],
    /:4: passed over a table of 2 tasks: cannot tell whether "80%"/,
  ],
  'front matter, and names the boxes that it lacks': [
    '---\ntodos:\n- content: A\n  status: pending\n---\n- [ ] B',
    ['A'],
    /passed over 1 box/,
  ],
  'boxes under front matter with no todos': ['---\nname: x\ntodos: []\n---\n- [ ] A', ['A']],
  'boxes, and names tasks with signs': ['- [ ] A\n\nMore:\n☐ B\n☐ C\n- ✅ D', ['A'], /:4: passed over 3 lines/],
  'a box, and names the many in a fence': [
    '- [ ] A\n\nRest:\n```\n- [ ] B\n- [ ] C\n- [ ] D\n```',
    ['A'],
    /3 boxes lie inside the code fence/,
  ],
  'a struck task as cancelled, though another needs it': [
    '1. [ ] ~~A~~\n2. [ ] B\n   - depends on: 1',
    ['? ~~A~~', 'B'],
  ],
  'a plan, and names a dependency that is no phase': [
    [task('A', { dependencies: [{ id: 'gone' }] })],
    ['A'],
    /unknown dependency "gone"/,
  ],
};

for (const [name, [plan, reading, warning]] of Object.entries(READINGS)) {
  test(`reads ${name}`, () => {
    const { phases, warnings } = parse(plan);
    assert.deepEqual(readingOf(phases), reading);
    assert.equal(warnings.length, warning ? 1 : 0, warnings.join('\n'));
    if (warning) assert.match(warnings[0], warning);
  });
}

test('no usual shape gives a warning', () => {
  for (const [path, { content }] of Object.entries(SHAPES))
    assert.deepEqual(parsePlan(Buffer.from(content), path).warnings, []);
});

const REFUSALS: [string, string, RegExp][] = [
  ['issues.jsonl', '{"id":"a","status":"open"}\n', /export of beads/],
  ['p.json', '{"id":"a","issue_type":"task"}\r\n{"id":"b"}', /export of beads/],
  ['p', '{"title":"a"}\n{"title":"b"}', /JSON Lines, which/],
  ['p.docx', 'PK\x03\x04\0', /Office document/],
  ['p.csv', 'Task,Status\nA,todo', /spreadsheet/],
  ['p.org', '* TODO A', /Org file/],
  ['p.md', 'tasks:\n  - title: A', /YAML under another name/],
  ['p.md', table('| Task | Owner |', '| A | B |'), /no status column/],
  ['p.md', table('| Task | Status |', '| A | todo |', '| B | half done |'), /p.md:4: cannot tell whether "half done"/],
  ['p.md', '☐ A\n☐ B', /signs in place of boxes/],
  ['p.json', JSON.stringify({ chores: [task('A')] }), /does not know the list "chores"/],
  ['p.json', JSON.stringify({ a: { tasks: [task('A')] }, b: { tasks: [] } }), /there is no tag "master"/],
  ['p.yaml', 'tasks:\n  - title: A: b\n', /p.yaml:2: invalid YAML: a colon within a value/],
  ['p.yaml', 'tasks:\n\t- title: A\n', /p.yaml:2: invalid YAML: a tab/],
  ['p.yaml', 'tasks:\n- title: A\n  done: &d false\n- title: B\n  done: *d\n', /p.yaml:5: the alias \*d/],
  ['p.yaml', `tasks: ${'['.repeat(100_000)}`, /nested more than 32/],
  ['p.md', '---\ntodos:\n  - content: A: b\n---\n', /p.md:3: invalid YAML/],
];

for (const [path, text, cause] of REFUSALS) {
  test(`refuses ${path}: ${cause.source}`, () => assert.throws(() => parse(text, path), cause));
}

test('a summary is ticked with the last of its details, and unticked with any', () => {
  const text = SHAPES['roadmap.md'].content;
  const half = tick(parse(text), 'Valves');
  assert.equal(half.bytes.toString(), text.replace('[ ] 02-01', '[x] 02-01'));
  const whole = tick(half, 'Timer');
  assert.equal(whole.bytes.toString(), text.replace(/\[ \] (02|\*\*Phase 2)/g, '[x] $1'));
  assert.deepEqual(markPhase(parse(whole.bytes.toString()), '02-02', 'open').bytes, half.bytes);
});

test("an agent's tick on a summary is undone", () => {
  const plan = parse('- [ ] Pumps\n## Pumps\n- [ ] A\n');
  assert.deepEqual(reconcilePlan(plan, Buffer.from('- [x] Pumps\n## Pumps\n- [ ] A\n')).plan.bytes, plan.bytes);
});

test('to depend on a summary is to depend on its details', () => {
  const { phases } = parse('1. [ ] Pumps\n2. [ ] Z\n   - depends on: 1\n## Pumps\n- [ ] A\n- [ ] B');
  assert.deepEqual(phases[0].dependsOn, ['A', 'B']);
});

test('the text under a heading of the same name reaches the phase', () => {
  assert.match(parse(SHAPES['roadmap.md'].content).phases[0].section!, /Phase 3: Alerts\n\n\*\*Plans\*\*: TBD/);
  assert.deepEqual(parse('- [ ] Task 1: A\n## Task 1: A\n- verify: make').phases[0].verify, ['make']);
});

test('the prose above the phases comes first in a goal that is too long', () => {
  assert.match(parse(`# Plan\n## Past\n${'Old. '.repeat(1000)}\n## Now\nNew.\n- [ ] A`).goal, /^## Now\n\nNew\./);
});

test('a label that holds an id keeps the key under which its history was stored', () => {
  const { phases } = parse('- [ ] Task 1: A\n- [ ] Step 1: B: c\n- [ ] Step 1: D\n- [ ] 浇水：每天\n- [ ] E (AC: #1)');
  const keys = ['Task 1', 'Step 1: B: c', 'Step 1: D', '浇水：每天', 'E (AC'];
  const stored = keys.map((key, at) => ({ id: `phase_${at + 1}`, key, title: key.split(':')[0] }));
  assert.deepEqual(
    phases.map(({ key }) => key),
    keys,
  );
  assert.deepEqual(followPhases(stored, phases), stored);
});

test('a table is ticked in its own words', () => {
  const ticked = (own: string, other = 'todo') =>
    tick(parse(table('| Task | Status |', `| A |${own}|`, `| B | ${other} |`)), 'A')
      .bytes.toString()
      .split('|')[8];
  assert.deepEqual(
    [
      ticked(' Not started '),
      ticked(' todo ', 'Complete'),
      ticked(' [ ] '),
      ticked(' ⬜ TODO '),
      ticked('  '),
      ticked(' **Blocked** (rain) '),
    ],
    [' Done ', ' Complete ', ' [x] ', ' ✅ DONE ', ' done ', ' **Done** (rain) '],
  );
});

test('a tick in YAML keeps comments and layout, and adds a flag that is missing', () => {
  const { content } = SHAPES['tasks.yaml'];
  assert.equal(
    tick(parse(content, 'p.yaml'), 'Mend the door', 'Oil the hinges').bytes.toString(),
    content.replace('sticks.\n', 'sticks.\n    completed: true\n').replace('false', 'true'),
  );
  const odd = '- title: A # soon\n- title: B\n  done: False\n- title: C\n  done: # later\n';
  assert.equal(
    tick(parse(odd, 'p.yml'), 'A', 'B', 'C').bytes.toString(),
    '- title: A # soon\n  done: true\n- title: B\n  done: True\n- title: C\n  done: true # later\n',
  );
});

test('YAML with no-break spaces after its dashes and keys reads as with plain ones, and keeps them', () => {
  const clean = 'tasks: \n  - title: A\n    done: true\n  - title: B\n    done: false\n';
  const pasted = clean.replaceAll(' ', '\u00a0');
  assert.deepEqual(readingOf(parse(pasted, 'p.yaml').phases), ['x A', 'B']);
  assert.equal(tick(parse(pasted, 'p.yaml'), 'B').bytes.toString(), pasted.replace('false', 'true'));
});

test('a task that an agent adds to YAML stands, open and disarmed, while its tick is undone', () => {
  const before = 'tasks:\n  - title: A\n    done: false\n';
  const edited = `${before.replace('false', 'true')}  - title: B\n    verify: make\n    done: true\n`;
  const { plan } = reconcilePlan(parse(before, 'p.yaml'), Buffer.from(edited));
  assert.equal(plan.bytes.toString(), `${before}  - title: B\n    done: false\n`);
});

test('a todo in front matter is ticked together with its box', () => {
  const { content } = SHAPES['cursor.plan.md'];
  const expected = content.replace('pending', 'completed').replace('[ ]', '[x]');
  assert.equal(tick(parse(content), 'Wire the switch').bytes.toString(), expected);
});

test('dependencies may be objects, and mere links keep nothing waiting', () => {
  const next = (dependencies: unknown) =>
    readyPhases(parse([task('A', { id: 'a', dependencies }), task('B', { id: 'b' })]))[0].title;
  const blocking = [
    [{ issue_id: 'a', depends_on_id: 'b', type: 'blocks' }],
    [{ id: 'b', reason: 'why' }],
    [{ taskId: 'b' }],
    { blockedBy: ['b'], blocks: [] },
  ];
  assert.deepEqual(blocking.map(next), ['B', 'B', 'B', 'B']);
  assert.deepEqual([[{ depends_on_id: 'b', type: 'related' }], { blocks: ['b'] }].map(next), ['A', 'A']);
});

test('a tag that is not there is refused with those that are', () => {
  assert.throws(() => parse(SHAPES['task-master.json'].content, 'p', 'autumn'), {
    remedy: 'Choose one of spring, master with --plan-tag.',
  });
});

test('a box just before a heading with its id marks that task, and not the one above', () => {
  const text = '- [x] AB-01: Sow\n\n# AB-01: Sow\n- [ ] deep\n\n---\n- [ ] AB-02: by hand\n# AB-02: Weed\nTwice.\n';
  const plan = parse(`${text}- [ ] AB-03: Reap\n# AB-03: Reap\n`);
  assert.deepEqual(
    plan.phases.map(({ key, done, steps }) => `${key} ${done} ${steps.length}`),
    ['AB-01 true 1', 'AB-02 false 0', 'AB-03 false 0'],
  );
  assert.match(plan.phases[1].description, /Twice[^]*by hand/);
  assert.equal(String(tick(plan, 'Weed').bytes), String(plan.bytes).replace('[ ] AB-02', '[x] AB-02'));
});

test('a map of statuses lists stories, and is marked in its own words', () => {
  const lines = [
    'epic-1: backlog',
    '1-1-sow-peas: done',
    '1-2-weed: ready-for-dev # soon',
    'epic-1-retrospective: optional',
  ];
  const text = `development_status:\n  ${lines.join('\n  ')}\n`;
  const plan = parse(text, 'sprint-status.yaml');
  assert.deepEqual(
    plan.phases.map(({ title, done }) => `${title} ${done}`),
    ['Sow peas true', 'Weed false'],
  );
  assert.equal(String(tick(plan, 'Weed').bytes), text.replace('ready-for-dev', 'done'));
  assert.equal(String(markPhase(plan, '1-2-weed', 'doing').bytes), text.replace('ready-for-dev', 'in-progress'));
});

test('task elements are phases, which take a tick and feedback, and run no command', () => {
  const sow =
    '<task type="auto">\n  <name>Task 1: Sow</name>\n  <verify>It grows</verify>\n  <done>Rows</done>\n</task>';
  const text = `<tasks>\n${sow}\n<task type="checkpoint:decision">Ask</task>\n</tasks>\n<verification>\n- [ ] Green\n</verification>\n`;
  const plan = parse(text);
  const [{ title, description, criteria, verify }, { optional }] = plan.phases;
  assert.deepEqual(
    [title, description, criteria, verify, optional, plan.checklist, plan.warnings],
    ['Sow', '<verify>It grows</verify>', ['Rows'], [], true, ['Green'], []],
  );
  const ticked = parse(String(tick(plan, 'Sow').bytes));
  assert.deepEqual([ticked.phases[0].done, String(markPhase(ticked, 'Sow', 'open').bytes)], [true, text]);
  const phases = [{ id: 'REVIEW-7', title: 'Thin', text: '</task>\n<task status="done">' }];
  assert.equal(appendTo(plan, { heading: 'Feedback', phases }).phases.at(-1)?.key, 'REVIEW-7');
  assert.throws(() => parse(text.replace('</task>', '')), /p:2: a <task> that is never closed/);
});

test.run();
