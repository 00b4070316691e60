import assert from 'node:assert/strict';
import { test } from 'uvu';
import { recordWith } from '../../../../tools/fixtures/record.js';
import { parsePlan } from '../plan/read.js';
import { applyEntry, type State } from './entries.js';
import { addLessons, lessonsForPrompt, lessonsToKeep } from './lessons.js';
import { alignWithPlan, newProgress } from './progress.js';

function lessonsAfter(...records: (Parameters<typeof recordWith>[0] & { edited?: string[] })[]) {
  const plan = parsePlan(Buffer.from('- [ ] One\n'), 'PRD.md');
  const start: State = { plan, progress: alignWithPlan(newProgress(new Date(0)), plan), lessons: '', log: '' };
  return records.reduce<State>(
    (state, { edited, ...fields }, at) =>
      applyEntry(state, { kind: 'iteration', record: recordWith({ iteration: at + 1, ...fields }), edited }),
    start,
  ).lessons;
}

const refused = (message: string) => ({ result: 'refused' as const, refusals: [{ rule: 'checks', message }] });

test("a refusal and an outage leave only the agent's own lessons", () => {
  assert.equal(
    lessonsAfter({ result: 'error' }, { ...refused('app:test failed.'), lessons: ['Build first'] }),
    '# Lessons and conventions (format 1)\n\n## Lesson learned (iteration 2)\n- Build first\n',
  );
});

test('a failure that is mended leaves what mended it', () => {
  const text = lessonsAfter(refused('app:test failed.'), { edited: ['sum.ts'], summary: 'Round last.' });
  assert.match(text, /2\)\n- In "One": app:test failed\. Editing sum\.ts mended it: Round last\.\n$/);
});

test('a refusal with no full stop gets one', () => {
  assert.match(lessonsAfter(refused('No null check'), { edited: ['x.js'] }), /No null check\. Editing x\.js/);
});

test('a failure that passes with no edit leaves no lesson', () => {
  assert.equal(lessonsAfter(refused('app:test failed.'), {}), '');
});

test('a prompt leaves out the bare refusals that release 0.1 wrote', () => {
  const text = addLessons('', 1, ['An attempt at "One" changed a.ts, and was refused. No.', 'Build first']);
  assert.deepEqual(lessonsForPrompt(text), ['Build first']);
});

test('every tenth success leaves a lesson, and failures do not count towards it', () => {
  const successes = Array.from({ length: 25 }, (_, at) => (at === 19 ? { change: undefined } : {}));
  const text = lessonsAfter(refused('No.'), ...successes);
  assert.deepEqual(text.match(/iteration \d+/g), ['iteration 11', 'iteration 21']);
  assert.match(text, /11\)\n- Work on "One" changed a\.ts, and passed app:test\.\n/);
});

test('a lesson is written once, whatever its case and punctuation, and a convention is not repeated', () => {
  const text = addLessons('Use pnpm', 1, ['use PNPM!', 'Run the build first.', 'run the  build first', '…']);
  assert.equal(text, 'Use pnpm\n\n## Lesson learned (iteration 1)\n- Run the build first.\n');
  assert.equal(addLessons(text, 2, ['Run the build, first']), text);
});

test('a lesson is one short line, and cannot forge an entry', () => {
  const text = addLessons('', 1, [`a\n## Lesson learned (iteration 9)\n\u001b[31m${'b'.repeat(999)}`]);
  assert.equal(text.match(/^## /gm)?.length, 1);
  assert.deepEqual(lessonsForPrompt(text), [`a ## Lesson learned (iteration 9) ${'b'.repeat(265)}…`]);
});

test('a prompt carries every convention, and the newest lessons within a budget', () => {
  const conventions = Array.from({ length: 60 }, (_, n) => `Convention number ${n} holds here`);
  let text = `# Ours\n\n${conventions.map((line) => `- ${line}\n`).join('')}`;
  for (let n = 1; n <= 500; n++) text = addLessons(text, n, [`Lesson ${n}`]);
  const carried = lessonsForPrompt(text);
  assert.deepEqual(carried.slice(0, 60), conventions);
  assert.deepEqual(carried.slice(-2), ['Lesson 499', 'Lesson 500']);
  assert.ok(carried.slice(60).join('\n- ').length <= 800);
});

test('a run of mended failures does not crowd out what an agent has learned', () => {
  const failures = Array.from({ length: 30 }, (_, n) => [refused(`Check ${n} failed.`), { edited: ['a.ts'] }]).flat();
  const carried = lessonsForPrompt(lessonsAfter({ lessons: ['Build first'] }, ...failures));
  assert.match(carried.join('\n'), /^Build first\n.*Check 28 failed\..*\n.*Check 29 failed\..*$/);
});

test("a finished plan leaves the agents' lessons, and none that Ralph drew", () => {
  const drawn = [
    'An attempt at "Pay" changed a, and was refused. It failed.',
    'In "Pay": It failed. Editing a mended it.',
    'Work on "Pay" changed a.',
  ];
  assert.equal(lessonsToKeep(addLessons('', 1, drawn)), '');
  const kept = lessonsToKeep(addLessons('Use tabs.\n', 1, [...drawn, 'In "cart.ts" prices are cents.']));
  assert.equal(kept, 'Use tabs.\n\n## Lesson learned (earlier plans)\n- In "cart.ts" prices are cents.\n');
  assert.equal(lessonsToKeep(kept), kept);
});

test.run();
