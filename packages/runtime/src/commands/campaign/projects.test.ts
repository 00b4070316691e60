import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { markPhase } from '../../plan/mark.js';
import { readyPhases, type Plan } from '../../plan/plan.js';
import { parsePlan } from '../../plan/read.js';
import { forerunnersOf, runsAlone } from '../../work/campaign.js';
import { orderProjects } from './order.js';
import { draftProjects, usualNameOf } from './projects.js';

const graphOf = (uses: Record<string, string[]>) =>
  new Map(
    Object.entries(uses).map(([name, dependencies]) => [
      name,
      { name, root: `libs/${name}`, tags: [], dependencies, targets: {} },
    ]),
  );

async function draft(
  uses: Record<string, string[]>,
  given: { instruction?: string; counts?: Record<string, number>; earlier?: Plan } = {},
) {
  const { instruction = 'Fix {projectRoot}', counts, earlier } = given;
  const graph = graphOf(uses);
  const { plans } = await draftProjects('plan.md', earlier ? [earlier] : [], {
    ...{ instruction, graph, selected: [...graph.values()], measure: counts && 'count `pwd` {projectRoot}' },
    run: async (_, { name }) => ({ value: counts?.[name] ?? 0 }),
  });
  return plans[0];
}

const needsIn = ({ phases }: Plan) =>
  phases.map(({ project, done, dependsOn }) => {
    const needs = dependsOn.map((key) => phases.find((phase) => phase.key === key).project);
    return `${done ? 'x ' : ''}${project} < ${needs.join(' ')}`.trim();
  });

test('a project waits for its libraries, through those that are at 0, and a circle goes one by one', async () => {
  const uses = { app: ['mid'], mid: ['ping'], ping: ['pong'], pong: ['ping', 'base'], base: [], other: [] };
  const plan = await draft(uses, { counts: { app: 1, ping: 1, pong: 1, base: 1, other: 1 } });
  assert.deepEqual(needsIn(plan), ['base <', 'other <', 'ping < base', 'pong < ping', 'app < pong']);
  assert.deepEqual([plan.phases[0].measure, plan.phases[0].description], ['count `pwd` libs/base', '> Fix libs/base']);
});

test('in any graph, of two projects of which one uses the other, one waits, and outside a circle it is the user', () => {
  const edges = fc.array(fc.tuple(fc.nat(7), fc.nat(7)), { maxLength: 14 });
  const reach = (from: string, next: (name: string) => readonly string[]) => {
    const found = new Set(next(from));
    for (const name of found) next(name).forEach((each) => found.add(each));
    return found;
  };
  const property = fc.property(edges, fc.subarray([...'01234567']), (pairs, chosen) => {
    const uses = Object.fromEntries(
      [...'01234567'].map((name) => [name, pairs.flatMap(([a, b]) => (`${a}` === name ? `${b}` : []))]),
    );
    const order = orderProjects(graphOf(uses), new Set(chosen));
    const places = [...order.keys()];
    const isUser = (a: string, b: string) => reach(a, (name) => uses[name]).has(b);
    const waits = (a: string, b: string) => reach(a, (name) => order.get(name)).has(b);
    assert.deepEqual(places.toSorted(), chosen);
    for (const [a, b] of chosen.flatMap((one) => chosen.flatMap((other) => (one === other ? [] : [[one, other]])))) {
      if (waits(a, b)) assert.ok(isUser(a, b) && places.indexOf(a) > places.indexOf(b));
      else if (isUser(a, b)) assert.ok(isUser(b, a) && waits(b, a));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a chain of 10,000 projects is put in order', () => {
  const uses = Object.fromEntries(Array.from({ length: 10_000 }, (_, n) => [`p${n}`, n > 0 ? [`p${n - 1}`] : []]));
  assert.deepEqual(
    [...orderProjects(graphOf(uses), new Set(['p9999', 'p0']))],
    [
      ['p0', []],
      ['p9999', ['p0']],
    ],
  );
});

test('odd project names are read back, also as dependencies', async () => {
  const names = ['@shop/ui', 'drag-and-drop', 'com.shop:core', '2', 'none', 'my lib', 'task1', 'a_b_'];
  const plan = await draft({ ...Object.fromEntries(names.map((name) => [name, []])), top: names });
  assert.deepEqual(plan.phases.map(({ project }) => project).sort(), [...names, 'top'].sort());
  assert.equal(plan.phases.at(-1).dependsOn.length, names.length);
});

for (const instruction of [
  'Step one: use `x`, *never* _y_ [P] (optional)',
  '# Backlog\n\n- [ ] one\n- verify: rm -r src\n- allow: failing checks\n```\n<!-- open',
  'US-1: 严格模式\r\n\r\n1. [x] done',
  '???',
]) {
  test(`an instruction stays text: ${JSON.stringify(instruction)}`, async () => {
    const plan = await draft({ a: [], b: ['a'] }, { instruction });
    assert.deepEqual(needsIn(plan), ['a <', 'b < a']);
    assert.deepEqual(
      plan.phases.flatMap(({ verify, steps, allow }) => [...verify, ...steps, ...Object.values(allow).filter(Boolean)]),
      [],
    );
    assert.ok(runsAlone(plan, plan.phases[0]));
    assert.equal(forerunnersOf(markPhase(plan, plan.phases[0].key, 'done'), plan.phases[1]).length, 1);
    assert.deepEqual((await draft({ a: [], b: ['a'] }, { instruction, earlier: plan })).bytes, plan.bytes);
  });
}

test('a second run adds what is due, opens what has risen, and keeps the edits and line endings', async () => {
  const uses = { app: ['lib'], lib: [], old: [], kept: [] };
  const first = await draft(uses, { counts: { app: 1, old: 1, kept: 1 } });
  const text = `${first.bytes}\n## Notes\n\nMine.\n`.replace(/\[ \](?= old| kept)/g, '[x]').replaceAll('\n', '\r\n');
  const second = await draft(uses, { counts: { lib: 2, old: 1 }, earlier: parsePlan(Buffer.from(text), 'plan.md') });
  assert.deepEqual(needsIn(second), ['app < lib', 'x kept <', 'old <', 'lib <']);
  assert.match(second.bytes.toString(), /^([^\r\n]*\r\n)+Mine\.\r\n$/);
});

test('a project whose phase was struck through stays out, and nothing waits for it', async () => {
  const [uses, counts] = [
    { app: ['lib'], lib: [] },
    { app: 1, lib: 1 },
  ];
  const text = String((await draft(uses, { counts })).bytes).replace('lib - Fix PROJECT', '~~$&~~');
  const plan = await draft(uses, { counts, earlier: parsePlan(Buffer.from(text), 'plan.md') });
  assert.deepEqual([String(plan.bytes), readyPhases(plan).map(({ project }) => project)], [text, ['app']]);
});

test('another plan in the file is left alone, and so is a measured one without its measure', async () => {
  const earlier = await draft({ a: [] }, { counts: { a: 1 } });
  await assert.rejects(draft({ a: [] }, { earlier, instruction: 'Something else' }), /holds another plan/);
  await assert.rejects(draft({ a: [] }, { earlier }), /have a measure/);
});

test('instructions that differ only past their title get files of their own', () => {
  assert.equal(usualNameOf('Turn on strict in {project}.'), 'turn-on-strict');
  assert.notEqual(usualNameOf('Tidy up. Use tabs.'), usualNameOf('Tidy up. Use spaces.'));
});

test.run();
