import assert from 'node:assert/strict';
import { test } from 'uvu';
import { CHECK } from '../../../../tools/fixtures/loop.js';
import { repositoryWith } from '../../../../tools/fixtures/repository.js';
import { answerStopHook, checkTree } from './check.js';

const options = { verifyCmd: [CHECK] };

test("judges the tree as it is: no fixer helps it, and neither a check's writes nor ignored files count", async () => {
  const repo = repositoryWith({ '.gitignore': 'local/\n', a: '0' });
  repo.write({ broken: 'badly', 'local/mine.js': '' });
  const check = () =>
    checkTree({
      cwd: repo.root,
      env: repo.env,
      options: { verifyCmd: [`echo 1 > a; ${CHECK}`], fixCmd: ['rm broken'] },
    });
  assert.match((await check()).refusals[0].detail, /BROKEN: badly/);
  repo.write({ broken: null, b: '1' });
  assert.deepEqual((await check()).refusals, []);
  assert.equal(repo.git('status', '--porcelain'), '?? b');
});

function chat() {
  const repo = repositoryWith({ a: '0' });
  const stop = (files, wasHeld: boolean, env = repo.env) => {
    repo.write(files);
    return answerStopHook(JSON.stringify({ stop_hook_active: wasHeld }), { cwd: repo.root, env, options });
  };
  return { repo, stop };
}

test('the stop hook holds an agent with the refusal, and lets it go once that is fixed', async () => {
  const { stop } = chat();
  const { decision, reason } = await stop({ broken: 'badly' }, false);
  assert.equal(decision, 'block');
  assert.match(reason, /BROKEN: badly/);
  assert.deepEqual(await stop({ broken: null, a: '1' }, true), {});
});

test('the stop hook holds three times in a turn at most, and never for a tree that it has judged', async () => {
  const { stop } = chat();
  const answers = [];
  for (const n of [0, 1, 2, 3]) answers.push(await stop({ broken: String(n) }, n > 0));
  assert.deepEqual(
    answers.map(({ decision }) => decision),
    ['block', 'block', 'block', undefined],
  );
  assert.match(answers[3].systemMessage, /still refuses/);
  assert.deepEqual(await stop({}, false), {});
  assert.equal((await stop({ broken: 'anew' }, false)).decision, 'block');
  assert.deepEqual(await stop({}, true), { systemMessage: 'Ralph still refuses the work.' });
});

test('the stop hook holds nobody inside a loop, or where it cannot check', async () => {
  const { repo, stop } = chat();
  assert.deepEqual(await stop({ broken: '1' }, false, { ...repo.env, RALPH_ROLE: 'coder' }), {});
  for (const [input, base] of [
    ['{', undefined],
    ['{}', 'gone'],
  ]) {
    const answer = await answerStopHook(input, { cwd: repo.root, env: repo.env, base, options });
    assert.deepEqual(Object.keys(answer), ['systemMessage']);
  }
});

test.run();
