import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { check as isFormatted } from 'prettier';
import { test } from 'uvu';
import { scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { folderWith, writeFiles } from '../../../../tools/fixtures/folder.js';
import { agentThat } from '../../../../tools/fixtures/lanes.js';
import { CHECK, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';
import { readStatus } from '../commands/status.js';
import { REAL_CLOCK } from '../session/request.js';
import { mayBeFlaky } from './flaky.js';

/** A check that fails on these of its runs, of which the baseline is the first. */
function failingOn(...runs) {
  const file = join(folderWith({ n: '' }), 'n');
  const command = `echo >> ${file}; case $(($(wc -l < ${file}))) in ${runs.join('|')}) exit 1;; esac`;
  return { command, runs: () => readFileSync(file, 'utf8').length };
}

/** A check that fails on these of its runs on a tree with the file `bug`, and on those of `before` on a tree without. */
function buggy(runs: string, before = 'never') {
  const folder = folderWith();
  const failing = (name: string, pattern: string) =>
    `echo >> ${folder}/${name}; case $(($(wc -l < ${folder}/${name}))) in ${pattern}) exit 1;; esac`;
  return `if [ -e bug ]; then ${failing('with', runs)}; else ${failing('without', before)}; fi`;
}
const BUG = { write: { bug: '' } };
const resultsOf = ({ events }) => events.flatMap(({ type, result }) => (type === 'iteration_end' ? result : []));

test('a bug that fails half the time is refused, and so is its lucky pass in the next iteration and the next run', async () => {
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent([BUG, {}, {}, { write: { bug: null, a: '' } }]);
  // Each verification after the first begins with a pass.
  const verifyCmd = [buggy('1|3|5|7|9|11|14|16|18|20|22|24|26|28|30|32')];
  assert.deepEqual(resultsOf(await runIn(repo, agent, { verifyCmd, maxIterations: 2 })), ['refused', 'refused']);
  assert.match(agent.calls()[1].prompt, /is flaky: .* did not before this work/);
  const ran = await runIn(repo, agent, { verifyCmd });
  assert.deepEqual([resultsOf(ran), ran.outcome, repo.has('bug')], [['refused', 'completed'], 'done', false]);
});

test('so is the lucky pass of one that had failed every run', async () => {
  const ran = await runIn(plannedRepository(['One']), scriptedAgent([BUG, { write: { a: '' } }]), {
    verifyCmd: [buggy('1|2|6|8|10')],
    maxIterations: 2,
  });
  assert.deepEqual(resultsOf(ran), ['refused', 'refused']);
});

test('a slow rerun says what it is, and how far it has come', async () => {
  const folder = folderWith({ n: '' });
  const slow = `until [ -e ${folder}/told ]; do sleep 0.05; done`;
  const command = `[ ! -e bug ] || exit 1; echo >> ${folder}/n; [ $(wc -l < ${folder}/n) != 4 ] || ${slow}`;
  const agent = scriptedAgent([BUG, { write: { bug: null, a: '' } }]);
  const onEvent = ({ what, at }) => void (what === 'rerun' && at === 2 && writeFiles(folder, { told: '' }));
  const { events } = await runIn(plannedRepository(['One']), agent, { verifyCmd: [command] }, { onEvent });
  assert.ok(events.some(({ what, at, of, name }) => what === 'rerun' && at === 2 && of === 5 && name === command));
});

test('the checks that have failed share one minute of further runs', async () => {
  const log = join(folderWith({ log: '' }), 'log');
  const verifyCmd = ['a', 'b', 'c'].map((name) => `[ ! -e bug ] && { [ ! -e fixed ] || printf ${name} >> ${log}; }`);
  // Each run of the last check takes 15 s on this clock.
  const clock = { ...REAL_CLOCK, now: () => 15_000 * (readFileSync(log, 'utf8').split('c').length - 1) };
  const agent = scriptedAgent([BUG, { write: { bug: null, fixed: '' } }]);
  const ran = await runIn(plannedRepository(['One', 'Two']), agent, { verifyCmd, maxPhases: 1 }, { clock });
  assert.deepEqual(resultsOf(ran), ['refused', 'completed']);
  assert.equal(clock.now(), 45_000);
});

test('one that landed by luck keeps the plan open', async () => {
  const agent = scriptedAgent([BUG, {}]);
  const ran = await runIn(plannedRepository(['One']), agent, { verifyCmd: [buggy('*[02468]')], maxIterations: 2 });
  assert.deepEqual([resultsOf(ran), ran.outcome], [['completed', 'refused'], 'max-iterations']);
});

test('a flake that the base has too is excused, but a rare one does not cover for a frequent one', async () => {
  for (const [before, result] of [
    ['*[02468]', 'completed'],
    ['3', 'refused'],
  ]) {
    const options = { verifyCmd: [buggy('1|3|5|7|9', before)], maxIterations: 1 };
    assert.deepEqual(resultsOf(await runIn(plannedRepository(['One']), scriptedAgent([BUG]), options)), [result]);
  }
});

test('a rerun finds no cache of the failed first run', async () => {
  const repo = plannedRepository(['One'], { '.gitignore': '.cache\n' });
  const verifyCmd = ['test ! -e bug || test -e .cache || { touch .cache; exit 1; }'];
  assert.deepEqual(resultsOf(await runIn(repo, scriptedAgent([BUG]), { verifyCmd, maxIterations: 1 })), ['refused']);
});

test('a rerun has what an earlier check builds', async () => {
  const repo = plannedRepository(['One'], { '.gitignore': 'dist\n' });
  const verifyCmd = ['mkdir dist', `test -d dist && { ${buggy('1')}; }`];
  assert.deepEqual(resultsOf(await runIn(repo, scriptedAgent([BUG]), { verifyCmd })), ['completed']);
});

test("a check that met another lane's port is run again alone", async () => {
  const folder = folderWith();
  // Whoever gets the port first keeps it until the other lane has failed on it.
  const wait = `until [ -e ${folder}/met ]; do sleep 0.05; done`;
  const check = `ls *.test.js || exit 0; if mkdir ${folder}/port; then ${wait}; rmdir ${folder}/port; else touch ${folder}/met; exit 1; fi`;
  const repo = plannedRepository(['[P] One', '[P] Two']);
  const agent = agentThat(({ tree, title }) => tree.write({ [`${title}.test.js`]: `// ${title}` }));
  const ran = await runIn(repo, undefined, { verifyCmd: [check], concurrency: 2, proof: 'off' }, { agent });
  assert.deepEqual([ran.outcome, resultsOf(ran)], ['done', ['completed', 'completed']]);
});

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
  assert.match(agent.calls()[1].prompt, /is flaky: .* make it reliable/);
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
  const fixCmd = ['rm broken; date +%N >> stamp', 'echo $((4321 * 2)); exit 3'];
  const repo = plannedRepository(['One']);
  const agent = scriptedAgent([{ write: { a: '1', broken: 'x' } }]);
  const ran = await runIn(repo, agent, { fixCmd });
  assert.deepEqual([ran.outcome, agent.calls().length], ['done', 1]);
  assert.equal(repo.git('show', 'HEAD:stamp').split('\n').length, 1);
  assert.match(ran.notices, /The fixer "echo \$\(\(4321 \* 2\)\); exit 3" failed[^]*8642/);
  assert.doesNotMatch(repo.read('ralph_log.md'), /\b8642\b/);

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
