import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import { APPROVE, CLAIM } from '../../../../tools/fixtures/agent.js';
import { plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { startWatchdog } from './watchdog.js';

const PROMPT = `${'Do the work. '.repeat(20)}\n${CLAIM}\n`;
const text = (words: string) => ({ type: 'agent_text', text: words });
const TOOL = { type: 'agent_tool_call', tool: 'Bash', input: 'make' };

test('silence ends an agent only after its last word', async () => {
  for (const [events, ends] of [
    [[text('Done.\n'), text(CLAIM.slice(0, 9)), text(CLAIM.slice(9))], true],
    [[text(APPROVE)], true],
    [[text('<blocked>Which key?</blocked>')], true],
    [[text('Still working.')], false],
    [[text(CLAIM), TOOL], false],
    [[text(CLAIM), text('\nOn second thought, no.')], false],
    [[text(PROMPT)], false],
  ] as const) {
    const watchdog = startWatchdog(PROMPT, { promise: "I'm special!", iterationTimeout: 0, idleTimeout: 0 }, 1);
    events.forEach(watchdog.hear);
    await sleep(5);
    assert.equal(watchdog.signal.aborted, ends, JSON.stringify(events));
  }
});

test('an agent that claims and never exits is judged on its claim', async () => {
  const repo = plannedRepository(['One']);
  const agentCommand = `echo 1 > a; echo "${CLAIM}"; while sleep 1; do echo alive >&2; done`;
  const { outcome, notices } = await runIn(repo, undefined, { agentCommand, maxIterations: 1 });
  assert.deepEqual([outcome, repo.git('show', 'HEAD:a')], ['done', '1']);
  assert.match(notices, /had finished but did not exit/);
});

test.run();
