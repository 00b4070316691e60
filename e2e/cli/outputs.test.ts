import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { test } from 'uvu';
import { shellWord } from '../../packages/runtime/src/text/words.js';
import { CLAIM } from '../../tools/fixtures/agent.js';
import { repositoryWith } from '../../tools/fixtures/repository.js';
import { ralphProgram } from '../support/ralph.js';
import { until } from '../support/until.js';
import { coder, eventsIn, exits, gate, plainFolder, planOf, start, testOnBoth } from './runtimes.js';

async function receiver(answer: (response: ServerResponse) => void) {
  const bodies: string[] = [];
  const server = createServer((request, response) => {
    text(request).then(
      (body) => (bodies.push(body), answer(response)),
      () => {},
    );
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { bodies, server, flag: `--webhook=http://127.0.0.1:${(server.address() as AddressInfo).port}/SECRET-PATH` };
}

const work = () => coder({ write: { a: '1' }, say: `STREAMED ${CLAIM}` }).flags;

testOnBoth('standard output, both files and a healthy webhook get the same events, in order', async (ralph) => {
  const place = plainFolder();
  const { bodies, flag } = await receiver((response) => response.end());
  const flags = ['--json', '--json-output=out/events.jsonl', '--log-file=run.log', flag, '--verify-cmd=true'];
  const { stdout } = await exits(0, ralph(place, ['run', 'Go', ...work(), ...flags]));
  const types = eventsIn(stdout).map(({ type }) => type);
  assert.match(types.join(' '), /run_start .*iteration_start .*agent_text .*iteration_end .*run_end$/);
  assert.equal(place.read('out/events.jsonl').trim(), stdout);
  assert.equal(bodies.join('\n'), stdout);
  assert.deepEqual(
    place
      .read('run.log')
      .trim()
      .split('\n')
      .map((line) => line.split(' ')[1]),
    types,
  );
});

testOnBoth('a webhook that never answers holds up neither the loop nor its end', async (ralph) => {
  const { bodies, flag } = await receiver(() => {});
  const { stdout, stderr } = await exits(
    0,
    ralph(plainFolder(), ['run', 'Go', ...work(), flag, '--webhook-timeout=0']),
  );
  assert.match(stdout, /^done: /m);
  assert.match(stderr, /webhook at http:\/\/127.0.0.1:\d+ missed \d+ events/);
  assert.ok(bodies.length <= 2);
});

testOnBoth('a slow webhook is given up on event by event, and the order holds', async (ralph) => {
  const { bodies, flag } = await receiver(() => {});
  const hold = gate();
  const flags = [...coder({ write: { a: '1' }, run: hold.run }).flags, flag, '--webhook-timeout=300ms'];
  const running = ralph(plainFolder(), ['run', 'Go', ...flags, '--json']);
  await hold.reached(running);
  await until(() => bodies.length > 0);
  hold.open();
  const { stdout, stderr } = await exits(0, running);
  assert.match(stderr, /no answer in time/);
  assert.deepEqual(
    bodies,
    stdout.split('\n').filter((line) => bodies.includes(line)),
  );
});

testOnBoth('a dead webhook is a warning that keeps its path secret', async (ralph) => {
  const { server, flag } = await receiver(() => {});
  // A port that is given up could go to another test's server.
  server.on('connection', (socket) => socket.resetAndDestroy());
  const { all } = await exits(0, ralph(plainFolder(), ['run', 'Go', ...work(), flag]));
  assert.match(all, /warn The webhook .* missed/);
  assert.doesNotMatch(all, /SECRET-PATH/);
});

testOnBoth('streaming can be turned off, and the log level silences diagnostics', async (ralph) => {
  const streamed = await exits(0, ralph(plainFolder(), ['run', 'Go', ...work()]));
  const quiet = await exits(0, ralph(plainFolder(), ['run', 'Go', ...work(), '--no-streaming', '--log-level=error']));
  assert.match(streamed.stdout, /│ STREAMED/);
  assert.ok(!streamed.all.includes('\x1b'));
  assert.doesNotMatch(quiet.stdout, /STREAMED/);
  assert.equal(quiet.stderr, '');
});

testOnBoth('a terminal gets colour, unless NO_COLOR is set', async (_, { words }) => {
  const line = [...words, ralphProgram(), 'run', 'Go', ...work()].map(shellWord).join(' ');
  const isColoured = async (env = {}) => {
    const { stdout } = await exits(0, start(plainFolder(), ['script', '-qec', line, '/dev/null'], { env }));
    return stdout.includes('\x1b[32m');
  };
  assert.deepEqual([await isColoured(), await isColoured({ NO_COLOR: '1' })], [true, false]);
});

testOnBoth('a file that cannot be written stops the run before the agent starts', async (ralph) => {
  const agent = coder({});
  const { stderr } = await exits(
    1,
    ralph(plainFolder({ taken: '' }), ['run', 'Go', ...agent.flags, '--log-file=taken/log']),
  );
  assert.match(stderr, /Cannot write to .*taken\/log[^]*--log-file/);
  assert.deepEqual(agent.calls(), []);
});

testOnBoth('a reader that goes away does not end the run', async (ralph) => {
  const repo = repositoryWith({ 'PRD.md': planOf('One') });
  const hold = gate();
  const running = ralph(repo, ['run', ...coder({ write: { a: '1' }, run: hold.run }).flags, '--verify-cmd=true']);
  await hold.reached(running);
  running.stdout?.destroy();
  hold.open();
  await exits(0, running);
  assert.match(repo.read('PRD.md'), /\[x\] One/);
});

testOnBoth("output files inside the repository are neither committed nor in the next run's way", async (ralph) => {
  const repo = repositoryWith({ 'PRD.md': planOf('One', 'Two') });
  const files = ['--log-file=run.log', '--json-output=events.jsonl', '--checkpoint-file=saved.json'];
  const args = ['run', ...coder({ write: { a: '1' } }, { write: { a: '2' } }).flags, '--verify-cmd=true', ...files];
  await exits(0, ralph(repo, [...args, '--max-phases=1']));
  await exits(0, ralph(repo, args));
  assert.doesNotMatch(repo.git('log', '--name-only', '--format='), /run\.log|events\.jsonl|saved\.json/);
  assert.equal(eventsIn(repo.read('events.jsonl')).filter(({ type }) => type === 'run_end').length, 2);
});

test.run();
