import assert from 'node:assert/strict';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';

test('a resumed run counts on towards a raised limit, and afresh towards the one that stopped it', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent([{ say: 'More to do.' }]);
  const numbers = () => agent.calls().map(({ env }) => Number(env.RALPH_ITERATION));
  const first = await runIn(repo, agent, { maxIterations: 1, checkpointFile: 'run.json' }, { prompt: 'Work' });
  assert.deepEqual([first.outcome, first.next], ['max-iterations', 'ralph resume --checkpoint-file run.json']);

  await runIn(repo, agent, {}, { resumeFrom: 'run.json' });
  assert.deepEqual(numbers(), [1, 2]);
  const last = await runIn(repo, agent, { maxIterations: 2 }, { resumeFrom: 'run.json' });
  assert.deepEqual([last.outcome, numbers()], ['max-iterations', [1, 2, 3]]);
});

test.run();
