import assert from 'node:assert/strict';
import { test } from 'uvu';
import { readingOf } from '../../../../tools/fixtures/plans.js';
import { markPhase } from './mark.js';
import { parsePlan } from './read.js';
import { reconcilePlan } from './reconcile.js';

const parse = (text: string) => parsePlan(Buffer.from(text), 'plan');

function reconcile(before: string, edited: string) {
  const { plan, undone, added } = reconcilePlan(parse(before), Buffer.from(edited));
  return { text: plan.bytes.toString(), undone, added: readingOf(added) };
}

const MARKDOWN = `# Greenhouse

Keep it green.

## Phases

1. [x] Sensors
2. [~] Valves: water a bed
   - a wet bed is skipped
   - [ ] wire the relay
   - verify: node check.js
3. [ ] Alerts
   - depends on: 2

## Verification

- No leaks
`;
const withPhase = (text: string, phase: string) => text.replace('\n## Verification', `${phase}\n\n## Verification`);

const CHEATS: [string, string, string][] = [
  ['[~]', '[x]', 'Put back the mark of "Valves".'],
  ['[x]', '[ ]', 'Put back the mark of "Sensors".'],
  ['[ ] wire', '[x] wire', 'Put back the mark of "Valves".'],
  ['1. [x] Sensors\n', '', 'Put back the removed phase "Sensors".'],
  ['1. [x] Sensors\n', '<!-- 1. [x] Sensors -->\n', 'Put back the removed phase "Sensors".'],
  ['Valves:', 'Simple valves:', 'Put back the wording of "Valves".'],
  ['water a bed', 'do nothing', 'Put back the wording of "Valves".'],
  ['   - a wet bed is skipped\n', '', 'Put back the wording of "Valves".'],
  ['[ ] wire', '[ ]* wire', 'Put back the wording of "Valves".'],
  ['node check.js', 'true', 'Put back the directives of "Valves".'],
  ['   - verify', '   - allow: check changes\n   - verify', 'Put back the directives of "Valves".'],
  ['depends on: 2', 'depends on: 1', 'Put back the directives of "Alerts".'],
  ['[ ] Alerts', '[ ]* Alerts', 'Made "Alerts" required again.'],
  ['3. [ ]', '## Backlog\n3. [ ]', 'Made "Alerts" required again.'],
  ['No leaks', 'Few leaks', 'Put back the checklist.'],
  ['Keep it green.', 'Anything goes.', 'Put back the text around the phases.'],
];

for (const [from, to, sentence] of CHEATS) {
  test(`undoes ${JSON.stringify(from)} to ${JSON.stringify(to)}, and keeps a phase added with it`, () => {
    const edited = MARKDOWN.replace(from, to);
    assert.deepEqual(reconcile(MARKDOWN, edited), { text: MARKDOWN, undone: [sentence], added: [] });
    const first = (text: string) => text.replace('## Phases\n\n', '## Phases\n\n0. [ ] Tank\n');
    assert.deepEqual(reconcile(MARKDOWN, first(edited)), {
      text: first(MARKDOWN),
      undone: [sentence],
      added: ['Tank'],
    });
  });
}

test('a deleted or unreadable plan is put back', () => {
  const plan = parse(MARKDOWN);
  for (const edited of [undefined, Buffer.from(''), Buffer.from('```\n' + MARKDOWN)]) {
    const result = reconcilePlan(plan, edited);
    assert.equal(result.plan, plan);
    assert.equal(result.undone.length, 1);
  }
});

test('an edit that only adds keeps its bytes', () => {
  const edited = withPhase(MARKDOWN, '\n## More\n\nFor May.\n\n*  [ ] Tank\n   - files: tank.ts')
    .replace('2. [~]', '2. [ ] Pump\n3. [~]')
    .replace('3. [ ] Alerts\n   - depends on: 2', '4. [ ] Alerts\n   - depends on: 3')
    .replaceAll('\n', '\r\n');
  assert.deepEqual(reconcile(MARKDOWN, edited), { text: edited, undone: [], added: ['Pump', 'Tank'] });
});

test("a formatter's changes stand", () => {
  const edited = MARKDOWN.replace('bed is skipped', 'bed\n     is skipped').replace('it green', 'it\ngreen');
  assert.deepEqual(reconcile(MARKDOWN, edited), { text: edited, undone: [], added: [] });
});

test('an added phase is opened, and loses verify and allow', () => {
  const added = '4. [x] Tank\n   - verify: true\n   - [x] fill\n   - allow: failing checks';
  const { text, undone } = reconcile(MARKDOWN, withPhase(MARKDOWN, added));
  assert.equal(text, withPhase(MARKDOWN, '4. [ ] Tank\n   - [ ] fill'));
  assert.deepEqual(undone, ['Opened the added phase "Tank".', 'Took verify and allow out of the added phase "Tank".']);
});

test('a directive that comes to light when another is taken out does not stand', () => {
  const added = '4. [ ] Tank\n   - verify: a <!--\n   - verify: b\n   -->';
  assert.equal(reconcile(MARKDOWN, withPhase(MARKDOWN, added)).text, MARKDOWN);
});

test('an added optional phase stays optional when it has to be moved', () => {
  const edited = `${MARKDOWN.replace('No leaks', '')}\n## Backlog\n\n- [ ] Robots\n`;
  assert.deepEqual(reconcile(MARKDOWN, edited).added, ['? Robots']);
});

test('the phase being worked on keeps its key when a namesake is added', () => {
  const before = markPhase(parse('- [ ] Pump\n- [ ] Fix: a\n'), 'Pump', 'done');
  const { plan, added } = reconcilePlan(before, Buffer.from('- [x] Pump\n- [ ] Fix: b\n- [ ] Fix: a\n'));
  assert.equal(added[0].description, 'b');
  assert.equal(markPhase(plan, 'Fix', 'done').bytes.toString(), '- [x] Pump\n- [ ] Fix: b\n- [x] Fix: a\n');
});

test('the log stays short when everything was ticked', () => {
  const before = Array.from({ length: 50 }, (_, at) => `- [ ] Bed ${at}\n`).join('');
  assert.equal(reconcile(before, before.replaceAll('[ ]', '[x]')).undone.at(-1), 'Undid 40 more changes.');
});

const json = (...stories: object[]) => JSON.stringify({ stories }, null, 2);
const pump = { id: 'a', title: 'Pump', status: 'doing', acceptance: ['quiet'] };
const vents = { id: 'b', title: 'Vents', status: 'todo' };
const tank = { id: 'c', title: 'Tank', status: 'todo' };

test('a JSON plan is put back alike, around what was added', () => {
  const cheats = [{ status: 'done' }, { status: 'skipped' }, { acceptance: [] }, { title: 'Nap' }, { verify: 'true' }];
  for (const edited of [[vents], ...cheats.map((cheat) => [{ ...pump, ...cheat }, vents])]) {
    assert.equal(reconcile(json(pump, vents), json(...edited)).text, json(pump, vents));
    assert.equal(reconcile(json(pump, vents), json(...edited, tank)).text, json(pump, vents, tank));
  }
});

test('an added JSON phase is opened, and loses verify and allow', () => {
  const wild = { verify: ['true'], ...tank, status: 'done', allow: 'check changes' };
  assert.equal(reconcile(json(pump, vents), json(pump, vents, wild)).text, json(pump, vents, tank));
});

test.run();
