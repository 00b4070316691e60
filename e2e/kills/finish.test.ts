import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'uvu';
import { scriptedAgent } from '../../tools/fixtures/agent.js';
import { folderWith, writeFiles } from '../../tools/fixtures/folder.js';
import { planOf, runIn } from '../../tools/fixtures/loop.js';
import { repositoryAt, repositoryWith } from '../../tools/fixtures/repository.js';
import { ralph } from '../support/ralph.js';
import { KILLING_GIT } from './scenario.js';

const closed = repositoryWith({ 'README.md': 'A shop.\n' });

/** Starts `finish --tidy` in a copy of the closed plan, with a git that kills it at a step. */
async function finishKilledAt(step: number) {
  const repo = repositoryAt(folderWith(), closed.env);
  cpSync(closed.root, repo.root, { recursive: true });
  const stage = folderWith({ 'bin/git': KILLING_GIT, dots: '' });
  const env = { STAGE: stage, KILL_AT: String(step), PATH: `${join(stage, 'bin')}${delimiter}${repo.env.PATH}` };
  const running = ralph(repo, ['finish', '--tidy'], { env });
  writeFiles(stage, { pid: String(running.pid) });
  const { signal } = await running;
  return { repo, signal, steps: readFileSync(join(stage, 'steps'), 'utf8').trim().split('\n') };
}

test('a kill during finish --tidy loses nothing, and the same command completes it', async () => {
  closed.write({ 'PRD.md': planOf('One', 'Two') });
  await runIn(
    closed,
    scriptedAgent([{ write: { a: '1' }, say: 'Half.' }, { write: { a: '2' } }, { write: { b: '' } }]),
  );
  closed.write({ 'README.md': 'My edit.\n' });
  const tip = closed.git('rev-parse', 'HEAD');
  const whole = await finishKilledAt(0);

  // Until the first ref moves, only objects are written, so a few of those steps stand for all.
  const firstMove = whole.steps.findIndex((step) => step.includes('update-ref'));
  const chosen = whole.steps.map((_, at) => at + 1).filter((step) => step > firstMove || step % 30 === 0);
  for (const step of chosen) {
    const { repo, signal } = await finishKilledAt(step);
    const where = `killed ${whole.steps[step - 1]}`;
    assert.equal(signal, 'SIGKILL', where);
    assert.notEqual(repo.git('for-each-ref', `--points-at=${tip}`), '', where);

    const { exitCode, stdout, all } = await ralph(repo, ['finish', '--tidy']);
    assert.deepEqual([exitCode, /^# Shop/.test(String(stdout))], [0, true], `${where}\n${all}`);
    assert.deepEqual(repo.subjects(), whole.repo.subjects(), where);
    assert.equal(repo.git('diff', '--name-only', tip, 'HEAD', '--', 'a', 'b'), '', where);
    assert.equal(repo.git('status', '--porcelain'), 'M README.md', where);
    assert.match(repo.git('for-each-ref', `--points-at=${tip}`), /before-tidy/, where);
  }
});

test.run();
