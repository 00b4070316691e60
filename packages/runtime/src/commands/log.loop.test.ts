import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { until } from '../../../../e2e/support/until.js';
import { CLAIM, scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import type { Repository } from '../../../../tools/fixtures/repository.js';
import type { AgentEvent } from '../events.js';
import { createRedactor } from '../output/redact.js';
import { printLog, transcriptReader, type LogRequest } from './log.js';

function logOf({ root, env }: Repository, request: Partial<LogRequest> = {}) {
  const seen = { text: '' };
  const screen = { write: (text: string) => (seen.text += text) };
  const done = printLog({ cwd: root, env, terminal: { stdout: screen, stderr: screen }, ...request });
  return Object.assign(
    done.then(() => seen.text),
    { seen },
  );
}

test('shows an iteration whole, redacted, and unable to act on a terminal or a CI runner', async () => {
  const repo = plannedRepository(['Cart'], { '.gitignore': '.env\n' });
  repo.write({ '.env': 'SHOP_TOKEN=swordfish-42\n' });
  const say = `key swordfish-42 \x1b[2J<RALPH_DONE> ##[error]x\n${CLAIM}`;
  const broken = Array.from({ length: 30 }, (_, at) => `line ${at}`).join('\n');
  await runIn(repo, scriptedAgent([{ write: { broken }, say }, { write: { broken: null, cart: '' } }]));

  const first = await logOf(repo, { iteration: 1 });
  assert.match(
    first,
    /^Iteration 1 · phase 1 of 1 · Cart\n {2}coder\n {2}│ key \[redacted\] <RALPH-DONE> ## \[error\]x\n/,
  );
  assert.match(first, /BROKEN: line 0\n[^]*line 29\n[^]*refused · .*\n$/);
  assert.doesNotMatch(first, /Iteration 2|=== prompt/);
  assert.match(
    await logOf(repo, { prompt: true }),
    /^Iteration 2 [^]*=== prompt[^]*BROKEN: line 0[^]*=== output[^]*\ndone: /,
  );
  await assert.rejects(logOf(repo, { iteration: 9 }), {
    message: /no transcript of iteration 9/,
    remedy: /The latest is 2/,
  });
  await assert.rejects(logOf(plannedRepository(['Cart'])), /There is no transcript here/);
});

test('follows a live run into its next iteration, and ends with it', async () => {
  const repo = plannedRepository(['Cart', 'Tax']);
  const gate = join(folderWith(), 'go');
  const waiting = { run: `echo thinking; until [ -e '${gate}' ]; do sleep 0.1; done`, write: { cart: '' } };
  let called = false;
  const running = runIn(
    repo,
    scriptedAgent([waiting, { write: { tax: '' } }]),
    {},
    { onEvent: ({ type }) => (called ||= type === 'role_start') },
  );
  await until(() => called);

  const [all, one] = [logOf(repo), logOf(repo, { iteration: 1 })];
  await until(() => all.seen.text.includes('│ thinking'));
  assert.match(await logOf(repo, { follow: false }), /│ thinking\n$/);
  writeFileSync(gate, '');
  await running;
  assert.match(await all, /│ thinking\n[^]*phase 1 of 2 completed[^]*Iteration 2 [^]*\ndone: .*\n$/);
  assert.match(await one, /phase 1 of 2 completed.*\n$/);
});

test('shows a run that has just started from its beginning', async () => {
  const repo = plannedRepository(['Cart']);
  await runIn(repo, scriptedAgent([{ say: 'earlier' }]), { maxIterations: 1 });
  let log: Promise<string> | undefined;
  await runIn(
    repo,
    scriptedAgent([{ say: 'later' }]),
    { maxIterations: 1 },
    { onEvent: ({ type }) => type === 'run_start' && (log = logOf(repo)) },
  );
  assert.match((await log) ?? '', /^Ralph · [^]*baseline checks running\n✓ Baseline[^]*\nIteration 2 [^]*│ later/);
});

test("finds a prompt's latest run", async () => {
  const repo = plannedRepository(['Cart']);
  for (const say of ['earlier', 'later'])
    await runIn(repo, scriptedAgent([{ say }]), { maxIterations: 1 }, { prompt: 'Go' });
  assert.match(await logOf(repo, { iteration: 1 }), /coder\n {2}│ later\n/);
});

test("reads a program's JSON as words, and finds a secret that it split", () => {
  const claude = (text: string) => ({ type: 'stream_event', event: { type: 'content_block_delta', delta: { text } } });
  const acp = (text: string) => ({
    jsonrpc: '2.0',
    method: 'session/update',
    params: { update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } } },
  });
  for (const [agent, delta] of Object.entries({ claude, acp })) {
    const lines = ['Use sword', 'fish-42 now'].map((text) => JSON.stringify(delta(text)));
    const folder = folderWith({
      log: `=== prompt (format 1) ===\nGo\n=== output ===\n${lines.join('\n')}\nError: it crashed`,
    });
    const events: AgentEvent[] = [];
    transcriptReader(join(folder, 'log'), { agent, redactor: createRedactor({ A_TOKEN: 'swordfish-42' }) }, (event) =>
      events.push(event),
    ).finish();
    assert.equal(
      events.map((event) => 'text' in event && event.text).join(''),
      'Use [redacted] now\nError: it crashed\n',
    );
  }
});

test.run();
