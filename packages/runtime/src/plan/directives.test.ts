import assert from 'node:assert/strict';
import { test } from 'uvu';
import { parsePlan } from './read.js';
import { reconcilePlan } from './reconcile.js';

const parse = (text: string) => parsePlan(Buffer.from(text), 'plan');
const phaseWith = (...bullets: string[]) => parse(['1. [ ] A', ...bullets].join('\n   - ')).phases[0]!;

test('project: is kept as a criterion too, since it may name no project', () => {
  const { project, criteria } = phaseWith('project: `@shop/cart`');
  assert.deepEqual({ project, criteria }, { project: '@shop/cart', criteria: ['project: `@shop/cart`'] });
});

test('measure: counts only as one code span', () => {
  assert.equal(phaseWith('measure: `grep -c any a.ts`').measure, 'grep -c any a.ts');
  assert.equal(phaseWith('measure: `` echo `wc -l < a` ``').measure, 'echo `wc -l < a`');
  for (const prose of ['measure: the time to first byte', 'measure: `p95` under load', 'measure:', 'measure: ``']) {
    const { measure, criteria } = phaseWith(prose);
    assert.deepEqual({ measure, criteria }, { measure: undefined, criteria: [prose] });
  }
});

test('a second measure is refused with its line', () => {
  assert.throws(() => phaseWith('measure: `a`', 'measure: `b`'), /plan:3: a second "measure:"/);
});

test('migration: counts only as package:name in backticks', () => {
  assert.equal(phaseWith('migration: `@nx/js:update-22`').migration, '@nx/js:update-22');
  assert.equal(phaseWith('migration: `0042_users.sql`').migration, undefined);
  assert.equal(phaseWith('migration: db:seed').migration, undefined);
});

test('a JSON plan has the same directives', () => {
  const tasks = [
    { title: 'A', passes: false, project: 'cart', measure: '`wc -l < todo`', migration: '`nx:one`' },
    { title: 'B', passes: false, measure: 'conversion rate' },
  ];
  const [a, b] = parse(JSON.stringify({ tasks })).phases;
  assert.deepEqual([a?.project, a?.measure, a?.migration, b?.measure], ['cart', 'wc -l < todo', 'nx:one', undefined]);
});

test('an edited measure is put back', () => {
  const before = '1. [ ] A\n   - measure: `wc -l < todo`\n';
  const { plan, undone } = reconcilePlan(parse(before), Buffer.from(before.replace('wc -l < todo', 'echo 0')));
  assert.deepEqual([plan.bytes.toString(), undone], [before, ['Put back the directives of "A".']]);
});

test('a phase that is added while an agent runs brings no command of its own', () => {
  const edited = '1. [ ] A\n2. [ ] B\n   - measure: `echo 0`\n   - migration: `nx:one`\n';
  assert.equal(reconcilePlan(parse('1. [ ] A\n'), Buffer.from(edited)).plan.bytes.toString(), '1. [ ] A\n2. [ ] B\n');

  const a = { title: 'A', passes: false };
  const json = JSON.stringify([a, { title: 'B', passes: false, measure: '`echo 0`' }]);
  const { added } = reconcilePlan(parse(JSON.stringify([a])), Buffer.from(json));
  assert.deepEqual(
    added.map(({ title, measure }) => [title, measure]),
    [['B', undefined]],
  );
});

test.run();
