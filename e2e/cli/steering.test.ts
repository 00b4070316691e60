import assert from 'node:assert/strict';
import { test } from 'uvu';
import { repositoryWith } from '../../tools/fixtures/repository.js';
import { coder, exits, gate, plainFolder, planOf, testOnBoth } from './runtimes.js';

testOnBoth('a running plan takes a note and a pause from another terminal', async (ralph) => {
  const repo = repositoryWith({ 'PRD.md': planOf('One', 'Two') });
  const hold = gate();
  const agent = coder({ write: { a: '1' }, run: hold.run }, { write: { a: '2' } }, { write: { a: '3' } });
  const args = ['run', ...agent.flags, '--verify-cmd=true'];
  const running = ralph(repo, args);
  await hold.reached(running);
  await exits(0, ralph(repo, ['note', 'MIND-THE-CENTS']));
  await exits(0, ralph(repo, ['pause']));
  assert.match((await exits(0, ralph(repo, ['status']))).stdout, /: running[^]*pausing: [^]*▸ 1. One/);
  hold.open();
  assert.match((await exits(0, running)).stdout, /^paused: /m);

  await exits(0, ralph(repo, ['resume']));
  assert.match((await exits(0, ralph(repo, args))).stdout, /<RALPH_DONE>$/);
  assert.match(agent.calls()[1].prompt, /MIND-THE-CENTS/);
  assert.match(agent.calls()[1].prompt, /Phase 1 of 2/, 'the phase did not land over the note');
});

testOnBoth('cancel reaches a prompt outside any repository, and returns once it has stopped', async (ralph) => {
  const place = plainFolder();
  const hold = gate();
  const running = ralph(place, ['run', 'Go', ...coder({ run: hold.run }).flags]);
  await hold.reached(running);
  assert.equal((await exits(0, ralph(place, ['cancel']))).stdout, 'The prompt has stopped.');
  assert.match((await exits(2, running)).stderr, /^cancelled: /m);
});

test.run();
