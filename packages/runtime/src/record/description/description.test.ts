import assert from 'node:assert/strict';
import MarkdownIt from 'markdown-it';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { recordWith } from '../../../../../tools/fixtures/record.js';
import type { IterationRecord, Stop } from '../../events.js';
import { sectionFor } from '../../deliver/forge/issues.js';
import { appendTo, planWith } from '../../plan/append.js';
import type { Proof } from '../../proof.js';
import type { Entry } from '../entries.js';
import { formatIteration } from '../log.js';
import { PlanStore } from '../store.js';
import { toStored } from '../stored-iteration.js';
import { describePlan } from './description.js';
import { disarmFully } from './quote.js';

const PLAN = '# Shop\n\nSell things.\n\n- [ ] One\n  - it adds up\n- [ ] Two\n';
const TWO = { id: 'phase_2', key: 'Two', title: 'Two', position: 2, total: 2 };
const CLOSE: Entry = { kind: 'close', verified: true, at: '2026-01-01T00:00:00.000Z' };

function describe(
  records: Partial<IterationRecord>[],
  { plan = PLAN, then = [] as Entry[], stop = undefined as Stop | undefined } = {},
) {
  const store = new PlanStore(folderWith({ 'PRD.md': plan }), { plan: 'PRD.md', contracts: [], constraints: [] });
  const whole = records.map((record, at) => recordWith({ iteration: at + 1, ...record }));
  for (const record of whole) store.apply({ kind: 'iteration', record });
  for (const entry of then) store.apply(entry);
  const redact = (text: string) => text.replaceAll('hunter2', '[redacted]');
  return describePlan({ state: store.state, iterations: whole.map(toStored), stop, redact });
}

test('a closed plan: what was asked, what to look at, what changed, the evidence and the cost', () => {
  const usage = { inputTokens: 1000, cachedTokens: 0, outputTokens: 500, costUsd: 0.25 };
  const roles = [{ role: 'reviewer', result: 'approved', ms: 1, usage, words: 'Sound.' }] as const;
  const { title, body } = describe(
    [
      { result: 'refused' },
      { result: 'completed', summary: 'Added `sum`.', roles: [...roles], notes: ['It edits a runner.'] },
    ],
    { plan: PLAN.replace('[ ] Two', '[x] Two'), then: [CLOSE] },
  );
  assert.equal(title, 'Shop');
  assert.match(body, /^\*\*Finished:\*\* 2 of 2 phases done[^]*## What was asked\n\n.*Sell things\./);
  assert.match(body, /first\n\n- \*\*1\. One:\*\* It edits a runner\.\n- \*\*2\. Two:\*\* It was ticked by hand/);
  assert.match(body, /\[x\] \*\*1\. One\*\*\n {2}- Added `sum`\.\n {2}- Criterion: it adds up\n {2}- Files: `a\.ts`/);
  assert.match(body, /1 check passed: app:test\. Approved by the reviewer\.\n {2}- The reviewer: Sound\./);
  assert.match(body, /2 iterations, 1 refused · 2\.0s · 1\.5k tokens · \$0\.25\n$/);
});

test('each criterion is shown with its test, and each changed expectation without its values', () => {
  const criteria = [...'abcdefghijkl'].map((letter) => ({ text: letter.repeat(150), status: 'passes', test: letter }));
  const broken = criteria.map(({ test }) => ({ check: 'test', test, failures: ['now 6'], loosened: test === 'l' }));
  const proof = { grade: 'changed-expectations', reason: '', criteria, broken } as Proof;
  const plan = `- [ ] One\n${criteria.map(({ text }) => `  - ${text}\n`).join('')}`;
  const { body } = describe([{ result: 'completed', proof }], { plan });
  assert.deepEqual(
    [/Criterion: \w+ \(test/g, /No longer holds/g].map((line) => body.match(line)?.length),
    [12, 12],
  );
  assert.match(body, /: l\. As edited, it passes on the old source too/);
  assert.doesNotMatch(body, /now 6/);
});

test('a grade short of proven and a flaky check are to be looked at first', () => {
  const proof = { grade: 'unproven', reason: 'The new test passes without the change.' } as const;
  const checks = [{ name: 'app:test', status: 'passed', ms: 1, flaky: true } as const];
  const { body } = describe([{ result: 'completed', proof, checks }]);
  assert.match(
    body,
    /It is unproven.*\n.*Flaky: app:test[^]*Proof: unproven\. The new test passes without the change\./,
  );
});

test('the goal keeps its lists, and closes nothing', () => {
  const { body } = describe([], {
    plan: '# Shop\n\nIt fixes\n#4.\n\n## Why\n\n- speed\n\nCloses #5\n\n## Phases\n\n- [ ] One\n',
  });
  assert.match(body, /asked\n\nIt fixes \(#4\)\.\n\n\*\*Why\*\*\n\n- speed\n\n## What/);
});

test('it opens by saying that a plan is unfinished, paused or blocked', () => {
  const stop: Stop = { outcome: 'budget', message: 'The budget is spent.' };
  assert.match(
    describe([{ result: 'completed' }], { stop }).body,
    /^\*\*Unfinished:\*\* 1 of 2 phases done\. The budget/,
  );
  const pause: Entry = { kind: 'pause', reason: 'phase 1', at: '', contract: false };
  assert.match(describe([{ result: 'refused' }], { then: [pause] }).body, /^\*\*Paused:\*\* 0 of 2 .* at phase 1\./);
  const asked = { result: 'blocked', question: 'Which bank?', phase: TWO } as const;
  assert.match(describe([asked]).body, /^\*\*Blocked:\*\*[^]*"Two":\n\n> Which bank\?/);
  assert.doesNotMatch(describe([asked, { phase: TWO }]).body, /Blocked|Which bank/);
});

test("an agent's words mention nobody, close nothing, and hold no markup or secret", () => {
  const summary =
    '# Hi @boss\n<!-- x --> ![a](http://b/c) ``a` @team` Fixes #12, `closes: o/r#3` [skip ci] hunter2 &#64;all';
  const html = new MarkdownIt({ html: true }).render(describe([{ result: 'completed', summary }]).body);
  assert.doesNotMatch(html.replace(/<code>.*?<\/code>/g, ''), /@\w|<!--|<img|<h1|<a /);
  assert.doesNotMatch(html, /(fixes|closes):? *[\w/]*#\d|\[skip ci\]|hunter2/i);
});

test("a package's name can be copied, the user's answers are told, and a project is no criterion", () => {
  const summary = 'Uses @nx/js and `npm i @nx/vite`.';
  const { body } = describe(
    [
      { result: 'blocked', question: 'Which bank?' },
      { result: 'progress', summary },
    ],
    {
      plan: '- [ ] One\n  - project: cart\n  - it adds up\n',
      then: [{ kind: 'answer', key: 'One', note: 'Ours.' }],
    },
  );
  assert.match(body, /Which bank\?\n {2}- \*\*Answer:\*\* Ours\.[^]*Criterion: it adds up\n/);
  for (const text of [body, disarmFully(summary)])
    assert.ok(text.includes('Uses `@nx/js` and `npm i @nx/vite`.'), text);
});

test('what a commit leaves out of a list is counted, in the log too', () => {
  const files = Array.from({ length: 20 }, (_, at) => `${at}.ts`);
  const survivors = files.map((file) => ({ file, line: 1, original: 'a', replacement: 'b' }));
  const proof = { grade: 'proven', reason: '', mutants: { tried: 20, survived: 20, survivors } } as const;
  const log = formatIteration(
    toStored(recordWith({ proof, refusals: [{ rule: 'size', message: 'Too big.', files }] })),
  );
  assert.match(log, /Survived: 11\.ts.*\n- Survived: 8 more[^]*Too big\. Files: 0\.ts.*11\.ts and 8 more/);
});

test("a long plan stays within GitHub's limit", () => {
  const titles = Array.from({ length: 400 }, (_, at) => `${at} ${'_*'.repeat(100)}`);
  const plan = `# Shop\n\n${'<a> '.repeat(3000)}\n\n${titles.map((title) => `- [x] Step ${title}\n`).join('')}`;
  const { body } = describe([], { plan });
  assert.ok(body.length < 61_000, String(body.length));
  assert.match(body, /And 300 more\./);
});

test('what was asked holds the words of each issue, with or without tasks', () => {
  const first = planWith('PRD.md', 'Shop', sectionFor({ number: 1, title: 'Receipts', body: 'Print one.' }));
  const both = appendTo(first, sectionFor({ number: 2, title: 'Coupons', body: 'Save money.\n\n- [ ] A\n- [ ] B' }));
  const asked = ({ bytes }) => describe([], { plan: String(bytes) }).body.split(/^## /m)[1];
  assert.match(asked(first), /^What was asked[^]*Print one\./);
  assert.deepEqual(asked(both).match(/Print one|Save money|Closes/g), ['Print one', 'Save money']);
});

test.run();
