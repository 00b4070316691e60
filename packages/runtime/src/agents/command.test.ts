import assert from 'node:assert/strict';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { ask } from '../../../../tools/fixtures/request.js';
import { chooseAgent } from './choose.js';
import { commandAgent } from './command.js';
import { MESSAGE_LIMIT } from './tail.js';

test('standard output is the message, and standard error only reaches the transcript', async () => {
  const heard = await ask(commandAgent('cat; echo aside >&2'), { systemPrompt: { text: 'Be brief.', mode: 'append' } });
  assert.equal(heard.message, 'Be brief.\n\nDo it.');
  assert.equal(heard.events.map((event) => (event.type === 'agent_text' ? event.text : '')).join(''), heard.message);
  assert.ok(heard.transcript.includes('aside'));
  assert.equal(heard.error, undefined);
});

test('of one endless line only the end is kept', async () => {
  const endless = commandAgent("head -c 50000000 /dev/zero | tr '\\0' x; printf end");
  const { message } = await ask(endless, { onEvent() {}, onOutput() {} });
  assert.equal(message.length, MESSAGE_LIMIT);
  assert.ok(message.endsWith('xend'));
});

test('a failing command is a fault, whatever it prints', async () => {
  const { error } = await ask(commandAgent('echo 429 rate limit; echo 401 Unauthorized >&2; exit 7'));
  assert.deepEqual(error, { reason: 'fault', message: 'The command exited with code 7: 401 Unauthorized' });
});

test('a command that is missing or not executable is a failure to start', async () => {
  const cwd = folderWith({ 'plain.txt': 'text' });
  for (const command of ['no-such-program', './plain.txt']) {
    assert.equal((await ask(commandAgent(command), { cwd })).error?.reason, 'start', command);
  }
});

test('an abort is no error, and keeps what was said', async () => {
  const controller = new AbortController();
  const request = { signal: controller.signal, onEvent: () => controller.abort() };
  const { message, error } = await ask(commandAgent('echo half; sleep 600'), request);
  assert.deepEqual([message, error], ['half\n', undefined]);
});

test('extra arguments stay single words', async () => {
  const agent = chooseAgent({ agentCommand: "printf '[%s]'", agentArg: ['a b', "$(echo 'c')"] }, {});
  assert.equal((await ask(agent)).message, "[a b][$(echo 'c')]");
});

test.run();
