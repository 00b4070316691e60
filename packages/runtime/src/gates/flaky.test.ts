import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { check as isFormatted } from 'prettier';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { CHECK, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { readStatus } from '../commands/status.js';
import { mayBeFlaky } from '../verify/failures.js';

/** A check that fails on these of its runs, of which the baseline is the first. */
function failingOn(...runs) {
  const file = join(folderWith({ n: '' }), 'n');
  const command = `echo >> ${file}; case $(($(wc -l < ${file}))) in ${runs.join('|')}) exit 1;; esac`;
  return { command, runs: () => readFileSync(file, 'utf8').length };
}

test('a flake costs no agent call, spares the review, and is named everywhere', async () => {
  const repo = plannedRepository(['One', 'Two']);
  const agent = scriptedAgent({ coder: [{ write: { a: '1' } }, { write: { b: '1' } }] });
  const flaky = failingOn(2);
  const stream = { text: '', write: (text) => (stream.text += text) };
  const options = { roles: ['reviewer'], verifyCmd: [flaky.command] };
  const ran = await runIn(repo, agent, options, { terminal: { stdout: stream, stderr: stream } });
  assert.deepEqual([ran.outcome, agent.calls().length], ['done', 4]);
  assert.match(stream.text, /is flaky[^]*Total[^]*Flaky: echo/);
  assert.match(repo.read('ralph_log.md'), /\[flaky\]/);
  assert.match(agent.calls('coder')[1].prompt, /## Flaky checks/);
  assert.match(repo.git('log', '--format=%b'), /^- Flaky: echo/m);
  assert.deepEqual((await readStatus({ cwd: repo.root, env: repo.env })).loops[0].flaky, [flaky.command]);
});

test('a flake in the baseline or the closing starts no repair', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent([{ write: { a: '1' } }]);
  const ran = await runIn(repo, agent, { verifyCmd: [failingOn(1, 4).command] });
  assert.deepEqual([ran.outcome, agent.calls().length], ['done', 1]);
  assert.doesNotMatch(agent.calls()[0].prompt, /failing before/);
  assert.match(repo.read('ralph_log.md'), /Plan closed[^]*Flaky: /);
});

test('a flake blocks a change that edits tests', async () => {
  const agent = scriptedAgent([{ write: { 'a.test.js': '// new' } }]);
  await runIn(plannedRepository(['One']), agent, { verifyCmd: [failingOn(2).command], proof: 'off' });
  assert.match(agent.calls()[1].prompt, /is flaky: .* make them reliable/);
});

test('--retry-checks is the number of reruns', async () => {
  for (const retryChecks of [0, 2]) {
    const check = failingOn(2, 3, 4, 5);
    const agent = scriptedAgent([{ write: { a: '1' } }]);
    await runIn(plannedRepository(['One']), agent, { verifyCmd: [check.command], retryChecks, maxIterations: 1 });
    assert.equal(check.runs(), 2 + retryChecks);
  }
});

test('a linter, a compiler and Nx itself are not rerun, unless they met an accident', () => {
  const task = (target, output = '') => ({ name: `build-tools:${target}`, project: 'build-tools', output });
  const steady = [task('lint'), task('typecheck'), task('build'), { name: 'npm run lint' }, { name: 'nx' }];
  const doubtful = [task('test'), task('smoke'), task('typecheck', 'error TS6305'), { name: 'tsc && npm test' }];
  assert.deepEqual(steady.filter(mayBeFlaky), []);
  assert.deepEqual(doubtful.filter(mayBeFlaky), doubtful);
});

test('--fix-cmd mends a change before it is judged, and --no-fix turns that off', async () => {
  const fixCmd = ['rm broken; date +%N >> stamp', 'exit 3'];
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent([{ write: { a: '1', broken: 'x' } }]);
  const ran = await runIn(repo, agent, { fixCmd });
  assert.deepEqual([ran.outcome, agent.calls().length], ['done', 1]);
  assert.equal(repo.git('show', 'HEAD:stamp').split('\n').length, 1);
  assert.match(ran.notices, /The fixer "exit 3" failed/);

  const unfixed = await runIn(plannedRepository(['One']), agent, { fixCmd, fix: false, maxIterations: 1 });
  assert.equal(unfixed.outcome, 'max-iterations');
});

test("what a fixer writes is guarded like the agent's own work", async () => {
  const repo = plannedRepository(['One'], { 'constraints.json': { denyPaths: ['kept'] } });
  const agent = scriptedAgent([{ write: { a: '1' } }]);
  await runIn(repo, agent, { fixCmd: ['echo x > kept'], maxIterations: 1 });
  assert.match(repo.read('ralph_log.md'), /Refused \(paths\)/);
});

test("Ralph's own files are as Prettier would write them", async () => {
  for (const phases of [['One', 'Two'], [...'ABCDEFG']]) {
    const repo = plannedRepository(phases);
    const agent = scriptedAgent([{ write: { broken: 'x' } }, { run: 'rm -f broken; echo >> a' }]);
    await runIn(repo, agent, { verifyCmd: [CHECK.replace(/echo .*?;/, '')], proof: 'off' });
    for (const filepath of repo.git('ls-files', '*.json', '*.md').split('\n'))
      assert.ok(await isFormatted(repo.read(filepath), { filepath }), filepath);
  }
});

test.run();
