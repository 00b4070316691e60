import assert from 'node:assert/strict';
import { test } from 'uvu';
import { parsePlan } from '../../plan/read.js';
import { alignWithPlan, newProgress } from '../../record/progress.js';
import { campaignStatusOf } from './status.js';

function stateOf(text: string, histories: object[] = []) {
  const plan = parsePlan(Buffer.from(text), 'plan.md');
  const progress = alignWithPlan(newProgress(new Date()), plan);
  return {
    plan,
    progress: { ...progress, phases: progress.phases.map((each, at) => ({ ...each, ...histories[at] })) },
  };
}

test('a plan with no project and no measure is no campaign, and its iterations are not read', () => {
  assert.equal(
    campaignStatusOf(stateOf('- [ ] A'), () => assert.fail()),
    null,
  );
});

test('projects stand above those that they wait for, and only accepted work moves the measure', () => {
  const phases = [' ] app\n  - depends on: lib, base', 'x] base', ' ] lib\n  - depends on: base', ' ] other'];
  const text = phases.map((line) => `- [${line}\n  - project: ${/\] (\w+)/.exec(line)[1]}\n`).join('');
  const state = stateOf(text, [
    { measure: { first: 1, now: 1 } },
    { measure: { first: 5, now: 0 } },
    { measure: { first: 4, now: 4 }, tries: 1, refusal: 'No.' },
  ]);
  const iterations = [
    ['base', 'progress', 5, 2],
    ['base', 'completed', 2, 0],
    ['lib', 'refused', 4, 1],
  ].map(([key, result, before, after], at) => ({
    iteration: at + 1,
    phase: { key },
    result,
    measure: { before, after },
  }));
  const { projects, measure } = campaignStatusOf(state, () => iterations);
  assert.deepEqual(
    projects.map(({ name, state, level }) => `${name} ${state} ${level}`),
    ['app waiting 3', 'base done 1', 'lib failing 2', 'other ready 1'],
  );
  assert.deepEqual([measure.first, ...measure.history.map(({ total }) => total), measure.now], [10, 7, 5, 5]);
});

test.run();
