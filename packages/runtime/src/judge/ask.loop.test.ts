import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { CLAIM, scriptedAgent } from '../../../../tools/fixtures/agent.js';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { CHECK, plannedRepository, runIn } from '../../../../tools/fixtures/loop.js';

/** A file outside every tree, and its lines. */
function log() {
  const path = join(folderWith(), 'log');
  return { path, lines: () => (existsSync(path) ? readFileSync(path, 'utf8').trim().split('\n') : []) };
}
const results = ({ events }) => events.flatMap((event) => (event.type === 'iteration_end' ? event.result : []));

test('an agent hears a failure and a weakened test in its call, and its claim runs nothing again', async () => {
  const [heard, ran] = [log(), log()];
  const repo = plannedRepository(['One'], { 'sum.sh': 'echo 5\n', 'sum.test.sh': '[ "$(sh sum.sh)" = 5 ]\n' });
  const ask = `ralph check >> ${heard.path}; echo "exit $?" >> ${heard.path}`;
  const steps = [
    `echo 'echo 6' > sum.sh; ${ask}`,
    `echo '[ "$(sh sum.sh)" -gt 0 ]' > sum.test.sh; ${ask}`,
    `git checkout -q sum.test.sh; echo 'echo 5 # sums' > sum.sh; echo '[ "$(cat b)" = 1 ]' > b.test.sh; echo 1 > b; ${ask}`,
    `echo claimed >> ${ran.path}`,
  ];
  const agent = scriptedAgent([{ run: steps.join('; ') }]);
  const check = `echo ran >> ${ran.path}; for t in *.test.sh; do sh $t || { echo AssertionError; exit 1; }; done`;
  const run = await runIn(
    repo,
    agent,
    { verifyCmd: [check], maxPhases: 1, retryChecks: 0 },
    {
      onEvent: (event) => event.type === 'iteration_end' && assert.equal(ran.lines().at(-1), 'claimed'),
    },
  );
  assert.deepEqual(results(run), ['completed']);
  assert.match(
    heard.lines().join('\n'),
    /failed\.[^]*exit 1[^]*weakens a check[^]*exit 1[^]*Passed: 3 changed files[^]*exit 0$/,
  );
  assert.match(repo.read('ralph_log.md'), /Checks: 1 passed[^]*Proof: proven/);
  assert.match(agent.calls()[0].prompt, /Run `ralph check` before you finish/);
  assert.ok(!existsSync(agent.calls()[0].env.RALPH_BIN));
});

test("an agent hears the pre-commit hook's refusal in its call, and the hook writes nothing to its tree", async () => {
  const heard = log();
  const repo = plannedRepository(['One']);
  const hook = '#!/bin/sh\nif git diff --cached | grep -q TODO; then echo "No TODO, please"; rm a; exit 1; fi\n';
  writeFileSync(join(repo.root, '.git/hooks/pre-commit'), hook, { mode: 0o755 });
  const run = `echo TODO > a; { ralph check; cat a; echo done > a; ralph check; } > ${heard.path}`;
  assert.deepEqual(results(await runIn(repo, scriptedAgent([{ run }]))), ['completed']);
  assert.match(heard.lines().join('\n'), /pre-commit hook refuses[^]*No TODO, please[^]*\nTODO\n[^]*Passed/);
});

test('a pass says nothing of a tree that was edited afterwards', async () => {
  const agent = scriptedAgent([{ write: { a: '1' }, run: 'ralph check && echo late > broken' }]);
  assert.deepEqual(results(await runIn(plannedRepository(['One']), agent, { maxIterations: 1 })), ['refused']);
});

test('asking again joins the judgement that is under way', async () => {
  const [heard, ran, go] = [log(), log(), log()];
  const awaiting = (file: string) => `until [ -e ${file} ]; do sleep 0.05; done`;
  const run = `ralph check & ${awaiting(ran.path)}; kill $!; "$RALPH_BIN/ralph" check > ${heard.path} &
    until [ -s ${heard.path} ]; do sleep 0.05; done; touch ${go.path}; wait`;
  const verifyCmd = [`if [ -e a ]; then echo ran >> ${ran.path}; ${awaiting(go.path)}; fi`];
  await runIn(plannedRepository(['One', 'Two']), scriptedAgent([{ write: { a: '1' }, run }]), {
    verifyCmd,
    maxPhases: 1,
  });
  assert.match(heard.lines().at(-1), /^Passed/);
  assert.deepEqual(ran.lines(), ['ran']);
});

test("a fixer counts in the answer, but writes to the agent's tree only after the claim", async () => {
  const [heard, ran] = [log(), log()];
  const repo = plannedRepository(['One', 'Two']);
  const run = `ralph check > ${heard.path} && cat broken >> ${heard.path}`;
  const agent = scriptedAgent([{ write: { a: '1', broken: 'untouched' }, run, say: CLAIM }]);
  const fixCmd = [`echo fix >> ${ran.path}; rm -f broken`];
  const verifyCmd = [`[ ! -e a ] || echo check >> ${ran.path}; ${CHECK}`];
  const { notices } = await runIn(repo, agent, { fixCmd, verifyCmd, maxPhases: 1 });
  assert.deepEqual(notices.match(/The fixers rewrote .*/g), ['The fixers rewrote broken.']);
  assert.match(heard.lines().join('\n'), /Passed.*\nuntouched$/);
  assert.deepEqual([ran.lines(), repo.has('a'), repo.has('broken')], [['fix', 'check'], true, false]);
});

test.run();
