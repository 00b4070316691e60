import assert from 'node:assert/strict';
import { test } from 'uvu';
import { repositoryWith } from '../../tools/fixtures/repository.js';
import { until } from '../support/until.js';
import { coder, exits, gate, plainFolder, planOf, testOnBoth } from './runtimes.js';

const HOOKS = ['complete', 'blocked', 'failure'].map(
  (name) => `--on-${name}=echo ${name} $RALPH_STATE $RALPH_ITERATIONS >> hooks`,
);

testOnBoth('done exits 0, and a failing hook is only a warning', async (ralph) => {
  const place = plainFolder();
  const flags = [...coder({ write: { a: '1' } }).flags, ...HOOKS, `${HOOKS[0]}; exit 9`];
  const { stderr } = await exits(0, ralph(place, ['run', 'Go $(touch run) `touch run`', ...flags]));
  assert.equal(place.read('hooks'), 'complete complete 1\n');
  assert.match(stderr, /warn .*on-complete/);
  assert.ok(!place.has('run'));
});

testOnBoth('an agent that keeps failing exits 1', async (ralph) => {
  const place = plainFolder();
  const { stderr } = await exits(
    1,
    ralph(place, ['run', 'Go', ...coder({ exit: 3 }).flags, '--stop-on-error=1', ...HOOKS]),
  );
  assert.match(stderr, /^agent-error: /m);
  assert.equal(place.read('hooks'), 'failure failed 1\n');
});

testOnBoth('the time limit exits 3', async (ralph) => {
  const { stderr } = await exits(
    3,
    ralph(plainFolder(), ['run', 'Go', ...coder({ run: gate().run }).flags, '-t', '500ms']),
  );
  assert.match(stderr, /^timeout: /m);
});

testOnBoth('a blocked agent exits 5, and with a blocked phrase only that phrase blocks', async (ralph) => {
  const place = plainFolder();
  const agent = coder({ say: '<blocked>tired</blocked>' }, { say: '<blocked>need a key</blocked>' });
  const { stderr } = await exits(
    5,
    ralph(place, ['run', 'Go', ...agent.flags, '--blocked-phrase=need a key', ...HOOKS]),
  );
  assert.match(stderr, /^blocked: .*need a key/m);
  assert.equal(place.read('hooks'), 'blocked blocked 2\n');
});

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  testOnBoth(`${signal} exits 2, ends the agent and keeps its work`, async (ralph) => {
    const repo = repositoryWith({ 'PRD.md': planOf('One') });
    const hold = gate();
    const running = ralph(repo, [
      'run',
      ...coder({ write: { half: 'done' }, run: hold.run }).flags,
      '--verify-cmd=true',
    ]);
    await hold.reached(running);
    running.kill(signal);
    assert.match((await exits(2, running)).stderr, /^cancelled: /m);
    await until(() => !hold.isHeld());
    assert.equal(repo.git('status', '--porcelain'), '');
    assert.equal(
      repo.git('show', `${repo.git('for-each-ref', '--format=%(refname)', 'refs/ralph/attempts')}:half`),
      'done',
    );
  });
}

testOnBoth('SIGQUIT pauses once the iteration has landed', async (ralph) => {
  const repo = repositoryWith({ 'PRD.md': planOf('One', 'Two') });
  const hold = gate();
  const running = ralph(repo, ['run', ...coder({ write: { one: '1' }, run: hold.run }).flags, '--verify-cmd=true']);
  await hold.reached(running);
  running.kill('SIGQUIT');
  hold.open();
  assert.match((await exits(0, running)).stdout, /^paused: /m);
  assert.match(repo.read('PRD.md'), /\[x\] One\n- \[ \] Two/);
});

testOnBoth(
  'a checkpoint resumes with its prompt, options, counters and context, and reset deletes it',
  async (ralph) => {
    const place = plainFolder();
    const hold = gate();
    const agent = coder({ say: '<summary>HALF-WAY</summary>', run: hold.run }, { say: 'More to do.' });
    const checkpoint = '--checkpoint-file=saved/run.json';
    const running = ralph(place, ['run', 'THE-TASK', ...agent.flags, '-m', '3', '--promise=OUR-PHRASE', checkpoint]);
    await hold.reached(running);
    running.kill('SIGQUIT');
    hold.open();
    await exits(0, running);

    assert.match((await exits(4, ralph(place, ['resume', checkpoint]))).stderr, /^max-iterations: /m);
    assert.deepEqual(
      agent.calls().map(({ env }) => env.RALPH_ITERATION),
      ['1', '2', '3'],
    );
    for (const part of ['THE-TASK', 'HALF-WAY', 'OUR-PHRASE']) assert.ok(agent.calls()[1].prompt.includes(part), part);

    await exits(2, ralph(place, ['reset', checkpoint]));
    await exits(2, ralph(place, ['reset', checkpoint], { input: 'n\n' }));
    assert.ok(place.has('saved/run.json'));
    place.write({ 'copy.json': place.read('saved/run.json'), 'package.json': { name: 'mine' } });
    await exits(0, ralph(place, ['reset', checkpoint], { input: 'y\n' }));
    await exits(0, ralph(place, ['reset', '--force'], { env: { RALPH_CHECKPOINT_FILE: 'copy.json' } }));
    await exits(1, ralph(place, ['reset', '--force', '--checkpoint-file=package.json']));
    assert.deepEqual(['saved/run.json', 'copy.json', 'package.json'].map(place.has), [false, false, true]);
    await exits(1, ralph(place, ['resume', checkpoint]));
  },
);

test.run();
