import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../../tools/fixtures/folder.js';
import { bareEnv } from '../../../../../tools/fixtures/repository.js';
import { ask } from '../../../../../tools/fixtures/request.js';
import { system } from '../../system/current.js';
import { chooseAgent } from '../choose.js';

/** A stand-in server named `hermes`. `handlers` is source text, laid over those of a server that says nothing. */
function server(handlers: string) {
  const PATH = folderWith({
    hermes: `#!${process.execPath}
      const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
      const update = (update) => send({ method: 'session/update', params: { sessionId: 's', update } });
      const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
      const end = { result: { stopReason: 'end_turn' } };
      let session;
      const handlers = {
        initialize: () => ({ result: { protocolVersion: 1 } }),
        'session/new': (params) => ((session = params), { result: { sessionId: 's' } }),
        ${handlers}
      };
      require('node:readline').createInterface(process.stdin).on('line', (line) => {
        const { id, method, params } = JSON.parse(line);
        const answer = method in handlers ? handlers[method](params) : { error: { code: -32601, message: 'Unknown' } };
        if (answer) send({ id, ...answer });
      });`,
  });
  return { PATH, agent: chooseAgent({ agent: 'hermes', agentArg: [] }, { PATH }) };
}

test('Hermes is started as "hermes acp", and unknown lines only reach the transcript', async () => {
  const { agent } = server(`'session/prompt'() {
    console.log('A banner');
    update({ sessionUpdate: 'something_new' });
    update({ sessionUpdate: 'agent_message_chunk' });
    say(process.argv.slice(2).join(' '));
    return end;
  }`);
  const { message, error, transcript } = await ask(agent);
  assert.deepEqual([message, error], ['acp', undefined]);
  assert.match(transcript, /A banner\n.*something_new/);
});

test("a provider's failure that Hermes sends as its reply is an error", async () => {
  const expected = {
    'HTTP 401: invalid authentication token': 'login',
    'API call failed after 3 retries: HTTP 429 slow down': 'rate-limit',
    'API call failed after 4 retries: Internal server error': 'fault',
    'Billing or credits exhausted: add credits': 'billing',
    'HTTP 401 is handled now. <promise>Done</promise>': undefined,
    'I fixed the HTTP 429.': undefined,
  };
  for (const [text, reason] of Object.entries(expected)) {
    const { agent } = server(`'session/prompt': () => (say(${JSON.stringify(text)}), end)`);
    assert.equal((await ask(agent)).error?.reason, reason, text);
  }
});

test('a server that takes a system prompt gets it apart from the prompt', async () => {
  const { agent } = server(`
    initialize: () => ({ result: { protocolVersion: 1, agentCapabilities: {
      sessionCapabilities: { systemPrompt: { mode: { override: {} } } } } } }),
    'session/prompt': ({ prompt }) => (say(JSON.stringify([session.systemPrompt, prompt[0].text])), end)`);
  const { message } = await ask(agent, { systemPrompt: { text: 'Be brief.', mode: 'replace' } });
  assert.deepEqual(JSON.parse(message), [
    { mode: 'override', content: [{ type: 'text', text: 'Be brief.' }] },
    'Do it.',
  ]);
});

test("errors are classified by the protocol's codes", async () => {
  const reasonOf = async (handlers: string, model?: string) =>
    (await ask(server(handlers).agent, { model })).error?.reason;
  const failing = (code: number) => `() => ({ error: { code: ${code}, message: 'No.' } })`;
  assert.equal(await reasonOf(`'session/new': ${failing(-32000)}`), 'login');
  assert.equal(await reasonOf(`'session/prompt': ${failing(429)}`), 'rate-limit');
  assert.equal(await reasonOf(`'session/prompt': ${failing(-32603)}`), 'fault');
  assert.equal(await reasonOf(`'session/prompt': () => ({ result: { stopReason: 'refusal' } })`), 'fault');
  assert.equal(await reasonOf('', 'a-model-that-cannot-be-set'), 'start');
});

test('a server that dies is a fault, and one that never answers is a failure to start', async () => {
  const dies = await ask(server(`'session/prompt': () => process.exit(3)`).agent);
  assert.deepEqual(dies.error, { reason: 'fault', message: 'The program exited with code 3.' });
  const missing = await ask(chooseAgent({ acpCommand: 'no-such-program', agentArg: [] }, {}));
  assert.equal(missing.error?.reason, 'start');
});

test('an abort ends a server in the middle of a turn', async () => {
  const { PATH } = server(`'session/prompt': () => say(String(process.pid))`);
  const controller = new AbortController();
  const agent = chooseAgent({ acpCommand: join(PATH, 'hermes'), agentArg: [] }, bareEnv());
  const { message, error } = await ask(agent, { signal: controller.signal, onEvent: () => controller.abort() });
  assert.equal(error, undefined);
  assert.ok(!system.isAlive(Number(message)));
});

test.run();
