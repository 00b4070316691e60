import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { partOf } from '../../plan/origins.js';
import type { Plan } from '../../plan/plan.js';
import { idOfPlan } from '../../record/local/folders.js';
import { ownersOf } from './split.js';
import { draftProjects } from './projects.js';

/** A project's owner is the first letter of its name. */
async function split(
  uses: Record<string, string[]>,
  { due = Object.keys(uses), most = 50, earlier = [], folder = 'fix' } = {},
) {
  const projects = Object.entries(uses).map(([name, dependencies]) => ({
    name,
    root: name,
    tags: [],
    dependencies,
    targets: {},
  }));
  const { plans } = await draftProjects(folder, earlier, {
    ...{ instruction: 'Fix it', measure: 'count {projectRoot}', selected: projects },
    graph: new Map(projects.map((project) => [project.name, project])),
    split: { most, owners: new Map(projects.map(({ name }) => [name, name[0] === 'x' ? '' : `@shop/${name[0]}`])) },
    run: async (_, { name }) => ({ value: Number(due.includes(name)) }),
  });
  return plans;
}

const shown = (plans: Plan[]) =>
  plans.map((plan) =>
    `${plan.path}: ${plan.phases.map(({ project }) => project)} < ${partOf(plan).waitsFor}`
      .replaceAll('fix/', '')
      .trim(),
  );

test('no two plans share a branch, although a long folder name leaves only a few digits to tell them apart', async () => {
  const uses = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`a${at}`, []]));
  const plans = await split(uses, { most: 1, folder: 'campaigns/swap-the-old-router-with-the-new-one' });
  assert.equal(new Set(plans.map(({ path }) => idOfPlan(path))).size, 60);
});

test('each owner gets a plan that waits for its libraries, and owners in a circle take turns', async () => {
  assert.deepEqual(shown(await split({ a1: [], b1: ['a1'], a2: ['b1'], c1: [], c2: ['a2', 'c1'], x1: [] })), [
    'for-a.md: a1 <',
    'for-c.md: c1,c2 < for-a-2.md',
    'unowned.md: x1 <',
    'for-b.md: b1 < for-a.md',
    'for-a-2.md: a2 < for-b.md',
  ]);
});

test("what has become due joins its owner's plan, unless that is full or would have to wait", async () => {
  const uses = { a1: [], a2: [], a3: [], b1: [], b2: ['a1'] };
  const earlier = await split(uses, { due: ['a1', 'b1'] });
  assert.deepEqual(shown(await split(uses, { earlier, most: 2 })), [
    'for-a.md: a1,a2 <',
    'for-b.md: b1 <',
    'for-a-2.md: a3 <',
    'for-b-2.md: b2 < for-a.md',
  ]);
});

test('in any graph, and after a second run, every project has one plan and no plan waits for itself', async () => {
  const names = ['a1', 'a2', 'a3', 'b1', 'b2', 'b3', 'c1', 'c2', 'x1'];
  const edges = fc.array(fc.tuple(fc.constantFrom(...names), fc.constantFrom(...names)), { maxLength: 14 });
  const property = fc.asyncProperty(
    edges,
    fc.subarray(names),
    fc.integer({ min: 1, max: 3 }),
    async (pairs, due, most) => {
      const uses = Object.fromEntries(names.map((name) => [name, pairs.flatMap(([a, b]) => (a === name ? b : []))]));
      const plans = await split(uses, { most, earlier: await split(uses, { due, most }) });
      assert.deepEqual(plans.flatMap(({ phases }) => phases.map(({ project }) => project)).sort(), names);
      const waits = new Map(plans.map((plan) => [plan.path, partOf(plan).waitsFor]));
      for (const { path, phases } of plans) {
        const reached = new Set(waits.get(path));
        for (const each of reached) waits.get(each).forEach((next) => reached.add(next));
        assert.ok(!reached.has(path) && phases.length <= most);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test('CODEOWNERS is read as GitHub reads it', () => {
  const text = String.raw`# All
*  @all
*.js @js # Scripts
/build/logs/ @logs
docs/* docs@example.com
apps/ @apps
/apps/free
**/tmp @tmp
/my\ (lib)/ @a @b
!/libs @never
/libs/[ab] @never
/libs/a not-an-owner`;
  const expected = {
    'libs/a/x.md': '@all',
    'Build/logs/x.js': '@js',
    'build/logs/deep/x.js': '@logs',
    'docs/x.md': 'docs@example.com',
    'docs/deep/x.md': '@all',
    'deep/apps/.env': '@apps',
    'apps/free/x.js': '',
    'a/b/tmp/x': '@tmp',
    'my (lib)/x': '@a @b',
  };
  const files = Object.keys(expected);
  assert.deepEqual(Object.fromEntries(ownersOf(text, files, files)), expected);
  const owners = ownersOf(text, ['.', 'lib'], ['a.md', 'lib/a.js', 'lib/b.js', 'lib/package.json']);
  assert.deepEqual([...owners.values()], ['@all', '@js']);
});

test.run();
