import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import { APPROVE, CLAIM, scriptedAgent } from '../../../../../tools/fixtures/agent.js';
import { writeFiles } from '../../../../../tools/fixtures/folder.js';
import { attemptsIn, plannedRepository, runIn, type Ran } from '../../../../../tools/fixtures/loop.js';
import type { Agent, AgentReply, AgentRequest } from '../../agents/agent.js';
import { finishPlan } from '../../commands/finish/finish.js';
import type { Clock } from '../../session/request.js';

const NOW = Date.UTC(2030, 0, 1);
const HOUR = 3_600_000;

type Step = Partial<AgentReply> & { write?: Record<string, string> };

const USAGE = { inputTokens: 900, cachedTokens: 400, outputTokens: 100, costUsd: 0.25 };
const FAULT: Step = { error: { reason: 'fault', message: 'Overloaded' } };
const claim = (file: string): Step => ({ write: { [file]: file }, message: CLAIM, usage: USAGE });
const limit = (resetsAt?: number): Step => ({
  error: { reason: 'rate-limit', message: 'Slow down', resetsAt: resetsAt ? new Date(resetsAt) : undefined },
});

/** Takes one step for each call. The last repeats. */
function agentOf(...steps: Step[]): Agent & { requests: AgentRequest[] } {
  const requests: AgentRequest[] = [];
  return {
    name: 'steps',
    reports: { tokens: true, dollars: true },
    requests,
    async call(request) {
      const { write, ...reply } = steps[Math.min(requests.push(request), steps.length) - 1];
      writeFiles(request.cwd, write ?? {});
      return { message: '', ...reply };
    },
  };
}

/** Only a wait moves it on. With `holds`, a wait then lasts until it is interrupted. */
function clockOf({ holds = false } = {}): Clock & { slept: number[] } {
  const slept: number[] = [];
  return {
    slept,
    now: () => slept.reduce((sum, ms) => sum + ms, NOW),
    async sleep(ms, signal) {
      slept.push(ms);
      if (holds && !signal.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve));
    },
  };
}

function screen() {
  const stream = { text: '', write: (text: string) => (stream.text += text) };
  return { stdout: stream, stderr: stream };
}

const waitsOf = ({ events }: Ran) => events.flatMap((event) => (event.type === 'wait' ? event : []));

test('a rate limit waits for its reset and 30 s, or else 5 minutes, and costs no iteration and no failure', async () => {
  const repo = plannedRepository(['One']);
  const [agent, clock, terminal] = [agentOf(limit(NOW + HOUR), limit(), claim('a')), clockOf(), screen()];
  const limits = { maxIterations: 1, stopOnError: 1, maxFailures: 1 };
  const ran = await runIn(repo, undefined, limits, { agent, clock, terminal });

  assert.deepEqual([ran.outcome, ran.iterations], ['done', 1]);
  assert.deepEqual(clock.slept, [HOUR + 30_000, 300_000]);
  assert.deepEqual(
    waitsOf(ran).map(({ reason, until }) => `${reason} ${until}`),
    ['rate-limit 2030-01-01T01:00:30.000Z', 'rate-limit 2030-01-01T01:05:30.000Z'],
  );
  assert.match(terminal.stdout.text, /steps: Slow down/);
  assert.ok(!repo.has('failure.json'));
});

test("a reviewer's rate limit repeats the review alone", async () => {
  const agent = agentOf(claim('a'), limit(), { message: APPROVE });
  const roles = ['coder', 'reviewer'] as const;
  const ran = await runIn(plannedRepository(['One']), undefined, { roles: [...roles] }, { agent, clock: clockOf() });
  assert.equal(ran.outcome, 'done');
  assert.deepEqual(
    agent.requests.map(({ env, access }) => `${env.RALPH_ROLE} ${access}`),
    ['coder write', 'reviewer read', 'reviewer read'],
  );
});

test('--no-rate-limit-wait fails at once, and names the reset', async () => {
  const repo = plannedRepository(['One']);
  const [agent, clock] = [agentOf(limit(NOW + HOUR)), clockOf()];
  const ran = await runIn(repo, undefined, { rateLimitWait: false }, { agent, clock });
  assert.deepEqual([ran.outcome, ran.exitCode, agent.requests.length, clock.slept], ['agent-error', 1, 1, []]);
  assert.match(ran.remedy ?? '', /after 2030-01-01T01:00:00/);
  assert.deepEqual(repo.subjects(), ['start']);
});

test('waits total six hours at most', async () => {
  const [agent, clock] = [agentOf(limit(NOW + 4 * HOUR), limit(NOW + 7 * HOUR)), clockOf()];
  const ran = await runIn(plannedRepository(['One']), undefined, {}, { agent, clock });
  assert.deepEqual([ran.outcome, clock.slept], ['agent-error', [4 * HOUR + 30_000]]);
});

test('the timeout and a cancel each end a wait, and keep the work that came before the limit', async () => {
  const step = { ...limit(NOW + HOUR), write: { half: 'done' } };
  for (const outcome of ['timeout', 'cancelled']) {
    const repo = plannedRepository(['One']);
    const cancel = new AbortController();
    const ran = await runIn(repo, undefined, outcome === 'timeout' ? { timeout: '10m' } : {}, {
      agent: agentOf(step),
      clock: clockOf({ holds: true }),
      signal: cancel.signal,
      onEvent: ({ type }) => type === 'wait' && outcome === 'cancelled' && cancel.abort(),
    });
    assert.equal(ran.outcome, outcome);
    assert.equal(repo.git('show', `${attemptsIn(repo)[0]}:half`), 'done');
    assert.equal(repo.git('status', '--porcelain'), '');
  }
});

test('faults back off, a good call starts the count again, and --stop-on-error ends the run', async () => {
  const repo = plannedRepository(['One', 'Two']);
  const [agent, clock] = [agentOf(FAULT, claim('a'), FAULT), clockOf()];
  const ran = await runIn(repo, undefined, { stopOnError: 4 }, { agent, clock });
  assert.deepEqual([ran.outcome, ran.exitCode, ran.phasesFinished], ['agent-error', 1, 1]);
  assert.match(ran.message, /failed 4 times in a row/);
  assert.deepEqual(clock.slept, [2000, 2000, 4000, 8000]);
  assert.ok(waitsOf(ran).every(({ reason }) => reason === 'back-off'));
  assert.match(ran.notices, /steps: Overloaded/);
});

test('a claim from a call that then failed counts for nothing', async () => {
  const repo = plannedRepository(['One']);
  const ran = await runIn(repo, undefined, { stopOnError: 1 }, { agent: agentOf({ ...claim('a'), ...FAULT }) });
  assert.equal(ran.outcome, 'agent-error');
  assert.match(repo.read('PRD.md'), /\[ \] One/);
});

test('a refused login and a failure to start stop the run at once, with the remedy', async () => {
  for (const reason of ['login', 'start'] as const) {
    const agent = agentOf({ error: { reason, message: 'No.', remedy: 'Do this.' } });
    const { outcome, message, remedy } = await runIn(plannedRepository(['One']), undefined, {}, { agent });
    assert.deepEqual([outcome, message, remedy, agent.requests.length], ['agent-error', 'steps: No.', 'Do this.', 1]);
  }
});

test('denied tools are named on the screen, in the log and in the reason for stopping', async () => {
  const repo = plannedRepository(['One']);
  const agent = agentOf({ message: 'I could not.', deniedTools: ['Write', 'Bash'] });
  const ran = await runIn(repo, undefined, { stopOnNoChanges: 2 }, { agent });
  for (const text of [ran.notices, repo.read('ralph_log.md'), ran.message]) assert.match(text, /denied Write, Bash/);
  assert.match(ran.remedy ?? '', /permission/);
});

test('usage is told for each call, each phase and the run', async () => {
  const repo = plannedRepository(['One', 'Two']);
  const review = { message: APPROVE, usage: { ...USAGE, inputTokens: 400, costUsd: 0.125 } };
  const agent = agentOf({ ...claim('a'), message: 'Half done.' }, claim('b'), review, claim('c'), review);
  const terminal = screen();
  const ran = await runIn(repo, undefined, { roles: ['coder', 'reviewer'] }, { agent, terminal });

  assert.deepEqual(ran.usage, { inputTokens: 3500, cachedTokens: 2000, outputTokens: 500, costUsd: 1 });
  const log = repo.read('ralph_log.md');
  assert.match(log, /coder: claimed in .* 1000 tokens, \$0\.2500\n- reviewer: approved in .* 500 tokens, \$0\.1250/);
  assert.match(log, /Spent: .*2500 tokens, \$0\.6250 on this phase/);
  assert.match(log, /Spent: .*1500 tokens, \$0\.3750 on this phase; 4000 tokens, \$1\.0000 in this run/);
  assert.match(terminal.stdout.text, /reviewer: approved · .* · 500 tokens · \$0\.13/);
  assert.match(
    terminal.stdout.text,
    /1\. One .* 2\.5k +\$0\.63\n.*2\. Two .* 1\.5k +\$0\.38\n.* Total .* 4\.0k +\$1\.00/,
  );
});

test('a budget stops the run after the iteration that reaches it, and the next run goes on', async () => {
  for (const budget of [{ maxTokens: 1500 }, { maxCost: 0.5 }]) {
    const repo = plannedRepository(['One', 'Two', 'Three']);
    const agent = agentOf(claim('a'), claim('b'), claim('c'));
    const first = await runIn(repo, undefined, budget, { agent });
    assert.deepEqual([first.outcome, first.exitCode, first.phasesFinished], ['budget', 4, 2]);
    assert.match(first.message, /2000 tokens of a budget of 1500|\$0\.50 of a budget of \$0\.5/);
    assert.equal((await runIn(repo, undefined, budget, { agent })).outcome, 'done');
  }
});

test('calls that end in a rate limit count against the budget too', async () => {
  const agent = agentOf({ ...limit(), usage: USAGE });
  const ran = await runIn(plannedRepository(['One']), undefined, { maxCost: 0.5 }, { agent, clock: clockOf() });
  assert.deepEqual([ran.outcome, agent.requests.length], ['budget', 2]);
});

/** Reports `usage` as it goes, and then hangs until it is ended. */
function hanging(usage: AgentReply['usage'], meanwhile = async () => {}): Agent & { requests: AgentRequest[] } {
  const { requests, ...agent } = agentOf();
  async function call(request: AgentRequest) {
    requests.push(request);
    if (usage) for (const told of [{ ...usage, inputTokens: 1 }, usage]) request.onUsage?.(told);
    await meanwhile();
    if (!request.signal.aborted) await once(request.signal, 'abort');
    return { message: '', usage };
  }
  return { ...agent, requests, call };
}
const UNPRICED = { inputTokens: 5_000_000, cachedTokens: 0, outputTokens: 0 };

test('a call that times out before it names its dollars counts by its tokens', async () => {
  const agent = hanging(UNPRICED);
  const ran = await runIn(plannedRepository(['One']), undefined, { maxCost: 1, iterationTimeout: '1s' }, { agent });
  assert.deepEqual([ran.outcome, agent.requests.length], ['budget', 1]);
  assert.match(ran.notices, /that is an estimate/);
});

test("a call that reports nothing counts at the pace of the agent's others, and with no other it ends the run", async () => {
  const agent = hanging(undefined);
  const blind = await runIn(plannedRepository(['One']), undefined, { maxTokens: 9, iterationTimeout: '1s' }, { agent });
  assert.deepEqual([blind.outcome, agent.requests.length], ['budget', 1]);
  assert.match(blind.message, /did not report/);

  const [steps, clock] = [agentOf(claim('a'), { message: 'Silent about its cost.' }), clockOf()];
  const call: Agent['call'] = (request) => clock.sleep(HOUR, request.signal).then(() => steps.call(request));
  const paced = await runIn(
    plannedRepository(['One', 'Two']),
    undefined,
    { maxCost: 0.5 },
    { agent: { ...steps, call }, clock },
  );
  assert.deepEqual(
    [paced.outcome, steps.requests.length, paced.usage],
    ['budget', 2, { inputTokens: 1800, cachedTokens: 800, outputTokens: 200, costUsd: 0.5 }],
  );
});

test('the daily budget knows what a call has reported before it ends, as after a kill', async () => {
  const repo = plannedRepository(['One'], { 'b/PRD.md': '- [ ] Two\n' });
  const cancel = new AbortController();
  let other: Ran | undefined;
  const agent = hanging(UNPRICED, async () => {
    other = await runIn(repo, undefined, { plan: 'b/PRD.md', maxDailyTokens: 100 }, { agent: agentOf(claim('b')) });
    cancel.abort();
  });
  await runIn(repo, undefined, { plan: 'PRD.md' }, { agent, signal: cancel.signal });
  assert.match(other?.message, /Used 5000000 tokens of a daily budget/);
});

test('a finished plan still counts against the daily budget of a new clone', async () => {
  const repo = plannedRepository(['One']);
  const agent = agentOf(claim('a'), claim('b'));
  await runIn(repo, undefined, {}, { agent });
  await finishPlan({ cwd: repo.root, env: repo.env, tidy: true });
  repo.commit('Plan again', { 'PRD.md': '- [ ] Two\n' });
  repo.git('clone', '--quiet', '--depth=1', `file://${repo.root}`, '.git/clone');
  for (const root of [repo.root, `${repo.root}/.git/clone`]) {
    const { message } = await runIn({ root, env: repo.env }, undefined, { maxDailyCost: 0.25 }, { agent });
    assert.match(message, /Spent \$0\.25 of a daily budget/);
  }
});

test('a budget that could never fire is refused before any call', async () => {
  const repo = plannedRepository(['One']);
  const agent = { ...agentOf(claim('a')), reports: { tokens: true, dollars: false } };
  const priced = await runIn(repo, undefined, { maxCost: 5 }, { agent });
  assert.deepEqual([priced.exitCode, agent.requests.length], [2, 0]);
  assert.match(`${priced.message} ${priced.remedy}`, /steps reports no dollars.*--max-tokens/);
  assert.match((await runIn(repo, scriptedAgent([]), { maxTokens: 5 })).message, /command reports no tokens/);
  assert.deepEqual(repo.subjects(), ['start']);
});

test('a diff too large for a prompt is handed over as a readable file', async () => {
  const steps = agentOf({ write: { big: 'a line\n'.repeat(10_000) }, message: CLAIM }, { message: APPROVE });
  const read: string[][] = [];
  const call: Agent['call'] = (request) => {
    read.push((request.readable ?? []).map((file) => readFileSync(file, 'utf8')));
    return steps.call(request);
  };
  await runIn(plannedRepository(['One']), undefined, { roles: ['coder', 'reviewer'] }, { agent: { ...steps, call } });
  assert.deepEqual(read[0], []);
  assert.match(read[1][0], /^\+a line$/m);
});

test('--no-streaming keeps what the agent prints to the transcript', async () => {
  const agent = scriptedAgent([{ write: { a: 'a' }, say: `Chatter. ${CLAIM}` }]);
  const { events } = await runIn(plannedRepository(['One']), agent, { streaming: false });
  assert.ok(!events.some(({ type }) => type.startsWith('agent_')));
  const [transcript] = events.flatMap((event) => (event.type === 'role_start' ? event.transcript : []));
  assert.match(readFileSync(transcript, 'utf8'), /Chatter/);
});

test.run();
