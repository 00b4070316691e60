import assert from 'node:assert/strict';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { openPlans } from './open-plans.js';

test('only judged work earns another round, and only while a plan is open', async () => {
  const repository = plannedRepository(['One', 'Two']);
  const place = { cwd: repository.root, env: repository.env };
  const isAgainAfter = async (step) => {
    const { plans: previous } = await openPlans(place);
    await runIn(repository, scriptedAgent([step]), { maxIterations: 1 });
    return (await openPlans({ ...place, previous })).again;
  };

  assert.equal(await isAgainAfter({ exit: 1 }), false, 'an outage');
  assert.equal(await isAgainAfter({ say: '<blocked>No database.</blocked>' }), false, 'a blocked agent');
  assert.equal(await isAgainAfter({ say: 'Thinking.' }), false, 'no change');
  assert.equal(await isAgainAfter({ write: { broken: 'x' } }), true, 'a refusal');
  assert.equal(await isAgainAfter({ write: { broken: null, 'one.txt': 'x' } }), true, 'a finished phase');
  assert.equal(await isAgainAfter({ write: { 'two.txt': 'x' } }), false, 'the end');
  assert.deepEqual((await openPlans(place)).plans, []);
});

test.run();
