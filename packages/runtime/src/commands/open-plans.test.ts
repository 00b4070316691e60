import { test } from 'uvu';
import * as assert from 'uvu/assert';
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

  assert.is(await isAgainAfter({ exit: 1 }), false, 'an outage');
  assert.is(await isAgainAfter({ say: '<blocked>No database.</blocked>' }), false, 'a blocked agent');
  assert.is(await isAgainAfter({ say: 'Thinking.' }), false, 'no change');
  assert.is(await isAgainAfter({ write: { broken: 'x' } }), true, 'a refusal');
  assert.is(await isAgainAfter({ write: { broken: null, 'one.txt': 'x' } }), true, 'a finished phase');
  assert.is(await isAgainAfter({ write: { 'two.txt': 'x' } }), false, 'the end');
  assert.equal((await openPlans(place)).plans, []);
});

test.run();
