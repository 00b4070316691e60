import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { ask } from '../../../../tools/fixtures/request.js';
import type { AgentRequest } from './agent.js';
import { Call } from './call.js';
import { programAgent, tolerate, type Program } from './program.js';
import { claude } from './programs/claude.js';
import { codex } from './programs/codex.js';
import { copilot } from './programs/copilot.js';
import { gemini } from './programs/gemini.js';
import { opencode } from './programs/opencode.js';

/** A stand-in that prints these lines and then runs `after`, for what the real programs cannot be made to do. */
function replay(
  program: Program,
  lines: unknown[],
  after = '',
  request: Partial<AgentRequest> = {},
  args: string[] = [],
) {
  const output = lines.map((line) => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`).join('');
  const folder = folderWith({ output, agent: `#!/bin/sh\ncat "$(dirname "$0")/output"\n${after}\n` });
  return ask(programAgent(program, join(folder, 'agent'), args), request);
}

const DONE = { type: 'result', subtype: 'success', is_error: false, result: 'Done.' };
const retry = (status: number, delay = 500) => ({
  type: 'system',
  subtype: 'api_retry',
  error: 'failed',
  error_status: status,
  retry_delay_ms: delay,
});

test('unknown and broken lines stay in the transcript, and do no harm', async () => {
  const odd = ['Update available', '{"cut', '{}', '{"type":"new"}', '{"type":"assistant"}', '{"type":"stream_event"}'];
  const { message, error, transcript } = await replay(claude, [...odd, DONE]);
  assert.deepEqual([message, error], ['Done.', undefined]);
  assert.ok(transcript.startsWith(odd.join('\n')));
});

test("Claude's billing error is one in any words, and extra usage sets no reset", async () => {
  const failed = (status: number) => ({ ...DONE, is_error: true, result: 'No.', api_error_status: status });
  const billing = { type: 'assistant', error: 'billing_error', message: { content: [] } };
  assert.equal((await replay(claude, [billing, failed(400)])).error?.reason, 'billing');

  const info = { status: 'rejected', resetsAt: 4e9, isUsingOverage: true };
  const { error } = await replay(claude, [{ type: 'rate_limit_event', rate_limit_info: info }, failed(429)]);
  assert.deepEqual(error, { reason: 'rate-limit', message: 'No.', resetsAt: undefined });
});

test('no line of any shape crashes an adapter, or yields an ill-formed event or count', () => {
  const types = fc.constantFrom(
    ...'stream_event assistant user system rate_limit_event result message_start content_block_delta'.split(' '),
    ...'item.completed turn.completed turn.failed error agent_message command_execution file_change'.split(' '),
    ...'assistant.message tool.execution_start tool.execution_complete session.error model.call_failure'.split(' '),
    ...'text tool_use tool_result step_finish message'.split(' '),
  );
  const keys = 'event message content delta item usage error data part state tokens stats text output result'.split(
    ' ',
  );
  const shape = (value: fc.Arbitrary<unknown>) =>
    fc.record({ type: types, ...Object.fromEntries(keys.map((key) => [key, value])) }, { requiredKeys: ['type'] });
  const leaf = fc.jsonValue({ maxDepth: 1 });
  const property = fc.property(shape(fc.oneof(leaf, shape(leaf))), (line) => {
    for (const program of [claude, codex, copilot, opencode, gemini] as Program[]) {
      const call = new Call(program, {
        onEvent: ({ type, ...rest }) =>
          assert.ok(
            Object.values(rest).every((value) => ['string', 'boolean'].includes(typeof value)),
            type,
          ),
      });
      tolerate(() => program.onLine(line as never, call));
      assert.ok(Object.values(call.close().usage ?? {}).every(Number.isFinite));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test('errors that the model or a tool speaks of are no errors', async () => {
  const words = 'HTTP 429 rate limit. 401 Unauthorized: invalid API key.';
  const tool = { type: 'user', message: { content: [{ type: 'tool_result', content: words, is_error: true }] } };
  assert.equal((await replay(claude, [tool, { ...DONE, result: words }])).error, undefined);
  assert.equal((await replay(claude, [tool], `echo '${words}' >&2; exit 1`)).error?.reason, 'fault');
});

test('exit code 0 without a result is a fault', async () => {
  const { error } = await replay(claude, [{ type: 'system', subtype: 'init' }]);
  assert.deepEqual(error, { reason: 'fault', message: 'The program exited unfinished with code 0.' });
});

test('an exit before any event is a failure to start, or to log in', async () => {
  const { error } = await replay(claude, [], 'echo "error: unknown option" >&2; exit 1');
  assert.equal(error?.reason, 'start');
  assert.ok((error?.message ?? '').includes('unknown option'));
  const noKey = await replay(gemini, [], 'echo "You must specify the GEMINI_API_KEY variable." >&2; exit 41');
  assert.equal(noKey.error?.reason, 'login');
});

test('one refused token is left to the program to renew, and a second ends the call', async () => {
  assert.equal((await replay(claude, [retry(401), DONE])).error, undefined);
  assert.equal((await replay(claude, [retry(401), retry(401)], 'sleep 600')).error?.reason, 'login');
});

test('a short rate limit is left to the program, and a long one ends the call', async () => {
  assert.equal((await replay(claude, [retry(429, 5000), DONE])).error, undefined);
  const began = Date.now();
  const { error } = await replay(claude, [retry(429, 3_600_000)], 'sleep 600');
  assert.ok(error?.reason === 'rate-limit' && Number(error.resetsAt) >= began + 3_600_000);
});

test("a subscription's announced reset belongs to the rate limit that follows", async () => {
  const announced = { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: 2_000_000_000 } };
  const failed = { ...DONE, is_error: true, api_error_status: 429, result: 'Limit reached' };
  const { error } = await replay(claude, [announced, failed], 'exit 1');
  assert.deepEqual(error, { reason: 'rate-limit', message: 'Limit reached', resetsAt: new Date(2_000_000_000_000) });
});

test("a subagent's text is not the message", async () => {
  const delta = (text: string, parent: string | null) => ({
    type: 'stream_event',
    parent_tool_use_id: parent,
    event: { type: 'content_block_delta', delta: { text } },
  });
  assert.equal((await replay(claude, [delta('Mine.', null), delta('Theirs.', 'toolu_1')])).message, 'Mine.');
});

test("the user's arguments come last, and their sandbox replaces Ralph's", async () => {
  const { transcript } = await replay(codex, [], 'echo "$@"', {}, ['--sandbox=danger-full-access']);
  assert.ok(transcript.endsWith(' --sandbox=danger-full-access\n'));
  assert.equal(transcript.split('--sandbox').length, 2);
});

test('the file of a system prompt is gone after the call', async () => {
  const systemPrompt = { text: 'Be brief.', mode: 'replace' } as const;
  const { transcript } = await replay(gemini, [], 'echo "$GEMINI_SYSTEM_MD"; cat "$GEMINI_SYSTEM_MD"', {
    systemPrompt,
  });
  const [file = '', text] = transcript.split('\n');
  assert.equal(text, 'Be brief.');
  assert.ok(!existsSync(file));
});

test("Codex's profile is gone after the call, and gives way to the user's own", async () => {
  const home = folderWith();
  const request = { effort: 'high', access: 'read', env: { PATH: process.env.PATH, CODEX_HOME: home } } as const;
  const ours = await replay(codex, [], 'echo "$@"; cat "$CODEX_HOME"/ralph-*.config.toml', request);
  assert.match(ours.transcript, /--profile=ralph-\S+\nmodel_reasoning_effort="high"$/);
  assert.deepEqual(readdirSync(home), []);
  const theirs = await replay(codex, [], 'echo "$@"', request, ['--profile=mine']);
  assert.match(theirs.transcript, /git-repo-check (?!.*ralph-).*--config=model_reasoning_effort="high" --profile=mine/);
});

test.run();
